"""Every lab in JupyterLab and Chromium: key presses and drags, against an idle slider."""

import shutil
import tempfile
import time
from contextlib import contextmanager
from statistics import median

import psutil

from rlcore.labs.follower import AHEAD_SECONDS
from tests.browser.driver import Notebook, browser_page, jupyterlab
from tests.support import LESSONS, ROOT, lab_names

# The floor: a slider with the 21 stops of `exploration`, which swaps two ready-made pictures.
FLOOR = """
import ipywidgets, rlcore.labs.notebook
def floor(): pass
pictures = [lab.image.value for lab in rlcore.labs.notebook.open_labs()[-2:]]
slider, image = ipywidgets.IntSlider(2, max=20), ipywidgets.Image(value=pictures[0])
turns = iter(range(1, 10**6))
slider.observe(lambda _: setattr(image, "value", pictures[next(turns) % 2]), "value")
ipywidgets.VBox([slider, image]).add_class("rlcore-lab")
"""
# Timed inside the page: from the event to the loaded picture.
STOPWATCH = """lab => { window.lap = new Promise(resolve => {
    let start;
    const once = {capture: true, once: true};
    for (const name of ['keydown', 'click'])
        lab.addEventListener(name, () => { start ??= performance.now() }, once);
    lab.addEventListener('load', () => resolve(performance.now() - start), once);
    setTimeout(() => resolve(null), 30000);
})}"""
COUNTER = """lab => {
    window.loads = 0;
    lab.counter ??= lab.addEventListener('load', () => window.loads++, true) ?? true;
}"""


@contextmanager
def lesson_open(path, source=ROOT):
    """A lesson after Run All, with the package in `source`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        browser_page() as page,
        jupyterlab(folder, PYTHONPATH=str(source)) as server,
    ):
        shutil.copy(path, folder)
        notebook = Notebook(page, server.url(path.name))
        notebook.server, start = server, time.perf_counter()
        notebook.run_all()
        notebook.run_all_seconds = time.perf_counter() - start
        yield notebook


def press(lab, forwards=True):
    """Milliseconds from one step of the lab's first control to its picture. None if only the words
    change, as they do once policy iteration has converged."""
    words = lab.root.get_by_text("Shown at").all_inner_texts()
    lab.root.evaluate(STOPWATCH)
    if lab.handles.count():
        lab.handles.first.press("ArrowRight" if forwards else "ArrowLeft")
    elif lab.boxes.count():
        lab.boxes.first.press("ArrowUp" if forwards else "ArrowDown")
    else:
        lab.root.locator("button.mod-primary, input[type=checkbox]").first.click()
    lap = lab.page.evaluate("window.lap")
    if lap is None and words == lab.root.get_by_text("Shown at").all_inner_texts():
        raise TimeoutError("the lab did not follow a key press")
    return lap


def room(lab, forwards):
    """How many stops lie that way."""
    if not lab.handles.count():
        return 4
    now, most = (float(lab.handles.first.get_attribute(f"aria-value{n}")) for n in ("now", "max"))
    return round(most - now if forwards else now)


def floor_of(notebook):
    lab, laps = notebook.lab("floor"), []
    for turn in range(6):
        lab.page.wait_for_timeout(250)
        laps.append(press(lab, turn % 2 == 0))
    return median(laps)


def key_presses(notebook, name):
    """Milliseconds: with nothing ready, of the work alone, and after the hand has rested."""
    lab, cold, work = notebook.lab(name), [], []
    forwards = room(lab, True) >= room(lab, False)
    notebook.evaluate("0", f"probe = Probe({name!r})")
    for _ in range(3):
        notebook.evaluate("0", "probe.back_to_the_opening()")
        lab.page.wait_for_timeout(300)
        cold.append(press(lab, forwards))
        work.append(float(notebook.evaluate("spent", "spent = probe.milliseconds_of_work()")))
    # The first press is the touch. A rest is a second, or in a slow lab, twice its wait.
    notebook.evaluate("0", "probe.back_to_the_opening()")
    lab.page.wait_for_timeout(300)
    press(lab, forwards)
    warm = []
    for _ in range(3):
        lab.page.wait_for_timeout(max(1000, 2 * median(cold)))
        forwards ^= room(lab, forwards) == 0
        warm.append(press(lab, forwards))
    notebook.evaluate("0", "probe.back_to_the_opening()")
    return median(cold), median(work), median(lap for lap in warm if lap is not None)


def drag(lab):
    """The pictures that load while the mouse crosses the first slider in two seconds."""
    mouse, track = lab.page.mouse, lab.root.locator(".noUi-base").first.bounding_box()
    handle = lab.handles.first.bounding_box()
    x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
    lab.root.evaluate(COUNTER)
    mouse.move(x, y)
    mouse.down()
    start = time.perf_counter()
    while (share := (time.perf_counter() - start) / 2) < 1:
        mouse.move(x + share * (track["x"] + track["width"] - x), y)
        time.sleep(0.01)
    loads = lab.page.evaluate("window.loads")
    mouse.up()
    return loads


def drags(notebook):
    """The median counts of three rounds: the floor, with nothing ready, and when ready."""
    counts = []
    notebook.evaluate("0", "probe = Probe('exploration')")
    for _ in range(3):
        notebook.evaluate("0", "slider.value = 2; probe.back_to_the_opening()")
        row = [drag(notebook.lab("floor")), drag(lab := notebook.lab("exploration"))]
        notebook.evaluate("0", "probe.back_to_the_opening()")
        lab.page.wait_for_timeout(300)
        press(lab, forwards=False)
        lab.page.wait_for_timeout(1000 * AHEAD_SECONDS)
        press(lab)
        counts.append([*row, drag(lab)])
    return [median(column) for column in zip(*counts, strict=True)]


@contextmanager
def on_one_cpu():
    """The browser, the server and the kernel together."""

    def allow(cpus):
        for process in psutil.Process().children(recursive=True):
            for thread in process.threads():
                psutil.Process(thread.id).cpu_affinity(cpus)

    cpus = psutil.Process().cpu_affinity()
    allow(cpus[:1])
    yield
    allow(cpus)


def missed(met):
    return "" if met else " MISSED"


def main(lessons, only=()):
    print("| Lab | Floor, ms | Ready, ms | Over the floor (≤ 2×) | Nothing ready | Allowed, ms |")
    print("|---|---|---|---|---|---|")
    notes = []
    for path in (LESSONS[number - 1] for number in lessons):
        with lesson_open(path) as notebook:
            notebook.append_and_run(FLOOR)
            notebook.evaluate("0", "from benchmarks.probe import Probe")
            for name in (name for name in lab_names(path) if name in only or not only):
                floor = floor_of(notebook)
                cold, work, warm = key_presses(notebook, name)
                allowed = floor + 1.3 * work
                ready = f"{warm:.0f} | {warm / floor:.2f}×{missed(warm <= 2 * floor)}"
                unready = f"{cold:.0f} | {allowed:.0f}{missed(cold <= allowed)}"
                print(
                    f"| {path.name[:2]} `{name}` | {floor:.0f} | {ready} | {unready} |", flush=True
                )
            if path == LESSONS[0] and (not only or "exploration" in only):
                floor, cold, warm = drags(notebook)
                notes.append(f"| two | {floor} | {cold}{missed(cold >= floor / 4)} | {warm}")
                notes[-1] += f"{missed(warm >= 0.9 * floor)} |"
                if psutil.LINUX:
                    with on_one_cpu():
                        floor, cold, warm = drags(notebook)
                    notes.append(f"| one | {floor} | {cold}{missed(cold > 1)} | {warm} |")
    if notes:
        print("\n| CPUs | Pictures in a drag: floor | Nothing ready (≥ 25%) | Ready (≥ 90%) |")
        print("|---|---|---|---|", *notes, sep="\n")
    print()
