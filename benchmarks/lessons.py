"""Each lesson as a whole: Run All against the release, and the kernel's memory after many moves."""

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from benchmarks.labs import lesson_open, missed
from benchmarks.probe import MOVES, READINGS
from benchmarks.release import released
from tests.support import LESSONS, ROOT


def run_all(lessons):
    """The two take turns, twice, and the lesser time of each counts."""
    print("| Lesson | Run All, s | The release, s | Ratio | Target |\n|---|---|---|---|---|")
    with released() as release:
        for number in lessons:
            path, seconds = LESSONS[number - 1], []
            for source in [(path,), (release / "notebooks" / path.name, release)] * 2:
                with lesson_open(*source) as notebook:
                    seconds.append(notebook.run_all_seconds)
            ours, old, most = min(seconds[::2]), min(seconds[1::2]), 0.7 if number == 1 else 1
            verdict = f"{ours / old:.2f}× | ≤ {most}×{missed(ours <= most * old)}"
            print(f"| {number:02} | {ours:.1f} | {old:.1f} | {verdict} |", flush=True)
    print()


def memory(lessons):
    """No browser is needed: the moves are made in the kernel, in the way that a hand's are."""
    counts = (f"After {MOVES * n // READINGS}" for n in range(1, READINGS + 1))
    print(f"| Lesson | Kernel, MB (≤ 400) | {' | '.join(counts)} |\n{'|---' * (READINGS + 2)}|")
    for number in lessons:
        notebook = nbformat.read(LESSONS[number - 1], as_version=4)
        notebook.cells.append(new_code_cell("from benchmarks import probe\nawait probe.shake()"))
        NotebookClient(notebook, store_widget_state=False).execute(cwd=ROOT)
        sizes = [int(size) for size in notebook.cells[-1].outputs[0].text.split()]
        print(
            f"| {number:02} | {' | '.join(map(str, sizes))}{missed(max(sizes) <= 400)} |",
            flush=True,
        )
    print()
