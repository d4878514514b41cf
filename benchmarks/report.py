"""Results as a Markdown table, and the machine that they were taken on."""

import os
import platform
from importlib.metadata import distributions
from pathlib import Path

from .harness import Row, options

HEADER = (
    "| Work | Ours | Peer | Peer's | Ratio | Target | Result | Notes |\n"
    "|---|--:|---|--:|--:|--:|---|---|"
)
PACKAGES = ("numpy", "scikit-learn", "lightgbm", "xgboost", "opencv", "mlpack", "onnxruntime")
PACKAGES += ("pandas", "polars", "pyarrow", "dask")
SCALES = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "B": [(1e6, "MB"), (1e3, "kB"), (1, "B")],
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    scale, name = next((pair for pair in SCALES[unit] if value >= pair[0]), SCALES[unit][-1])
    return f"{figure(value / scale)} {name}"


def line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def result_line(work: str, row: Row) -> str:
    if row.limit is not None:
        ratio, goal = f"{figure(row.ratio)} of it", f"at most {row.limit:g}"
    else:
        ratio, goal = f"{figure(row.ratio)}x", "" if row.target is None else f"{row.target:,g}x"
    return line(
        f"{work}: {row.detail}" if row.detail else work,
        quantity(row.ours, row.unit),
        row.peer,
        quantity(row.theirs, row.unit),
        ratio,
        goal,
        {True: "met", False: "**missed**", None: ""}[row.met],
        row.note,
    )


def absent_line(work: str, outcome: str, reason: str) -> str:
    return line(work, "", "", "", "", "", outcome, reason.partition("\n")[0])


def processor() -> str:
    details = Path("/proc/cpuinfo")
    for entry in details.read_text().splitlines() if details.exists() else ():
        if entry.startswith("model name"):
            return entry.partition(":")[2].strip()
    return platform.processor()


def environment() -> dict[str, str]:
    import adaboost_c

    build = adaboost_c.build_info()
    installed = {package.name: package.version for package in distributions()}
    return {
        "hardware": f"{processor()}, {os.cpu_count()} cores, {platform.machine()}",
        "system": platform.system(),
        "clock": "CPU time" if options.cpu_time else "wall time",
        "Python": platform.python_version(),
        "adaboost_c": f"{adaboost_c.__version__} ({build['backend']}, {build['simd']})",
        **{name: installed[name] for name in sorted(installed) if name.startswith(PACKAGES)},
    }
