"""Train on the Wisconsin breast cancer data, which scikit-learn ships, beside its own AdaBoost."""

import time

from sklearn import ensemble
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import adaboost_c

X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
print("Back end:", adaboost_c.build_info())
for name, library in [("adaboost_c", adaboost_c), ("scikit-learn", ensemble)]:
    library.AdaBoostClassifier(n_estimators=1).fit(X, y)  # Loads what the first fit needs.
    start = time.perf_counter()
    model = library.AdaBoostClassifier(n_estimators=200, random_state=0).fit(X, y)
    took = 1000 * (time.perf_counter() - start)
    print(f"{name:>12}: test accuracy {model.score(X_test, y_test):.3f}, fitted in {took:.0f} ms")
