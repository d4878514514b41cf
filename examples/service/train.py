"""Train a small model on made-up customers, and write the file that app.py serves."""

import sys

import numpy as np
import pandas as pd

from adaboost_c import AdaBoostClassifier

rng = np.random.default_rng(0)
customers = pd.DataFrame(
    {
        "months": rng.integers(1, 72, 5000),
        "monthly_fee": np.where(rng.random(5000) < 0.1, np.nan, rng.uniform(20, 120, 5000)),
        "plan": rng.choice(["monthly", "yearly", "family"], 5000),
    }
)
risk = (customers["plan"] == "monthly") * 2 - customers["months"] / 20 + rng.logistic(size=5000)
labels = np.where(risk > 0, "leaves", "stays")

path = sys.argv[1] if len(sys.argv) > 1 else "churn.adaboost"
AdaBoostClassifier(n_estimators=100).fit(customers, labels).model_.save(path)
print(f"Wrote {path}")
