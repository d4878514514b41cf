"""The trained ensemble alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .._data.schema import Schema
from .._data.sparse import by_row
from .._kernels.methods import TOTALS
from .answers import Output, cut_for, log_probabilities, output_of
from .batches import CHUNK, fill_in_chunks, threads_for
from .checks import MAX_TOTAL, check_forest, check_link, require
from .exact import frozen, made_exact
from .forest import Forest, Link

if TYPE_CHECKING:
    from .._explain.shapes import ShapeFunction
    from .._kernels.compiled.predict import Predictor, Trees
    from .file import PathOrFile

#: Trees that share one read of X.
TREES_A_PASS = 16


class Model:
    """A trained ensemble: immutable, picklable, and safe to share between threads.

    Get one from an estimator's ``model_``, from ``load`` or from ``from_sklearn``.
    """

    __module__ = "adaboost_c"  # so that pickles name no private module

    def __init__(
        self,
        forest: Forest,
        link: Link,
        schema: Schema,
        classes: NDArray[Any] | None,
        *,
        trusted: bool = False,
    ) -> None:
        """Only the trainer's forests are ``trusted``, and go unchecked."""
        if classes is not None:
            classes = np.array(classes)
            classes.setflags(write=False)
        forest, median = frozen(forest), link.kind == "median"
        if not trusted:
            check_forest(forest, schema.n_categories, median)
        most = _kernels.forests.greatest_sum(forest, median)
        summed = "tree weights" if median else "leaves"
        require(trusted or most < MAX_TOTAL, f"the sum of the {summed} overflows")
        self._assemble(made_exact(forest, median, most), link, schema, classes, {})
        require(median or 2 * most / self._link.divisor < np.inf, "the scores overflow")

    def _assemble(
        self,
        forest: Forest,
        link: Link,
        schema: Schema,
        classes: NDArray[Any] | None,
        laid_out: dict[str, Trees],
    ) -> None:
        absent = tuple(int(k) for k in link.absent)
        link = Link(link.kind, float(link.divisor), float(link.scale), float(link.cut), absent)
        check_link(link, forest.values.shape[1], 0 if classes is None else len(classes))
        self._forest, self._link, self._schema, self._classes = forest, link, schema, classes
        # By back end, and filled on first use. Threads that race to do so build equal ones.
        self._laid_out = laid_out
        self._ready: dict[str, Predictor] = {}
        self._outputs: dict[str, Output] = {}

    @property
    def forest(self) -> Forest:
        """The trees, with leaf values rounded (by about 1e-16) so that their sums are exact."""
        return self._forest

    @property
    def link(self) -> Link:
        """How the trees' totals become answers."""
        return self._link

    @property
    def schema(self) -> Schema:
        """The features' names, kinds and categories."""
        return self._schema

    @property
    def classes_(self) -> NDArray[Any] | None:
        """The labels, in the order of ``predict_proba``'s columns; None for a regressor."""
        return self._classes

    @property
    def n_features_in_(self) -> int:
        return self._schema.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_] | None:
        """The features' names; None if the training data had none."""
        names = self._schema.names
        return None if names is None else np.array(names, object)

    @property
    def categories_(self) -> tuple[tuple[Any, ...] | None, ...]:
        """For each feature its categories, or None if it is numeric."""
        return self._schema.categories

    def predict(self, X: Any, n_jobs: int | None = None) -> NDArray[Any]:
        """Return each row's label or value; for a multi-label model, a 0/1 matrix."""
        return self._answer(X, "predict", n_jobs)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Return probabilities of shape (rows, classes)."""
        return self._answer(X, "predict_proba", n_jobs)

    def predict_log_proba(self, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Return the logarithms of ``predict_proba``."""
        return log_probabilities(self._answer(X, "predict_proba", n_jobs))

    def decision_function(self, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Return scores of shape (rows,) for two classes, else (rows, classes)."""
        return self._answer(X, "decision_function", n_jobs)

    def predict_one(self, row: Any) -> Any:
        """Return the label or value for a list, tuple, 1-D array or dict by feature name.

        None and NaN are missing values. An absent key is an error.
        """
        predictor = self._ready.get(_kernels.backend) or self._predictor()
        return predictor.predict_one(row)

    def predict_proba_one(self, row: Any) -> NDArray[np.float64]:
        """Return one probability per class, for a row as in ``predict_one``."""
        if self._classes is None:
            raise ValueError("A regression model has no predict_proba_one; use predict_one.")
        predictor = self._ready.get(_kernels.backend) or self._predictor()
        return predictor.predict_proba_one(row)

    def totals(self, matrix: Matrix, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Return the leaves' sums (or median), shape (rows, outputs), for an encoded matrix."""
        return self._run(by_row(matrix), Output(TOTALS, self._forest.values.shape[1:]), n_jobs)

    def leaves(self, matrix: Matrix, rows: slice) -> NDArray[np.int32]:
        """Return the row of ``forest.values`` that each tree gives these rows, held by row."""
        leaves = np.empty((rows.stop - rows.start, len(self._forest.tree_weight)), np.int32)
        self._trees().leaves(matrix, rows.start, 0, leaves)
        return leaves

    def leaves_by_tree(self, matrix: Matrix) -> Iterator[NDArray[np.int32]]:
        """Yield the columns of ``leaves`` for all rows, without holding them all."""
        n_trees = len(self._forest.tree_weight)
        for first in range(0, n_trees, TREES_A_PASS):
            leaves = np.empty((min(TREES_A_PASS, n_trees - first), matrix.shape[0]), np.int32)
            self._trees().leaves(matrix, 0, first, leaves.T)
            yield from leaves

    def with_link(self, link: Link) -> Model:
        """Return a model of the same trees that turns totals into answers another way."""
        same = (link.kind == "median") == (self._link.kind == "median")
        require(same, "a sum can't become a median, nor a median a sum")
        model = object.__new__(Model)
        model._assemble(self._forest, link, self._schema, self._classes, self._laid_out)
        return model

    def with_threshold(self, p: float) -> Model:
        """Return a model that predicts the second class where its probability is above ``p``.

        Scores and probabilities stay as they are. The file and the exports keep the threshold.
        """
        if self._link.kind != "binary" or self._classes is None or len(self._classes) != 2:
            raise ValueError("with_threshold needs a model of exactly two classes.")
        if not (isinstance(p, Real | np.floating) and 0 < p < 1):
            raise ValueError(f"The threshold must be a probability between 0 and 1, not {p!r}.")
        return self.with_link(replace(self._link, cut=cut_for(float(p), self._link)))

    def save(self, path_or_file: PathOrFile) -> None:
        """Write the model file to a path, atomically, or to a binary file object."""
        from .file import save

        save(self, path_or_file)

    def to_c(self, prefix: str = "model") -> str:
        """Return one C99 source text whose ``<prefix>_predict`` and its fellows score a row."""
        from .._export.c_source import to_c

        return to_c(self, prefix)

    def to_onnx(self, dtype: Any = "float32") -> Any:
        """Return an ``onnx.ModelProto`` whose numeric inputs are float32 or float64."""
        from .._export.onnx_graph import to_onnx

        return to_onnx(self, dtype)

    def contributions(self, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Return SHAP values of ``decision_function``, shape (rows, features + 1[, classes]).

        The last of the features + 1 is the base value.
        """
        from .._explain.contributions import contributions

        return contributions(self, X, n_jobs)

    def shape_functions(self) -> dict[str | int, ShapeFunction]:
        """For stumps, return each feature's step function; they add up to the scores."""
        from .._explain.shapes import shape_functions

        return shape_functions(self)

    def margins(self, X: Any, y: Any) -> NDArray[np.float64]:
        """Return the normalised margins, in [-1, 1], of the rows with true labels ``y``."""
        from .._explain.margins import margins

        return margins(self, X, y)

    def to_text(self) -> str:
        """Return the rules in readable form, with feature and category names."""
        from .._explain.text import to_text

        return to_text(self)

    def __repr__(self) -> str:
        task = "regression" if self._classes is None else f"classes={len(self._classes)}"
        trees = len(self._forest.tree_weight)
        return f"<adaboost_c.Model {task}, trees={trees}, features={self.n_features_in_}>"

    def __getstate__(self) -> dict[str, Any]:
        """The model file. Labels that it can't hold, or not with their type, go beside it."""
        from .file import dumps, pack_model
        from .labels import survive_the_file

        if self._classes is None or survive_the_file(self._classes):
            return {"file": dumps(self)}
        positions = np.arange(len(self._classes))
        return {"file": pack_model(self, positions), "classes": self._classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .file import loads

        vars(self).update(vars(loads(state["file"])))
        if (classes := state.get("classes")) is not None:
            classes.setflags(write=False)
            self._assemble(self._forest, self._link, self._schema, classes, {})

    def _answer(self, X: Any, name: str, n_jobs: int | None, owner: str = "Model") -> NDArray[Any]:
        """Run the method ``name``. Errors about ``X`` say that ``owner`` was given it."""
        output = self._outputs.get(name)
        if output is None:
            n_outputs = self._forest.values.shape[1]
            output = self._outputs[name] = output_of(name, self._link, n_outputs, self._classes)
        return self._run(self._schema.encode(X, owner), output, n_jobs)

    def _run(self, matrix: Matrix, output: Output, n_jobs: int | None) -> NDArray[Any]:
        predictor = self._ready.get(_kernels.backend) or self._predictor()
        method, row_shape, dtype, labels = output
        n_rows = matrix.shape[0]
        if n_jobs is None and n_rows <= CHUNK:
            out = np.empty((n_rows, *row_shape) if row_shape else n_rows, dtype)
            predictor.fill(matrix, 0, method, out)
            return out if labels is None else labels[out]
        n_threads = threads_for(n_jobs, n_rows, self._forest)
        if n_threads == 1 and n_rows <= CHUNK:
            return self._run(matrix, output, None)
        out = np.empty((n_rows, *row_shape), dtype if labels is None else labels.dtype)
        fill_in_chunks(predictor, matrix, method, out, labels, n_threads)
        return out

    def _trees(self) -> Trees:
        if (trees := self._laid_out.get(_kernels.backend)) is None:
            median = self._link.kind == "median"
            trees = _kernels.predict.Trees(self._forest, self._schema.n_categories, median)
            self._laid_out[_kernels.backend] = trees
        return trees

    def _predictor(self) -> Predictor:
        if (predictor := self._ready.get(_kernels.backend)) is None:
            classes = np.empty(0) if self._classes is None else self._classes
            # Plain Python labels suit JSON, but times in nanoseconds would become integers.
            labels = tuple(classes if classes.dtype.kind in "mM" else classes.tolist())
            rule = _kernels.link.Rule(self._link, self._forest.values.shape[1], len(labels))
            predictor = _kernels.predict.Predictor(self._trees(), rule, labels, self._schema)
            self._ready[_kernels.backend] = predictor
        return predictor
