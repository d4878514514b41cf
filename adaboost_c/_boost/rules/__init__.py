"""One file per algorithm. docs/algorithms.md has their equations."""

from .base import Rule
from .gentle import Gentle
from .logit import Logit
from .mh import MH
from .r2 import R2
from .samme import Samme
from .samme_r import SammeR

RULES: dict[str, type[Rule]] = {rule.name: rule for rule in (Samme, SammeR, Gentle, Logit, MH, R2)}
