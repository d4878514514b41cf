"""Redraw the tutorial's pictures by running its own code: python docs/make_pictures.py"""

import contextlib
import io
import re
import tempfile
from pathlib import Path

import matplotlib
from matplotlib import pyplot
from PIL import Image

DOCS = Path(__file__).resolve().parent
CODE_OR_PICTURE = re.compile(r"^```python\n(.*?)^```|^!\[.*?\]\((.*?)\)", re.DOTALL | re.MULTILINE)


def save_figure(path):
    """With a palette, the file is a third of the size."""
    drawn = io.BytesIO()
    pyplot.savefig(drawn, dpi=90)
    pyplot.close()
    Image.open(drawn).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    matplotlib.use("Agg")
    namespace = {"__name__": "tutorial"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for code, picture in CODE_OR_PICTURE.findall((DOCS / "tutorial.md").read_text("utf-8")):
            if picture:
                save_figure(DOCS / picture)
            else:
                exec(code, namespace)
