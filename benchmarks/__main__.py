"""Time adaboost_c beside its peers, on one thread, and print a Markdown table."""

import argparse
import json
import os
import pkgutil
import re
import sys
import traceback
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from . import report, topics, use_installed_package
from .harness import Skip, benchmarks, options

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
THREAD_VARIABLES += ("POLARS_MAX_THREADS",)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, metavar="FOLDER", help="real sets: CSV files with a 'target' column")
    add("--only", default="", metavar="PATTERN", help="a regular expression, sought in --list")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--onedal", type=Path, metavar="PYTHON", help="an interpreter that has daal4py 2024.7")
    add("--cpu-time", action="store_true", help="steadier than wall time on a busy machine")
    add("--list", action="store_true", help="name the benchmarks without running them")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    options.data, options.onedal = arguments.data, arguments.onedal
    options.cpu_time = arguments.cpu_time
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    use_installed_package()
    for topic in pkgutil.iter_modules(topics.__path__):
        import_module(f"{topics.__name__}.{topic.name}")
    chosen = [
        (topic, work, function)
        for topic, work, function in benchmarks
        if re.search(arguments.only, f"{topic}: {work}", re.IGNORECASE)
    ]
    if not chosen:
        sys.exit(f"No benchmark matches {arguments.only!r}; --list names them.")
    if arguments.list:
        print("\n".join(f"{topic}: {work}" for topic, work, _ in chosen))
        return 0

    environment = report.environment()
    print("; ".join(f"{name}: {value}" for name, value in environment.items()), end="\n\n")
    print(report.HEADER, flush=True)
    rows, failed = [], False
    for topic, work, function in chosen:
        try:
            for row in function():
                print(report.result_line(work, row), flush=True)
                rows.append(
                    {"topic": topic, "work": work, **asdict(row)}
                    | {"ratio": row.ratio, "met": row.met}
                )
        except (Skip, ModuleNotFoundError) as reason:
            print(report.absent_line(work, "skipped", str(reason)), flush=True)
        except Exception as error:  # One broken benchmark must not cost the rest of a long run.
            traceback.print_exc()
            print(report.absent_line(work, "**failed**", repr(error)), flush=True)
            failed = True
        if arguments.json:
            results = {"environment": environment, "rows": rows}
            arguments.json.write_text(json.dumps(results, indent=1, default=lambda x: x.item()))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
