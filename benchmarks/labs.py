"""Every lab in JupyterLab and Chromium: from a key press to new pixels, and the kernel's memory."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.browser.driver import Notebook, browser_page, jupyterlab
from tests.support import LESSONS, lab_names

# The floor: a slider that swaps two ready-made pictures of a lab's size.
FLOOR = """
import ipywidgets, rlcore.labs.cells
def floor(): pass
pictures = [lab.image.value for lab in rlcore.labs.cells.open_labs()[-2:]]
slider, image = ipywidgets.IntSlider(50), ipywidgets.Image(value=pictures[0])
slider.observe(lambda change: setattr(image, "value", pictures[change.new % 2]), "value")
ipywidgets.VBox([slider, image]).add_class("rlcore-lab")
"""
# The usual way to give lesson 01's testbed lab a slider.
INTERACT = """
import matplotlib.pyplot as plt
def usual(epsilon=0.1):
    figure, axes = plt.subplots(1, 2, figsize=(9.6, 3.6))
    for agent in [EpsilonGreedy(0.0), EpsilonGreedy(epsilon), EpsilonGreedy(0.01)]:
        result = simulate(GaussianBandit(), agent)
        for ax, curve in zip(axes, [result.reward, result.optimal]):
            ax.plot(curve.mean)
            ax.fill_between(range(1000), curve.mean - 2 * curve.sem, curve.mean + 2 * curve.sem)
    plt.show()
ipywidgets.interactive(usual, epsilon=(0.0, 1.0, 0.01)).add_class("rlcore-lab")
"""
# A lab's experiment as a plain call, at its opening settings.
PLAIN = """
import json, pathlib, timeit
(timed,) = [lab for lab in rlcore.labs.cells.open_labs() if lab.name == {name!r}]
times = timeit.repeat(lambda: timed.experiment(**timed.settings), number=1, repeat=3)
pathlib.Path("{name}.json").write_text(json.dumps(times));
"""
# Timed inside the page: from the event to a loaded picture, and to the last one.
STOPWATCH = """lab => { window.lap = new Promise(resolve => {
    let start, first, last, busy;
    const begin = () => { start ??= performance.now() };
    const loaded = () => { busy = performance.now(); last = busy - start; first ??= last };
    for (const name of ['keydown', 'click'])
        lab.addEventListener(name, begin, {capture: true, once: true});
    lab.addEventListener('load', loaded, true);
    const watch = setInterval(() => {
        // The word "running" goes a moment before the last picture has loaded.
        if (lab.textContent.includes('running')) busy = performance.now();
        if (first && performance.now() > busy + 250) {
            clearInterval(watch);
            lab.removeEventListener('load', loaded, true);
            resolve([first, last]);
        } else if (performance.now() - start > 30000) resolve(null);
    }, 20);
})}"""


def presses(control):
    """A step up and back again, so that the lab stays near its opening settings."""
    if control.get_attribute("type") == "number":
        return [lambda key=key: control.press(key) for key in ["ArrowUp", "ArrowDown"] * 3]
    if control.get_attribute("role") != "slider":
        return [control.click] * 6
    at_top = control.get_attribute("aria-valuenow") == control.get_attribute("aria-valuemax")
    keys = ["ArrowLeft", "ArrowRight"] if at_top else ["ArrowRight", "ArrowLeft"]
    return [lambda key=key: control.press(key) for key in keys * 3]


def controls(lab):
    return lab.handles.all() or [lab.root.locator("button.mod-primary, input[type=number]").first]


def timed(lab):
    """Median ms to the first picture, and from it to the settled one, for the slowest slider.

    Settling counts only the steps back, which end where the plain call is timed.
    """
    medians = []
    for control in controls(lab):
        laps = []
        for press in presses(control):
            lab.root.evaluate(STOPWATCH)
            press()
            laps.append(lab.page.evaluate("window.lap"))
        settling = median(last - first for first, last in laps[1::2])
        medians.append([median(first for first, _ in laps), settling])
    return [max(times) for times in zip(*medians, strict=True)]


def kernel_megabytes(server):
    (kernel,) = [p for p in server.children(recursive=True) if "ipykernel_launcher" in p.cmdline()]
    return kernel.memory_info().rss / 1e6


def shake(notebook, names, moves):
    """Quick moves, shared among the labs."""
    for name in names:
        lab = notebook.lab(name)
        quick = [press for control in controls(lab) for press in presses(control)]
        for move in range(-(-moves // len(names))):
            quick[move % len(quick)]()
            lab.page.wait_for_timeout(80)
        lab.wait_until_settled()


def measure(page, path, folder):
    names = lab_names(path)
    with jupyterlab(folder) as server:
        shutil.copy(path, folder)
        notebook = Notebook(page, server.url(path.name))
        start = time.perf_counter()
        notebook.run_all()
        run_all = time.perf_counter() - start
        memory = [kernel_megabytes(server)]
        for _ in range(2):
            shake(notebook, names, 300)
            memory.append(kernel_megabytes(server))
        for name in names:
            lab = notebook.lab(name)
            lab.root.get_by_role("button", name="reset").click()
            lab.wait_until_settled()
        notebook.append_and_run(FLOOR)
        floor = median(timed(notebook.lab("floor"))[0] for _ in range(5))
        for name in names:
            notebook.append_and_run(PLAIN.format(name=name))
            plain = 1000 * median(json.loads(Path(folder, f"{name}.json").read_bytes()))
            first, settling = timed(notebook.lab(name))
            settled, allowed = first + settling, first + 2 * plain
            verdict = "" if first <= 5 * floor and settled <= allowed else " MISSED"
            cells = [f"{first:.0f}", f"{first / floor:.1f}×", f"{settled:.0f}", f"{allowed:.0f}"]
            print(f"| {path.name[:2]} `{name}` | {' | '.join(cells)}{verdict} |", flush=True)
        if path == LESSONS[0]:
            notebook.append_and_run(INTERACT)
            first, _ = timed(notebook.lab("usual"))
            print(f"| 01 `exploration` with `interact` | {first:.0f} | {first / floor:.1f}× | | |")
    sizes = " | ".join(f"{size:.0f}" for size in memory)
    verdict = "" if max(memory) <= 400 else " MISSED"
    return f"| {path.name[:2]} | {floor:.0f} | {run_all:.0f} | {sizes}{verdict} |"


def main(lessons):
    print("| Lab | First picture, ms | Over the floor (≤ 5×) | Settled, ms | Allowed, ms |")
    print("|---|---|---|---|---|")
    rows = []
    for number, path in enumerate(LESSONS, 1):
        if number in lessons or not lessons:
            with tempfile.TemporaryDirectory() as folder, browser_page() as page:
                rows.append(measure(page, path, folder))
    print("\n| Lesson | Floor, ms | Run All, s | Kernel, MB | After 300 moves | After 600 |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")
