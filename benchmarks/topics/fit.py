"""Fit times against the peers. Rows marked * turn calibration off, as no peer calibrates."""

from statistics import geometric_mean

from .. import fits, learners
from ..datasets import friedman, made, made_sparse, one_hot, real, real_files
from ..fits import compare
from ..harness import Row, Skip, benchmark


def against_gbm(task, target, rounds=100, depth=1, detail="", **parameters):
    our = fits.ours(task, rounds, depth, **parameters)
    return compare(task, our, fits.gbm(task, rounds, depth), detail, target=target)


@benchmark("Fit stumps, 100,000 x 50")
def stumps():
    task = made(100_000, 50)
    peer = fits.scikit_learn_scaled(task, 100, 1, timed_rounds=4)
    yield compare(task, fits.ours(task, 100, 1), peer, target=600)
    yield against_gbm(task, 12)


@benchmark("Fit stumps, 10,000 x 20")
def medium_stumps():
    task = made(10_000, 20)
    our = fits.ours(task, 100, 1)
    yield compare(task, our, fits.scikit_learn(task, 100, 1), target=200)
    yield against_gbm(task, 6)
    for peer in (fits.opencv, fits.mlpack, fits.onedal):
        yield compare(task, our, peer(task, 100), target=100)


@benchmark("Fit stumps, 1,000 x 10, 50 rounds *")
def small_stumps():
    task = made(1_000, 10)
    our = fits.ours(task, 50, 1, calibration="none")
    yield compare(task, our, fits.scikit_learn(task, 50, 1), target=30)


@benchmark("Fit stumps, 1,000,000 x 50")
def large_stumps():
    yield against_gbm(made(1_000_000, 50), 8)


@benchmark("Fit stumps, 100,000 x 50, 1,000 rounds")
def many_stumps():
    yield against_gbm(made(100_000, 50), 8, rounds=1_000)


@benchmark("Fit stumps, 2,000 x 2,000 *")
def wide_stumps():
    yield against_gbm(made(2_000, 2_000), 4, calibration="none")


@benchmark("Fit 200 stumps, real two-class sets, text one-hot *")
def real_stumps():
    rows = []
    for name in real_files():
        if real(name).y.max() == 1:
            rows.append(against_gbm(one_hot(name), 2, 200, detail=name, calibration="none"))
            yield rows[-1]
    if not rows:
        raise Skip("needs a two-class set in --data")
    our, peer = geometric_mean(r.ours for r in rows), geometric_mean(r.theirs for r in rows)
    yield Row("the faster GBM", our, peer, target=4, detail="geometric mean")


@benchmark("Fit depth 3, 100,000 x 50")
def depth_3():
    yield against_gbm(made(100_000, 50), 3, depth=3, detail="2 classes")
    yield against_gbm(made(100_000, 50, 10), 8, depth=3, detail="10 classes")


@benchmark("Fit depth 6, 100,000 x 50 *")
def depth_6():
    yield against_gbm(made(100_000, 50), 1.5, depth=6, calibration="none")


@benchmark("Fit 200 trees of depth 20 on letter *")
def depth_20():
    # Leaves of two rows or more, the set-up that meets the published error on this set.
    task = one_hot("letter")
    our = fits.ours(task, 200, 20, min_samples_leaf=2, calibration="none")
    yield compare(task, our, fits.scikit_learn(task, 200, 20, min_samples_leaf=2), target=8)


@benchmark("Fit SAMME.R and gentle stumps, 100,000 x 50")
def real_valued_stumps():
    for algorithm in ("SAMME.R", "gentle"):
        yield against_gbm(made(100_000, 50), 10, detail=algorithm, algorithm=algorithm)


@benchmark("Fit logit and MH stumps, 100,000 x 50")
def per_class_stumps():
    for task, classes in ((made(100_000, 50), 2), (made(100_000, 50, 10), 10)):
        for algorithm in ("logit", "MH"):
            yield against_gbm(
                task, 3, detail=f"{algorithm}, {classes} classes", algorithm=algorithm
            )


@benchmark("Fit the regressor, 100,000 x 50")
def regressor():
    task = friedman(100_000, 50)
    peer = fits.scikit_learn_scaled(task, 100, 3, timed_rounds=3)
    yield compare(task, fits.ours(task, 100, 3), peer, target=60)


@benchmark("Fit sparse stumps, 100,000 x 20,000, 0.2% filled *")
def sparse_stumps():
    yield against_gbm(made_sparse(100_000, 20_000, 0.002), 2, calibration="none")


@benchmark("Fit stumps with the NumPy fallback, 10,000 x 20 *")
def fallback():
    from adaboost_c import _kernels

    task = made(10_000, 20)
    with _kernels.using("python"):
        our = fits.time_fit("ours", learners.ours(task, 100, 1, calibration="none"), task)
    yield compare(task, our, fits.scikit_learn(task, 100, 1), target=8)
