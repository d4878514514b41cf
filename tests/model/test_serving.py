"""What a long-lived service relies on: threads, forks, and no leaks."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaboost_c._model import batches
from adaboost_c._model.file import dumps, loads

from ..random_forests import random_model, random_rows


@pytest.fixture
def eager_threads(monkeypatch):
    monkeypatch.setattr(batches, "THREAD_WORK", 100)


@pytest.mark.parametrize("n_jobs", [1, 2, 7, -1])
def test_threads_change_nothing(backend, eager_threads, n_jobs):
    model = random_model(0, "softmax", leaves=5, outputs=3)
    X = random_rows(model, 1001)
    assert_array_equal(model.predict(X, n_jobs=n_jobs), model.predict(X))
    assert_array_equal(model.predict_proba(X, n_jobs=n_jobs), model.predict_proba(X))


def test_n_jobs_is_checked_on_small_input_too():
    with pytest.raises(ValueError, match="n_jobs"):
        random_model(0).predict(np.zeros((1, 6)), n_jobs=0)


def test_eight_threads_share_a_model_from_its_first_use(backend):
    source = random_model(0, leaves=(1, 6))
    X = random_rows(source, 500)
    expected, model, together = source.predict_proba(X), loads(dumps(source)), threading.Barrier(8)

    def serve(_):
        together.wait()
        return [(model.predict_proba(X), model.predict_proba_one(X[i])) for i in range(10)]

    with ThreadPoolExecutor(8) as pool:
        for answers in pool.map(serve, range(8)):
            for i, (batch, one) in enumerate(answers):
                assert_array_equal(batch, expected)
                assert_array_equal(one, expected[i])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_threaded_work(backend, eager_threads):
    model = random_model(0, leaves=4)
    X = random_rows(model, 2000)
    expected = model.predict_proba(X, n_jobs=4)
    if not (child := os.fork()):
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)  # so that a hang fails
            status = int(not np.array_equal(model.predict_proba(X, n_jobs=4), expected))
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_a_batch_releases_the_gil(compiled):
    model = random_model(0, trees=30, leaves=300)
    X = random_rows(model, batches.CHUNK)
    out, fill = np.full((len(X), 1), np.nan), model._predictor().fill
    for _ in range(20):
        out[:], seen_half_done = np.nan, False
        worker = threading.Thread(target=fill, args=(X, 0, 0, out))
        worker.start()
        while worker.is_alive() and not seen_half_done:
            seen_half_done = not np.isnan(out[0, 0]) and np.isnan(out[-1, 0])
        worker.join()
        if seen_half_done:
            break
    assert seen_half_done


def test_a_million_rows_leak_nothing(compiled):
    model = random_model(0, named=True)
    array, short = np.ones(6), np.ones(5)
    good = [array, array.tolist(), tuple(array.tolist()), array.astype(np.float32)]
    others = [short, short.tolist(), [*short.tolist(), "text"], {"x0": 1}, np.ones(6, int)]

    def serve(rounds):
        for _ in range(rounds):
            for row in good * 30:
                model.predict_one(row)
                model.predict_proba_one(row)
            model.predict(array[None])
            for row in others:
                for call in (model.predict_one, model.predict_proba_one):
                    with contextlib.suppress(ValueError):
                        call(row)

    def held():
        return sys.getallocatedblocks(), [sys.getrefcount(row) for row in (*good, *others)]

    serve(20)
    blocks, references = held()
    serve(4000)
    assert held()[0] < blocks + 1000
    assert held()[1] == references


def test_serving_loads_no_training_kernel_or_heavy_package(tmp_path):
    random_model(0).save(tmp_path / "model")
    script = (
        "import sys, adaboost_c; adaboost_c.load('model').predict_one([0] * 6); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-P", "-c", script], cwd=tmp_path, text=True)
    modules = output.split()
    assert not {"sklearn", "scipy", "pandas", "narwhals", "tqdm"} & set(modules)
    stages = {name.rpartition(".")[2] for name in modules if "_kernels.compiled." in name}
    assert stages <= {"cpu", "forests", "items", "layout", "link", "predict", "totals", "walking"}
