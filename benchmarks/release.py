"""Release 0.1.0, unpacked from the repository's history, to be timed beside today's code."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMIT = "ad044bd"

# It runs the statement once for each line that it is sent, and answers with the CPU time.
TIMER = """
import sys, time
names = {}
exec(sys.argv[1], names)
for _ in sys.stdin:
    start = time.process_time()
    exec(sys.argv[2], names)
    print(time.process_time() - start, flush=True)
"""


@contextmanager
def released():
    """The path of a temporary folder that holds the release's files."""
    git = subprocess.run(["git", "archive", "--format=zip", COMMIT], cwd=ROOT, capture_output=True)
    if git.returncode:
        raise RuntimeError(
            f"this needs a git clone that has commit {COMMIT}: {git.stderr.decode()}"
        )
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(git.stdout)).extractall(folder)
        yield Path(folder)


def seconds(setup, statement, repeats=7):
    """The least CPU time of a statement on today's code, and on the release. Each has a process of
    its own, and they take turns, so that a busy moment costs them alike."""
    with released() as folder, ExitStack() as stack:
        timers = [stack.enter_context(_timer(tree, setup, statement)) for tree in (ROOT, folder)]
        times = [[_turn(timer) for timer in timers] for _ in range(repeats)]
    return tuple(map(min, zip(*times, strict=True)))


def _timer(tree, setup, statement):
    return subprocess.Popen(
        [sys.executable, "-c", TIMER, setup, statement],
        cwd=tree,
        env=os.environ | {"PYTHONPATH": str(tree), "RLCORE_NO_PROGRESS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _turn(timer):
    print(file=timer.stdin, flush=True)
    return float(timer.stdout.readline())
