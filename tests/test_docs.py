"""The documentation's examples run, and its links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def name_of(page):
    return page.name


def examples_in(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=name_of)
def test_examples_run(compiled, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    source = "\n".join(examples_in(page))
    for package in set(re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)):
        pytest.importorskip(package)
    for needs, package in (("plot", "matplotlib"), ("to_onnx", "onnx"), ("dask", "distributed")):
        if needs in source:
            pytest.importorskip(package)
    exec(compile(source, str(page), "exec"), {"__name__": "__main__"})
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_quickstart_prints_accuracy_and_time(capsys):
    pytest.importorskip("sklearn")
    runpy.run_path(str(ROOT / "examples" / "quickstart.py"))
    assert re.search(
        r"adaboost_c: test accuracy 0\.9\d+, fitted in \d+ ms", capsys.readouterr().out
    )
