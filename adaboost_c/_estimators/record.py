"""A fit as it is pickled: the model file's container, with no private name in it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from .._boost.committee import Committee
from .._boost.rounds import Round, join_nodes
from .._boost.rules import RULES
from .._boost.rules.base import Problem
from .._boost.train import Fit
from .._data.schema import Schema
from .._kernels.buffers import NODE, as_words
from .._model.container import pack, unpack
from .._model.forest import Link
from .._model.model import Model
from .._tree.tree import Tree

SCALARS = ("algorithm", "criterion", "seed", "n_kept", "stop_reason", "rescales")
NODE_FIELDS: Any = NODE.names


def write_fit(fit: Fit) -> dict[str, Any]:
    header = {name: getattr(fit, name) for name in SCALARS} | {"history": list(fit.history)}
    arrays: dict[str, Any] = {f"history.{name}": values for name, values in fit.history.items()}
    ensemble, rounds = fit.ensemble, fit.rounds
    if not isinstance(ensemble, Model):
        header |= {"link": asdict(ensemble.link), "schema": ensemble.schema.to_json()}
        header["problem"] = ensemble.rule.problem._asdict()
        members = [step.member for step in rounds]
        labels = {"classes": ensemble.classes_, "labels": ensemble.labels}
        return {"record": pack(header, arrays), "members": members, **labels}
    nodes, starts = join_nodes(rounds, *NODE_FIELDS)
    arrays |= {f"nodes.{field}": nodes[field] for field in NODE_FIELDS}
    arrays["n_nodes"] = np.diff(starts).astype(np.int64)
    # Deep leaves have few of many classes, so only the nonzero statistics are written.
    stats = np.concatenate([step.member.stats for step in rounds])
    header["n_channels"], filled = stats.shape[1], stats != 0
    arrays["stats.filled"], arrays["stats.values"] = np.packbits(filled), stats[filled]
    arrays["bits"] = np.concatenate([step.member.bits for step in rounds])
    arrays["outputs"] = np.concatenate([step.outputs for step in rounds])
    if rounds[0].variances is not None:
        arrays["variances"] = np.concatenate([step.variances for step in rounds])
    return {"record": pack(header, arrays), "model": ensemble}


def _read_trees(header: dict[str, Any], arrays: dict[str, Any]) -> list[tuple[Tree, Any, Any]]:
    nodes = np.zeros(len(arrays["bits"]), NODE)
    for field in NODE_FIELDS:
        nodes[field] = arrays[f"nodes.{field}"]
    stats = np.zeros((len(arrays["outputs"]), header["n_channels"]))
    filled = np.unpackbits(arrays["stats.filled"], count=stats.size).view(bool)
    stats.ravel()[filled] = arrays["stats.values"]
    bits, outputs, variances = arrays["bits"], arrays["outputs"], arrays.get("variances")
    words = as_words(nodes)
    trees, first_node, first_leaf = [], 0, 0
    for size in arrays["n_nodes"].tolist():
        own, leaves = (
            slice(first_node, first_node + size),
            slice(first_leaf, first_leaf + size // 2 + 1),
        )
        tree = Tree(words[own], stats[leaves], bits[own])
        trees.append(
            (tree, outputs[leaves].copy(), None if variances is None else variances[leaves])
        )
        first_node, first_leaf = own.stop, leaves.stop
    return trees


class StoredRounds(Sequence[Round]):
    """Rounds of built-in trees, unpacked on first use: predictions need only the model."""

    def __init__(self, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        self._header, self._arrays = header, arrays

    @cached_property
    def _rounds(self) -> list[Round]:
        return _make_rounds(_read_trees(self._header, self._arrays), self._arrays)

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
    header, arrays = unpack(state["record"])
    history = {name: arrays[f"history.{name}"].copy() for name in header["history"]}
    if "model" in state:
        rounds: Any = StoredRounds(header, arrays)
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
