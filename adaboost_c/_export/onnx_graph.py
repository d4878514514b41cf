"""A model as an ONNX graph of standard operators, in float64 so that labels are exact."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._model.model import Model
from . import onnx_trees
from .spelling import spell_categories, spell_label

try:
    from onnx import ModelProto, TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install 'adaboost_c[onnx]'.") from error

ML = "ai.onnx.ml"
#: The oldest versions that have TreeEnsemble.
OPSETS, IR_VERSION = {"": 21, ML: 5}, 10


class Graph:
    """Collects nodes. Every name gives way to those of the user's columns."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self.proto = helper.make_graph([], "adaboost_c", [], [])
        self.taken = {"", *columns}

    def name(self, wanted: str) -> str:
        while wanted in self.taken:
            wanted += "_"
        self.taken.add(wanted)
        return wanted

    def input(self, name: str, dtype: Any, width: int) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.proto.input.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        if dtype == np.float32:
            return self.add("Cast", name, to=TensorProto.DOUBLE)
        return name

    def output(self, name: str, dtype: Any, *width: int) -> None:
        """Make the last node's result an output."""
        name = self.proto.node[-1].output[0] = self.name(name)
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.proto.output.append(helper.make_tensor_value_info(name, kind, ["rows", *width]))

    def add(self, operator: str, *inputs: Any, results: int = 1, **attributes: Any) -> Any:
        """Append a node and return its results' names. An input that is no name is a constant."""
        names = [self.name(f"{operator}_{len(self.taken)}") for _ in range(results)]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        sources = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self.proto.node.append(helper.make_node(operator, sources, names, **attributes))
        return names[0] if results == 1 else names

    def _constant(self, value: Any) -> str:
        name = self.name(f"constant_{len(self.taken)}")
        array = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return name


def to_onnx(model: Model, dtype: Any = "float32") -> ModelProto:
    if dtype is None or dtype not in ("float32", "float64", np.float32, np.float64, float):
        raise ValueError(f"dtype must be 'float32' or 'float64', not {dtype!r}.")
    schema = model.schema
    graph = Graph((schema.names or ()) if schema.special else ())
    rows = _read_rows(graph, schema, np.dtype(dtype))
    if model.classes_ is None:
        _median(graph, model, rows)
    else:
        _classify(graph, model, rows, _label_array(model.classes_))
    proto = helper.make_model(
        graph.proto,
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        producer_name="adaboost_c",
    )
    classes = None if model.classes_ is None else _label_array(model.classes_).tolist()
    about = {"feature_names": schema.names, "classes": classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in about.items()})
    return proto


def _read_rows(graph: Graph, schema: Schema, dtype: np.dtype[Any]) -> str:
    """Declare the inputs, and return them as the float64 matrix that the trees test."""
    if not schema.special:
        return graph.input(graph.name("X"), dtype, schema.n_features)
    names = [
        name or graph.name(f"x{feature}")
        for feature, name in enumerate(schema.names or [""] * schema.n_features)
    ]
    columns = []
    for feature, (name, kind) in enumerate(zip(names, schema.kinds, strict=True)):
        if kind == "category":
            keys = _category_keys(schema, feature)
            codes = graph.add(
                "LabelEncoder",
                graph.input(name, keys.dtype, 1),
                domain=ML,
                values_tensor=np.arange(len(keys), dtype=float),
                default_tensor=np.array([np.nan]),
                # onnxruntime 1.25 and 1.26 refuse a tensor of text.
                **{"keys_strings": list(keys)} if keys.dtype == object else {"keys_tensor": keys},
            )
            columns.append(codes)
        else:
            # Dates in float32 would be two minutes apart.
            columns.append(graph.input(name, dtype if kind == "number" else np.float64, 1))
    return graph.add("Concat", *columns, axis=1)


def _category_keys(schema: Schema, feature: int) -> NDArray[Any]:
    """The categories as float64 if that holds them all exactly, else as text."""
    categories = schema.categories[feature] or ()
    if categories and not any(isinstance(c, str) or abs(c) > 2**53 for c in categories):
        return np.array(categories, float)
    # The operator needs a key. No split tests a column without categories.
    return np.array(spell_categories(schema, feature) or [""], object)


def _label_array(classes: NDArray[Any]) -> NDArray[Any]:
    if classes.dtype.kind == "O" and {type(label) for label in classes} in ({bool}, {int}, {float}):
        classes = np.array(classes.tolist())
    if classes.dtype.kind == "b":
        return classes
    for wide in np.int64, np.uint64, np.float64:
        if classes.dtype.kind in "iuf" and np.can_cast(classes.dtype, wide):
            return classes.astype(wide)
    return np.array([spell_label(label) for label in classes], object)


def _median(graph: Graph, model: Model, rows: str) -> None:
    weights = model.forest.tree_weight
    attributes = onnx_trees.votes(model.forest, model.schema.n_categories)
    votes = graph.add("TreeEnsemble", rows, domain=ML, **attributes)
    rising, order = graph.add("TopK", votes, [len(weights)], results=2, largest=0)
    held = graph.add("CumSum", graph.add("Gather", weights, order), 1)
    enough = graph.add("GreaterOrEqual", held, weights.sum() / 2)
    graph.add("ReduceMin", graph.add("Where", enough, rising, np.inf), [1], keepdims=0)
    graph.output("value", np.float64)


def _classify(graph: Graph, model: Model, rows: str, labels: NDArray[Any]) -> None:
    """For one row each node costs more than all the trees, so leave out any that does nothing."""
    link = model.link
    attributes, offset = onnx_trees.sums(model.forest, model.schema.n_categories)
    totals = graph.add("TreeEnsemble", rows, domain=ML, **attributes)
    barred = np.zeros(len(labels))
    barred[list(link.absent)] = -np.inf

    def plus(scores: str, terms: Any) -> str:
        return graph.add("Add", scores, terms) if np.any(terms) else scores

    if link.kind == "softmax":
        # An offset common to all classes changes neither the winner nor the softmax.
        _output_winner(graph, plus(totals, barred), labels)
        graph.add("Softmax", plus(graph.add("Mul", totals, link.scale), barred))
    elif link.kind == "multilabel":
        totals = plus(totals, offset)
        graph.add("Cast", graph.add("Greater", totals, link.cut - barred), to=TensorProto.INT64)
        graph.output("label", np.int64, len(labels))
        graph.add("Sigmoid", plus(graph.add("Mul", totals, link.scale), barred))
    elif len(labels) == 1 or link.absent:
        certainty = plus(graph.add("Mul", totals, 0.0), np.exp(barred))
        _output_winner(graph, certainty, labels)
        graph.add("Identity", certainty)
    else:
        sides = np.array([[-1.0, 1.0]])
        leads = log_odds = graph.add("Mul", totals, sides * link.scale)
        # The log-odds have the total's sign, unless they underflow.
        least_total = np.spacing(np.abs(model.forest.values[model.forest.values != 0]))
        if link.cut or not (least_total * link.scale).all():
            leads = graph.add("Mul", plus(totals, -link.cut), sides)
        _output_winner(graph, leads, labels)
        graph.add("Sigmoid", log_odds)
    graph.output("probabilities", np.float64, len(labels))


def _output_winner(graph: Graph, scores: str, labels: NDArray[Any]) -> None:
    position = graph.add("ArgMax", scores, axis=1, keepdims=0)
    if labels.dtype != np.int64 or (labels != np.arange(len(labels))).any():
        graph.add("Gather", labels, position)
    graph.output("label", labels.dtype)
