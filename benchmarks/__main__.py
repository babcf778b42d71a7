"""python -m benchmarks [PART [LESSON ...]] [--only LAB ...]"""

import argparse
import os
import platform

from benchmarks import algorithms, labs, lessons, marking

PARTS = {
    "algorithms": algorithms.main,
    "labs": lambda numbers: labs.main(numbers, options.only),
    "run-all": lessons.run_all,
    "memory": lessons.memory,
    "marking": marking.times,
    "marking-scale": marking.scale,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
parser.add_argument("lessons", nargs="*", type=int, help="default: all")
parser.add_argument("--only", nargs="+", default=(), metavar="LAB", help="for the part labs")
options = parser.parse_args()

os.environ["RLCORE_NO_PROGRESS"] = "1"
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
for name, part in PARTS.items():
    if options.part in (name, None):
        part(options.lessons or range(1, 7))
