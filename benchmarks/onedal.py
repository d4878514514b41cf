"""Time oneDAL's AdaBoost. It needs NumPy 1, so it runs under an interpreter of its own:

python -m venv onedal
onedal/bin/pip install daal4py==2024.7.0 "scikit-learn==1.5.*" "numpy<2" packaging pandas
"""

import json
import sys
from importlib.metadata import version

import daal4py
import numpy as np
from daal4py.sklearn.ensemble import AdaBoostClassifier

from .harness import options, seconds

request = json.loads(sys.argv[1])
options.cpu_time = request["cpu_time"]
task = dict(np.load(request["path"]))
daal4py.daalinit(1)
learner = AdaBoostClassifier(max_tree_depth=1, max_iterations=request["rounds"])
time = seconds(lambda: learner.fit(task["X"], task["y"]))
score = learner.score(task["X_test"], task["y_test"])
note = f"daal4py {version('daal4py')}"
print(json.dumps({"name": "oneDAL", "seconds": time, "score": score, "note": note}))
