"""How decisively the trees vote for the true label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.targets import encode_target
from .._model.model import Model
from .._model.splits import leaves_by_tree


def margins(model: Model, X: Any, y: Any) -> NDArray[np.float64]:
    """Return the true label's lead over its best rival, as a share of the greatest possible lead.

    The shape is (rows,), or (rows, labels) for a multi-label model.
    """
    link, classes = model.link, model.classes_
    if classes is None:
        raise ValueError(
            "A margin is the lead of the true class in the vote, and a regressor has no classes. "
            "Use the residuals, y - predict(X)."
        )
    totals = model.totals(model.schema.encode(X))
    truth = encode_target(y, classes, link.kind == "multilabel", len(totals))
    values, first_leaf = leaves_by_tree(model.forest)
    present = np.ones(len(classes), bool)
    present[list(link.absent)] = False

    if link.kind == "softmax":
        most = np.maximum.reduceat(np.ptp(values[:, present], axis=1), first_leaf).sum()
        is_true = truth[:, None] == np.arange(len(classes))
        rival = np.where(present & ~is_true, totals, -np.inf).max(axis=1)
        lead = (totals[np.arange(len(totals)), truth] - rival) / (most or 1)
    else:
        most = np.maximum.reduceat(np.abs(values), first_leaf).sum(axis=0) + abs(link.cut)
        for_yes = (totals - link.cut) / np.where(most > 0, most, 1)
        if link.kind == "multilabel":
            return np.where(present, for_yes, -1) * np.where(truth, 1, -1)
        lead = for_yes[:, 0] * np.where(truth, 1, -1)
    # A class without a rival wins outright; one that is never predicted loses outright.
    return np.where((truth >= 0) & present[truth], lead if present.sum() > 1 else 1.0, -1.0)
