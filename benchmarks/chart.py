"""Draw the rows that have a speed target: ``python -m benchmarks.chart RESULTS.json OUT.png``."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from .report import figure

TOPICS = ("fit", "fit_scaling", "predict", "serving")


def main():
    rows = json.loads(Path(sys.argv[1]).read_text())["rows"]
    rows = [row for row in rows if row["topic"] in TOPICS and (row["target"] or 0) > 1][::-1]
    names = [": ".join(filter(None, (row["work"], row["detail"]))) for row in rows]
    places = range(len(rows))
    chart = Figure(figsize=(10, 1 + 0.23 * len(rows)), layout="constrained")
    axes = chart.subplots()
    colours = ["#4c78a8" if row["met"] else "#e45756" for row in rows]
    axes.barh(places, [row["ratio"] for row in rows], color=colours)
    axes.plot([row["target"] for row in rows], places, "k|", markersize=11, label="target")
    for place, row in enumerate(rows):
        text = f"{figure(row['ratio'])}x {row['peer']}"
        axes.text(1.1 * max(row["ratio"], row["target"]), place, text, va="center", fontsize=8)
    axes.set_yticks(places, names, fontsize=8)
    axes.set(xscale="log", xlim=(1, 1e6), ylim=(-1, len(rows)))
    axes.set_xlabel("The peer's time over ours; red is short of its target")
    axes.legend(loc="center right")
    chart.savefig(sys.argv[2], dpi=90)


if __name__ == "__main__":
    main()
