"""Each lesson as a whole: the time of Run All, and the kernel's memory after many moves."""

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from benchmarks.labs import after_run_all, cell, lessons_of
from benchmarks.probe import MOVES, READINGS
from tests.support import ROOT


def run_all(options):
    """The lesser of two times counts. This can time any checkout."""
    print("| Lesson | Run All, s |\n|---|---|")
    for path, _ in lessons_of(options):
        seconds = []
        for _ in range(2):
            with after_run_all(path, options.source) as notebook:
                seconds.append(notebook.run_all_seconds)
        print(f"| {path.name[:2]} | {min(seconds):.1f} |", flush=True)
    print()


def memory(options):
    """No browser is needed: the moves are made in the kernel, in the way that a reader's are."""
    counts = " | ".join(f"After {MOVES * n // READINGS}" for n in range(1, READINGS + 1))
    print(f"| Lesson | Kernel, MB (≤ 400) | {counts} | At rest |\n{'|---' * (READINGS + 3)}|")
    for path, _ in lessons_of(options):
        notebook = nbformat.read(path, as_version=4)
        moves = f"{options.setup}\nfrom benchmarks import probe\nawait probe.shake()"
        notebook.cells.append(new_code_cell(moves))
        NotebookClient(notebook, store_widget_state=False).execute(cwd=ROOT)
        sizes = map(int, notebook.cells[-1].outputs[0].text.split())
        cells = (cell(size, "d", lambda size: size <= 400) for size in sizes)
        print(f"| {path.name[:2]} | {' | '.join(cells)} |", flush=True)
    print()
