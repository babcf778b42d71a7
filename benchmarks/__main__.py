"""python -m benchmarks [algorithms] [labs [LESSON ...]]"""

import argparse
import os
import platform

from benchmarks import algorithms, labs

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("part", nargs="?", choices=["algorithms", "labs"], help="default: both")
parser.add_argument("lessons", nargs="*", type=int, help="default: all")
options = parser.parse_args()

os.environ["RLCORE_NO_PROGRESS"] = "1"
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
if options.part != "labs":
    algorithms.main(options.lessons)
if options.part != "algorithms":
    labs.main(options.lessons)
