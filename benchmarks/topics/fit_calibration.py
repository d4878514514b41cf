"""What the default calibration adds to a fit."""

from .. import fits, learners
from ..datasets import made
from ..harness import Row, benchmark


def cost(task, rounds, depth, limit, detail=""):
    """The two take turns, as the machine's speed drifts by more than the smaller limit."""
    pair = [learners.ours(task, rounds, depth, calibration=choice) for choice in ("auto", "none")]
    turns = [[fits.time_fit("ours", one, task, 0.3).seconds for one in pair] for _ in range(4)]
    default, bare = map(min, zip(*turns, strict=True))
    return Row('our calibration="none"', default, bare, limit=limit, detail=detail)


@benchmark("Fit stumps with calibration, 100,000 x 50")
def many_rows():
    yield cost(made(100_000, 50), 100, 1, limit=1.1)


@benchmark("Fit with calibration, few rows a leaf")
def few_rows():
    # These fits also train a twin ensemble, which is calibration's worst case.
    yield cost(made(1_000, 10), 50, 1, limit=2, detail="50 stumps, 1,000 x 10")
    yield cost(made(10_000, 20), 50, 8, limit=2, detail="50 trees of depth 8, 10,000 x 20")
    yield cost(made(5_000, 20, 10), 100, 3, limit=2, detail="depth 3, 5,000 x 20, 10 classes")
    yield cost(made(60, 6), 3, 1, limit=2, detail="3 stumps, 60 x 6")


@benchmark("Fit with calibration, few rounds")
def few_rounds():
    # Scoring every row would cost more than these fits do.
    yield cost(made(200_000, 4), 3, 1, limit=2, detail="3 stumps, 200,000 x 4")
    yield cost(made(20_000, 10, 10), 5, 1, limit=2, detail="5 stumps, 20,000 x 10, 10 classes")
