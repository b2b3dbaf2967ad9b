"""Time facilityclust beside its peers, and print a Markdown table of ratios and quality."""

import argparse
import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules
from tempfile import TemporaryDirectory

from benchmarks import jobs
from benchmarks.harness import JOBS, Bench
from benchmarks.table import HEADER, line


def main() -> int:
    for module in iter_modules(jobs.__path__):
        import_module(f"{jobs.__name__}.{module.name}")
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; by default all")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of data sets; it is only read")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="keep the best of N (3)")
    asked = parser.parse_args()
    if unknown := [name for name in asked.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}; choose from {', '.join(JOBS)}")
    if asked.repeats < 1:
        parser.error("--repeats must be at least 1")
    if asked.data and not asked.data.is_dir():
        parser.error(f"there is no folder {asked.data}")

    packages = ", ".join(f"{name} {version(name)}" for name in ("facilityclust", "numba", "scikit-learn"))
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, ", end="")
    print(f"Python {platform.python_version()}, {packages}\n\n{HEADER}")
    missed = False
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), asked.data and asked.data.resolve(), asked.repeats)
        for name in asked.jobs or JOBS:
            for row in JOBS[name](bench):
                print(line(row), flush=True)
                missed |= not row.met()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
