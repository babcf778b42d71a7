"""Each lesson as a whole: Run All against the release, and the kernel's memory after many moves."""

import random

from benchmarks.labs import lesson_open, missed
from benchmarks.release import released
from tests.support import LESSONS, lab_names

MOVES, READINGS = 1000, 4


def kernel_megabytes(server):
    (kernel,) = [p for p in server.children(recursive=True) if "ipykernel_launcher" in p.cmdline()]
    while kernel.cpu_percent(0.5) > 10:  # until it has done its working ahead
        pass
    return kernel.memory_info().rss / 1e6


def shake(notebook, names, dice):
    """Quick moves, shared among the labs, with a rest in each, in which it works ahead."""
    for name in names:
        lab = notebook.lab(name)
        handles, boxes = lab.handles.all(), lab.boxes.all()
        buttons = lab.root.locator("button.mod-primary").all()
        for move in range(-(-MOVES // READINGS // len(names))):
            if move % 5 == 0:
                control, up = dice.choice(handles or boxes or buttons), dice.random() < 0.5
            if handles:
                control.press("ArrowRight" if up else "ArrowLeft")
            elif boxes:
                control.press("ArrowUp" if up else "ArrowDown")
            else:
                control.click()
            lab.page.wait_for_timeout(30)
        lab.page.wait_for_timeout(1000)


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
    counts = (f"After {MOVES * n // READINGS}" for n in range(1, READINGS + 1))
    print(f"| Lesson | Kernel, MB (≤ 400) | {' | '.join(counts)} |\n{'|---' * (READINGS + 2)}|")
    for number in lessons:
        with lesson_open(path := LESSONS[number - 1]) as notebook:
            sizes, dice = [kernel_megabytes(notebook.server)], random.Random(0)
            for _ in range(READINGS):
                shake(notebook, lab_names(path), dice)
                sizes.append(kernel_megabytes(notebook.server))
        cells = " | ".join(f"{size:.0f}" for size in sizes)
        print(f"| {number:02} | {cells}{missed(max(sizes) <= 400)} |", flush=True)
    print()
