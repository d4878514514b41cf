"""Writing the exports, and running our ONNX graph against skl2onnx's for the same model."""

import os
import tempfile
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial
from pathlib import Path

from .. import learners
from ..datasets import made
from ..harness import Row, benchmark, seconds

quick = partial(seconds, budget=0.3)


def runner(proto):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return partial(onnxruntime.InferenceSession(proto.SerializeToString(), options).run, None)


@cache
def fitted(kind, depth):
    task = made(2_000, 50)
    return kind(task, 100, depth).fit(task.X, task.y)


@benchmark("ONNX export of 100 trees on 50 features")
def onnx():
    import skl2onnx

    from adaboost_c import from_sklearn

    task = made(2_000, 50)
    for depth, batch_target in (1, 5), (3, 2):
        theirs = fitted(learners.scikit_learn, depth)
        # Without zipmap the peer returns an array as we do, not a slower list of dicts.
        peer = skl2onnx.to_onnx(theirs, task.X[:1], options={"zipmap": False})
        runs = runner(from_sklearn(theirs).to_onnx()), runner(peer)
        for rows, target in (5_000, batch_target), (1, 25):
            times = (seconds(partial(run, {"X": task.X_test[:rows]})) for run in runs)
            batch = "one row" if rows == 1 else f"{rows:,} rows"
            yield Row("skl2onnx", *times, target, detail=f"depth {depth}, {batch}")


@benchmark("to_onnx, 100 trees on 50 features")
def writing_onnx():
    import onnxmltools
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    from adaboost_c import from_sklearn

    row, inputs = made(2_000, 50).X[:1], [("X", FloatTensorType([None, 50]))]
    for depth in 1, 3:
        theirs, gbm = fitted(learners.scikit_learn, depth), fitted(learners.lightgbm, depth)
        convert = partial(skl2onnx.to_onnx, theirs, row, options={"zipmap": False})
        pair = (lambda theirs=theirs: from_sklearn(theirs).to_onnx()), convert
        yield Row("skl2onnx", *map(quick, pair), 1, detail=f"depth {depth}, with from_sklearn")
        convert = partial(onnxmltools.convert_lightgbm, gbm, initial_types=inputs, zipmap=False)
        pair = fitted(learners.ours, depth).model_.to_onnx, convert
        yield Row("onnxmltools on LightGBM", *map(quick, pair), 1, detail=f"depth {depth}")


@benchmark("to_c, 100 trees on 50 features")
def writing_c():
    import tl2cgen
    import treelite

    for depth in 1, 3:
        model = fitted(learners.ours, depth).model_
        trees = treelite.frontend.from_xgboost(fitted(learners.xgboost, depth).get_booster())
        with tempfile.TemporaryDirectory() as folder, silenced():
            theirs = quick(partial(tl2cgen.generate_c_code, trees, folder, {}))
            ours = quick(partial(write_c, model, folder))
        yield Row("TL2cgen on XGBoost", ours, theirs, 1, detail=f"depth {depth}")


@contextmanager
def silenced():
    """TL2cgen's library writes notes on every call."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as sink, redirect_stdout(sink):
            os.dup2(sink.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def write_c(model, folder):
    Path(folder, "model.c").write_text(model.to_c())
