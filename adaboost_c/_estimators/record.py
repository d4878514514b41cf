"""A fit as it is pickled: the model file's container, with no private name in it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._boost.committee import Committee
from .._boost.rounds import Round, join_nodes, restore_nodes
from .._boost.rules import RULES
from .._boost.rules.base import Problem
from .._boost.train import Fit
from .._data.schema import Schema
from .._kernels.buffers import NODE, as_words
from .._model.container import pack, unpack
from .._model.forest import Link
from .._model.model import Model
from .._tree.tree import Tree

#: Format 1 held every node whole. Format 2 leaves out what the model has.
RECORD_VERSION = 2
SCALARS = ("algorithm", "criterion", "seed", "n_kept", "stop_reason", "rescales")
#: The fields of a node that the model has, for the rounds that were kept.
SHARED_FIELDS = ("feature", "left", "missing_left", "parent", "threshold", "cover")
SPLIT_FIELDS = ("lower", "upper", "gain")


def write_fit(fit: Fit) -> dict[str, Any]:
    header = {name: getattr(fit, name) for name in SCALARS} | {"history": list(fit.history)}
    arrays: dict[str, Any] = {f"history.{name}": values for name, values in fit.history.items()}
    ensemble = fit.ensemble
    if isinstance(ensemble, Model):
        header["n_channels"] = fit.rounds[0].member.leaves.shape[1]
        arrays |= _tree_arrays(fit.rounds, fit.n_kept)
        beside: dict[str, Any] = {"model": ensemble}
    else:
        header |= {"link": vars(ensemble.link), "schema": ensemble.schema.to_json()}
        header["problem"] = ensemble.rule.problem._asdict()
        members = [step.member for step in fit.rounds]
        beside = {"members": members, "classes": ensemble.classes_, "labels": ensemble.labels}
    return {"record": pack(header, arrays, RECORD_VERSION), **beside}


def _tree_arrays(rounds: Sequence[Round], n_kept: int) -> dict[str, Any]:
    nodes, starts = join_nodes(rounds, "left", "n_rows", *SPLIT_FIELDS)
    (splits,) = (nodes["left"] > 0).nonzero()
    arrays = {f"splits.{field}": nodes[field].take(splits) for field in SPLIT_FIELDS}
    arrays["n_nodes"] = starts[1:] - starts[:-1]
    arrays["nodes.n_rows"] = nodes["n_rows"].astype(np.min_scalar_type(nodes["n_rows"].max()))
    if dropped := rounds[n_kept:]:
        nodes, _ = join_nodes(dropped, *SHARED_FIELDS)
        arrays |= {f"nodes.{field}": nodes[field] for field in SHARED_FIELDS}
        arrays["bits"] = np.concatenate([step.member.bits for step in dropped])
    # Deep leaves have few of many classes, so only the nonzero statistics are written.
    stats = np.concatenate([step.member.stats for step in rounds]).ravel()
    filled = stats != 0
    arrays["stats.filled"], arrays["stats.values"] = np.packbits(filled), stats.compress(filled)
    arrays["outputs"] = np.concatenate([step.outputs for step in rounds])
    if rounds[0].variances is not None:
        arrays["variances"] = np.concatenate([step.variances for step in rounds])
    return arrays


def _read_nodes(arrays: dict[str, Any], model: Model) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """All rounds' nodes and category bits. An array that is shorter than these is their end."""
    n_categories, n_shared = model.schema.n_categories, len(model.forest.feature)
    nodes = np.zeros(arrays["n_nodes"].sum(), NODE)
    bits = np.zeros((len(nodes), (n_categories.max() + 31) // 32), np.uint32)
    restore_nodes(model.forest, n_categories, nodes[:n_shared], bits[:n_shared])
    for name, array in arrays.items():
        if name.startswith("nodes."):
            nodes[name.removeprefix("nodes.")][-len(array) :] = array
        elif name == "bits":
            bits[-len(array) :] = array
    splits = np.flatnonzero(nodes["left"] > 0)
    for name, array in arrays.items():
        if name.startswith("splits."):
            nodes[name.removeprefix("splits.")][splits] = array
    return nodes, bits


def _read_trees(
    header: dict[str, Any], arrays: dict[str, Any], model: Model
) -> list[tuple[Tree, Any, Any]]:
    nodes, bits = _read_nodes(arrays, model)
    words, outputs, variances = as_words(nodes), arrays["outputs"], arrays.get("variances")
    stats = np.zeros((len(outputs), header["n_channels"]))
    filled = np.unpackbits(arrays["stats.filled"], count=stats.size).view(bool)
    stats.ravel()[filled] = arrays["stats.values"]
    trees, own, leaves = [], slice(0), slice(0)
    for size in arrays["n_nodes"].tolist():
        own = slice(own.stop, own.stop + size)
        leaves = slice(leaves.stop, leaves.stop + size // 2 + 1)
        tree = Tree(words[own], stats[leaves], bits[own])
        trees.append(
            (tree, outputs[leaves].copy(), None if variances is None else variances[leaves])
        )
    return trees


class StoredRounds(Sequence[Round]):
    """Rounds of built-in trees, unpacked on first use: predictions need only the model."""

    def __init__(self, header: dict[str, Any], arrays: dict[str, Any], model: Model) -> None:
        self._header, self._arrays, self._model = header, arrays, model

    @cached_property
    def _rounds(self) -> list[Round]:
        return _make_rounds(_read_trees(self._header, self._arrays, self._model), self._arrays)

    def __len__(self) -> int:
        return len(self._arrays["n_nodes"])

    def __getitem__(self, index: Any) -> Any:
        return self._rounds[index]

    def __iter__(self) -> Iterator[Round]:
        return iter(self._rounds)


def _make_rounds(members: list[tuple[Any, Any, Any]], arrays: dict[str, Any]) -> list[Round]:
    alphas, errors = arrays["history.alpha"].tolist(), arrays["history.error"].tolist()
    figures = zip(members, alphas, errors, strict=True)
    return [Round(m, outputs, alpha, error, v) for (m, outputs, v), alpha, error in figures]


def read_fit(state: dict[str, Any]) -> Fit:
    header, arrays = unpack(state["record"], RECORD_VERSION)
    history = {name: arrays[f"history.{name}"].copy() for name in header["history"]}
    if "model" in state:
        rounds: Any = StoredRounds(header, arrays, state["model"])
    else:
        rounds = _make_rounds([(member, None, None) for member in state["members"]], arrays)
    ensemble = state.get("model") or Committee(
        tuple(rounds[: header["n_kept"]]),
        RULES[header["algorithm"]](Problem(**header["problem"])),
        Link(**header["link"] | {"absent": tuple(header["link"]["absent"])}),
        Schema.from_json(header["schema"]),
        state["classes"],
        state["labels"],
    )
    scalars = {name: header[name] for name in SCALARS}
    return Fit(rounds=rounds, history=history, ensemble=ensemble, **scalars)
