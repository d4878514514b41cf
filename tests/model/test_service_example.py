"""The example service, started on loopback as its docstring says."""

import json
import os
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

from adaboost_c import load

SERVICE = Path(__file__).parents[2] / "examples" / "service"
PYTHON = [sys.executable, "-P", "-B"]


@pytest.mark.skipif(os.name != "posix", reason="hands the server a socket")
def test_the_service_answers_as_the_model(tmp_path):
    for package in ("fastapi", "uvicorn", "pandas"):
        pytest.importorskip(package)
    subprocess.run([*PYTHON, SERVICE / "train.py"], cwd=tmp_path, check=True)
    model = load(tmp_path / "churn.adaboost")
    # Requests wait on the listening socket until the server is up, so nothing needs polling.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = ["-m", "uvicorn", "app:app", "--app-dir", SERVICE, "--fd", str(listener.fileno())]
        server = subprocess.Popen([*PYTHON, *command], cwd=tmp_path, pass_fds=[listener.fileno()])
        connection = HTTPConnection(*listener.getsockname(), timeout=120)

    def ask(path, body=None):
        headers = {"Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)

    rows = [
        {"months": 3, "monthly_fee": None, "plan": "monthly"},
        {"plan": "unheard of", "months": 70, "monthly_fee": 30.5},
    ]
    expected = [
        {"label": label, "probabilities": {"leaves": leaves, "stays": stays}}
        for label, (leaves, stays) in zip(
            ["leaves", "stays"], map(model.predict_proba_one, rows), strict=True
        )
    ]
    try:
        assert ask("/predict", rows[0]) == (200, expected[0])
        assert ask("/predict-many", rows) == (200, expected)
        assert sorted(ask("/model")[1]["features"]["plan"]) == ["family", "monthly", "yearly"]
        for bad in ({"monthly_fee": 1, "plan": "family"}, rows[0] | {"months": "three"}):
            status, body = ask("/predict", bad)
            assert status == 422
            assert "months" in body["detail"]
    finally:
        connection.close()
        server.terminate()
        server.wait()
