"""How a fit's time and memory follow its threads, rows and rounds."""

import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .. import fits, learners
from ..datasets import made
from ..harness import Row, Skip, benchmark, seconds

STATUS = Path("/proc/self/status")


@benchmark("Fit stumps on two threads, 1,000,000 x 50")
def threads():
    task = made(1_000_000, 50)
    two, one = (
        seconds(partial(learner.fit, task.X, task.y), budget=3, wall=True)
        for learner in (learners.ours(task, 100, 1, n_jobs=n_jobs) for n_jobs in (2, 1))
    )
    yield Row("our one thread", two, one, target=1.6)


@benchmark("Fit stumps, ten times the rows")
def rows():
    small, large = (fits.ours(made(count, 50), 100, 1).seconds for count in (100_000, 1_000_000))
    yield Row("our 100,000 x 50", large, small, limit=12)


@benchmark("Fit stumps, ten times the rounds")
def rounds():
    task = made(100_000, 50)
    short, long = (fits.ours(task, count, 1).seconds for count in (100, 1_000))
    yield Row("our 100 rounds", long, short, limit=12, detail="SAMME")
    for algorithm in ("SAMME.R", "gentle", "MH", "logit"):
        short, long = (fits.ours(task, n, 1, algorithm=algorithm).seconds for n in (100, 1_000))
        yield Row("our 100 rounds", long, short, limit=12, detail=algorithm)


def status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", STATUS.read_text())[1])


def fit_memory(learner, folder):
    """Resident memory, so that the kernels' own allocations count as well as NumPy's."""
    X, y = np.load(Path(folder, "X.npy")), np.load(Path(folder, "y.npy"))
    learner.fit(X[:1000], y[:1000])  # Loads the modules.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status_bytes("VmRSS")
    learner.fit(X, y)
    return status_bytes("VmHWM") - before


@benchmark("Peak memory of a fit beyond its input, 1,000,000 x 50")
def memory():
    if not STATUS.exists():
        raise Skip("needs Linux's /proc")
    task = made(1_000_000, 50)
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), task.X)
        np.save(Path(folder, "y.npy"), task.y)
        for detail, max_bins, limit in (("exact", None, 1.5), ("max_bins=255", 255, 0.5)):
            learner = learners.ours(task, 100, 1, max_bins=max_bins)
            # A new process has no freed memory to hide a peak in.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                peak = process.submit(fit_memory, learner, folder).result()
            yield Row("float32 X", peak, task.X.nbytes, limit=limit, detail=detail, unit="B")
