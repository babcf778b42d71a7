"""python -m benchmarks [PART [LESSON ...]] [OPTION ...]"""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import algorithms, labs, lessons, marking, site
from tests.support import ROOT

PARTS = {
    "algorithms": lambda options: algorithms.main(options.lessons),
    "labs": labs.prepared,
    "unprepared": labs.unprepared,
    "play": labs.play,
    "run-all": lessons.run_all,
    "memory": lessons.memory,
    "site": site.main,
    "marking": lambda options: marking.times(options.lessons),
    "marking-scale": lambda options: marking.scale(options.lessons),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
parser.add_argument("lessons", nargs="*", type=int, default=range(1, 7), help="default: all")
parser.add_argument("--only", nargs="+", default=(), metavar="LAB", help="only these labs")
parser.add_argument("--one-cpu", action="store_true", help="for labs: prepare on one CPU too")
parser.add_argument("--setup", default="", metavar="CODE", help="Python to run after Run All")
parser.add_argument(
    "--source",
    type=lambda text: Path(text).resolve(),
    default=ROOT,
    metavar="FOLDER",
    help="for unprepared and run-all: time the package and the lessons of another checkout",
)
parser.add_argument("--site", type=Path, metavar="FOLDER", help="for site: one that is built")
options = parser.parse_args()

os.environ["RLCORE_NO_PROGRESS"] = "1"
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
for name, part in PARTS.items():
    if options.part in (name, None):
        part(options)
