"""The benchmark command runs and reports what it measured. No time is judged here."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_table_and_the_json_report_the_installed_package(compiled, tmp_path):
    pytest.importorskip("sklearn")
    pytest.importorskip("pandas")
    output = tmp_path / "results.json"
    only = "^fit: .*(1,000 x 10,|letter)"
    command = [sys.executable, "-m", "benchmarks", "--only", only, "--json", output]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")

    results = json.loads(output.read_text())
    (row,) = results["rows"]
    assert "compiled" in results["environment"]["adaboost_c"]
    assert row["ratio"] == row["theirs"] / row["ours"]
    assert row["met"] == (row["ratio"] >= row["target"])
    measured, skipped = table.splitlines()[-2:]
    assert ("| met |" if row["met"] else "| **missed** |") in measured
    assert "test accuracy 0.8" in measured
    assert "| skipped | needs --data |" in skipped
