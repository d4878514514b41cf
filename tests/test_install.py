"""What an install without its compiled core does, and the variables that choose a back end."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import adaboost_c

REPORT = "import adaboost_c; print(*adaboost_c.build_info().values()); adaboost_c.build_info()"


def start(folder, **variables):
    """Import the package in a new interpreter; a copy in ``folder`` comes first."""
    environment = {name: value for name, value in os.environ.items() if "ADABOOST_C" not in name}
    command = [sys.executable, "-W", "always", "-c", REPORT]
    return subprocess.run(
        command, cwd=folder, env=environment | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def without_core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("without_core")
    binaries = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(adaboost_c.__file__).parent, folder / "adaboost_c", ignore=binaries)
    return folder


def test_falling_back_warns_once_with_the_reason(without_core):
    result = start(without_core)
    assert result.stdout.split()[0] == "python"
    assert result.stderr.count("RuntimeWarning") == 1
    assert "No module named" in result.stderr


def test_asking_for_the_fallback_is_silent(without_core):
    result = start(without_core, ADABOOST_C_BACKEND="python")
    assert (result.stdout.split()[0], result.stderr) == ("python", "")


@pytest.mark.parametrize("wanted", ["compiled", "fast"])
def test_a_back_end_that_is_not_there_is_an_error(without_core, wanted):
    last_line = start(without_core, ADABOOST_C_BACKEND=wanted).stderr.splitlines()[-1]
    assert last_line.startswith("ImportError: ADABOOST_C_BACKEND")
    assert repr(wanted) in last_line


def test_the_core_is_the_default_and_wide_instructions_can_be_turned_off(compiled, tmp_path):
    result = start(tmp_path, ADABOOST_C_SIMD="baseline")
    assert (result.stdout.split()[:2], result.stderr) == (["compiled", "baseline"], "")


def test_avx512_alone_can_be_turned_off(compiled, tmp_path):
    widest = start(tmp_path, ADABOOST_C_SIMD="").stdout.split()[1]
    assert start(tmp_path, ADABOOST_C_SIMD="avx2").stdout.split()[1] == widest.replace("512", "2")
