"""What a fit costs the cluster, what it leaves there, and what a lost worker does to it."""

import gc
import os
import time

import numpy as np
import pytest

from .samples import assert_same_fit, make_rows, pair, spread

crew = pytest.importorskip("adaboost_c._dask.crew")
placing = pytest.importorskip("adaboost_c._dask.placing")
X, y = make_rows(2)


def wait_until_free(client, n_kept=0):
    """Until the workers have only this many results, and none of our objects."""

    def leftovers(dask_worker):
        ours = {("adaboost_c._tree.part", "Part"), ("adaboost_c._dask.blocks", "Block")}
        kinds = set(map(type, gc.get_objects()))
        held = sum((kind.__module__, kind.__name__) in ours for kind in kinds)
        return list(dask_worker.data), held + len(dask_worker.state.actors)

    deadline = time.monotonic() + 15
    while True:
        keys, counts = zip(*client.run(leftovers).values(), strict=True)
        if len(set().union(*keys)) == n_kept and not any(counts):
            return
        assert time.monotonic() < deadline, (keys, counts)
        time.sleep(0.05)


@pytest.fixture
def no_collector(client):
    """An idle worker may not collect garbage for hours, so rows mustn't wait in a cycle."""
    client.run(gc.collect)
    client.run(gc.disable)
    yield
    client.run(gc.enable)


def test_workers_are_freed_and_the_estimator_kept(client, no_collector):
    def interrupt(progress):
        raise KeyboardInterrupt

    persisted = client.persist(spread(X, 300))
    ours = pair(client)[0].fit(persisted, spread(y))
    model = ours.model_
    wait_until_free(client, 3)
    # The tracebacks stay alive, as in a notebook.
    with pytest.raises(KeyboardInterrupt) as interrupted:
        ours.fit(persisted + 1, spread(y), callback=interrupt)
    wait_until_free(client, 3)
    with pytest.raises(ValueError, match="continuous") as on_a_worker:
        ours.fit(spread(X, 30), spread(y / 2))
    with pytest.raises(ValueError, match="continuous"):  # on threads other than the first, too
        ours.fit(spread(X, 30), spread(np.where(np.arange(900) % 300 == 7, 0.5, y)))
    with pytest.raises(ValueError, match="inconsistent") as while_loading:
        ours.fit(persisted + 1, spread(y)[1:])
    wait_until_free(client, 3)
    assert all(caught.tb for caught in (interrupted, on_a_worker, while_loading))
    assert ours.model_ is model
    np.testing.assert_array_equal(client.compute(persisted).result(), X)


def test_a_round_moves_as_much_for_any_number_of_rows(client, monkeypatch):
    crews, original = [], crew.Crew.__enter__
    monkeypatch.setattr(crew.Crew, "__enter__", lambda self: crews.append(self) or original(self))

    def traffic(rows, depth):
        X, y = make_rows(2, rows)
        marks = []

        def note(*_, **__):
            marks.append((crews[-1].round_trips, crews[-1].bytes_moved))

        monkeypatch.setattr("adaboost_c._boost.monitor.Monitor.observe", note)
        pair(client, max_depth=depth, max_bins=16)[0].fit(spread(X, rows // 4), y)
        return np.subtract(marks[-1], marks[-2])

    monkeypatch.setattr("adaboost_c._estimators.base.BaseAdaBoost._adopt", lambda *_: None)
    few, many = traffic(2_000, 1), traffic(40_000, 1)
    assert few[0] == many[0] == 2
    assert many[1] == pytest.approx(few[1], 0.05)
    assert traffic(2_000, 3)[0] == 4


def test_blocks_stay_unless_their_worker_has_more_than_its_share():
    choose, threads = placing.choose_workers, {"a": 1, "b": 1}
    assert choose([5, 4, 6, 5], ["a", "b", "b", "a"], threads) == ["a", "b", "b", "a"]
    assert choose([5] * 4, ["a"] * 4, threads) == ["a", "a", "b", "b"]
    assert choose([5] * 4, ["a"] * 4, {"a": 1, "b": 3}) == ["a", "b", "b", "b"]
    assert choose([9], ["c"], {"a": 1, "b": 1, "c": 1}) == ["c"]


@pytest.mark.parametrize("direct", [True, False])
def test_a_worker_killed_during_the_rounds(client, direct):
    client.direct_to_workers = direct
    ours, local = pair(client, n_estimators=2)
    model = ours.fit(spread(X), y).model_
    assert_same_fit(ours, local.fit(X, y))

    def kill_a_worker(progress):
        if progress.index == 1:
            client.run(os._exit, 1, workers=[min(client.nthreads())], on_error="ignore")

    with pytest.raises(RuntimeError, match=r"worker tcp://127\.0\.0\.1:\d+ was lost"):
        ours.set_params(n_estimators=5).fit(spread(X, 100), y, callback=kill_a_worker)
    assert ours.model_ is model
    wait_until_free(client)


def test_a_worker_killed_while_partitions_are_computed(client):
    """Dask itself would wait for ever, as the partitions may only be computed on that worker."""
    dask = pytest.importorskip("dask")
    with dask.annotate(workers=[min(client.nthreads())]):
        fatal = spread(X, 900).map_blocks(lambda rows: os._exit(1), meta=X[:0])
    with pytest.raises(RuntimeError, match="was lost"):
        pair(client)[0].fit(fatal, y)
    wait_until_free(client)
