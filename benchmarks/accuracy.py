"""Print each algorithm's test error on real sets: ``python -m benchmarks.accuracy FOLDER``."""

import sys
from pathlib import Path

from . import learners, use_installed_package
from .datasets import one_hot, real, real_files
from .harness import options
from .report import line

ALGORITHMS = ("SAMME", "SAMME.R", "gentle", "logit", "MH")
ROUNDS = 200


def error_rate(learner, task):
    return 100 * (1 - learner.fit(task.X, task.y).score(task.X_test, task.y_test))


def main():
    options.data = Path(sys.argv[1])
    use_installed_package()
    for depth in (1, 4):
        print(f"\nTest error in %, {ROUNDS} rounds of depth {depth}\n")
        print(line("Set", "Classes", *ALGORITHMS, "scikit-learn", "LightGBM"))
        print("|---" + "|--:" * (len(ALGORITHMS) + 3) + "|")
        for name in sorted(real_files().keys() - {"abalone"}):  # which is a regression set
            task, coded = real(name), one_hot(name)
            ours = (learners.ours(task, ROUNDS, depth, algorithm=kind) for kind in ALGORITHMS)
            peers = (
                kind(coded, ROUNDS, depth) for kind in (learners.scikit_learn, learners.lightgbm)
            )
            errors = [error_rate(learner.set_params(calibration="none"), task) for learner in ours]
            errors += [error_rate(learner, coded) for learner in peers]
            cells = (f"**{e:.1f}**" if e == min(errors) else f"{e:.1f}" for e in errors)
            print(line(name, str(task.y.max() + 1), *cells), flush=True)


if __name__ == "__main__":
    main()
