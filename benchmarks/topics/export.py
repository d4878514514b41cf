"""Our ONNX graph against skl2onnx's, for the same scikit-learn model, in onnxruntime."""

from functools import partial

from .. import learners
from ..datasets import made
from ..harness import Row, benchmark, seconds


def runner(proto):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return partial(onnxruntime.InferenceSession(proto.SerializeToString(), options).run, None)


@benchmark("ONNX export of 100 trees on 50 features")
def onnx():
    import skl2onnx

    from adaboost_c import from_sklearn

    task = made(2_000, 50)
    for depth, batch_target in (1, 5), (3, 2):
        fitted = learners.scikit_learn(task, 100, depth).fit(task.X, task.y)
        # Without zipmap the peer returns an array as we do, not a slower list of dicts.
        peer = skl2onnx.to_onnx(fitted, task.X[:1], options={"zipmap": False})
        runs = runner(from_sklearn(fitted).to_onnx()), runner(peer)
        for rows, target in (5_000, batch_target), (1, 25):
            times = (seconds(partial(run, {"X": task.X_test[:rows]})) for run in runs)
            batch = "one row" if rows == 1 else f"{rows:,} rows"
            yield Row("skl2onnx", *times, target, detail=f"depth {depth}, {batch}")
