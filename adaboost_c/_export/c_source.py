"""A model as one C99 source text: its arrays as tables, and a fixed walk over them."""

import math
import re
from collections.abc import Iterable
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.scalars import show
from .._data.schema import Schema
from .._model.forest import Forest
from .._model.model import Model
from .c_templates import HEAD, LINKS
from .spelling import spell_categories, spell_label

#: The longest string literal that C99 compilers must accept.
MAX_LITERAL = 4095
#: Each byte inside quotes. "?" could start a trigraph; "*" could look like a comment.
ESCAPED = [
    chr(byte) if 32 <= byte < 127 and chr(byte) not in "\"'\\?*" else f"\\{byte:03o}"
    for byte in range(256)
]


def to_c(model: Model, prefix: str = "model") -> str:
    if not (isinstance(prefix, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix)):
        raise ValueError(
            f"prefix must be a letter and then letters, digits or underscores, not {show(prefix)}."
        )
    forest, link, schema = model.forest, model.link, model.schema
    labels = [] if model.classes_ is None else [spell_label(label) for label in model.classes_]
    # The entry past the end lets a lone class ask whether it has a rival.
    present = [int(k not in link.absent) for k in range(len(labels))] + [0]
    declarations, definitions = LINKS[link.kind]
    source = (HEAD.replace("$declarations", declarations) + definitions).replace("${p}", prefix)
    return Template(source).substitute(
        n_features=schema.n_features,
        n_classes=len(labels),
        names=_table([*map(_string, schema.names or ()), "NULL"]),
        labels=_table([*map(_string, labels), "NULL"]),
        present=_table(present, 24),
        first_present=present.index(max(present)),
        divisor=_double(link.divisor),
        scale=_double(link.scale),
        cut=_double(link.cut),
        **_forest_fields(forest),
        **_category_fields(schema),
    )


def _forest_fields(forest: Forest) -> dict[str, Any]:
    columns = forest.feature, forest.child, forest.category_start, forest.missing_left
    nodes = zip(_doubles(forest.threshold), *(column.tolist() for column in columns), strict=True)
    return {
        "n_trees": len(forest.tree_weight),
        "n_outputs": forest.values.shape[1],
        "has_subsets": int((forest.category_start >= 0).any()),
        "nodes": _table(map("{%s, %d, %d, %d, %d}".__mod__, nodes)),
        "roots": _table(forest.tree_start[:-1].tolist(), 12),
        "values": _table(f"{{{', '.join(row)}}}" for row in _doubles(forest.values)),
        "bits": _table([f"{word:#x}u" for word in forest.category_bits.tolist() or [0]], 7),
        "weights": _table(_doubles(forest.tree_weight), 4),
        "half_weight": _double(float(forest.tree_weight.sum()) / 2),
    }


def _category_fields(schema: Schema) -> dict[str, Any]:
    entries: list[str] = []
    starts = [0]
    for feature in range(max(schema.special, default=0) + 1):
        # Code points sort as their UTF-8 bytes do.
        by_text = sorted(enumerate(spell_categories(schema, feature)), key=lambda item: item[1])
        entries += [f"{{{_string(text)}, {code}}}" for code, text in by_text]
        starts.append(len(entries))
    return {
        "n_coded": len(starts) - 1,
        "category_starts": _table(starts, 12),
        "categories": _table(entries or ['{"", 0}']),  # C has no empty arrays.
    }


def _table(items: Iterable[Any], per_line: int = 1) -> str:
    cells = list(map(str, items))
    if per_line > 1:
        cells = [", ".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line)]
    return "\n    " + ",\n    ".join(cells) + ",\n"


def _doubles(values: NDArray[np.float64]) -> list[Any]:
    """As ``tolist``, with each value spelled. Most are repeats."""
    distinct, which = np.unique(values.ravel(), return_inverse=True)
    spelled = np.array(list(map(_double, distinct.tolist())), object)
    return spelled[which].reshape(values.shape).tolist()


def _double(value: float) -> str:
    """Hexadecimal, as compilers needn't round decimal constants correctly."""
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    return value.hex() if value else "0.0"


def _string(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{show(text)} holds a NUL character, which would end a C string.")
    if text.isascii() and text.isalnum() and len(text) <= MAX_LITERAL:
        return f'"{text}"'
    characters = [ESCAPED[byte] for byte in text.encode(errors="surrogatepass")]
    if len(characters) <= MAX_LITERAL:
        return '"' + "".join(characters) + '"'
    return "(const char[]){" + _table([*(f"'{one}'" for one in characters), 0], 12) + "}"
