"""The labs in JupyterLab and Chromium. Times are taken inside the page."""

import shutil
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from tests.browser.driver import Notebook, browser_page, jupyterlab, write_notebook
from tests.support import LESSONS, ROOT, lab_names

LONGEST = 60  # seconds that a lab gets to prepare its first slider
# The floor: a slider with 60 stops, as our longest have, which swaps two ready-made pictures.
FLOOR = """
import ipywidgets, rlcore.labs.notebook
from benchmarks import probe
def floor(): pass
pictures = [lab.image.value for lab in rlcore.labs.notebook.open_labs()[-2:]]
slider, image = ipywidgets.IntSlider(2, max=59), ipywidgets.Image(value=pictures[0])
turns = iter(range(1, 10**6))
slider.observe(lambda _: setattr(image, "value", pictures[next(turns) % 2]), "value")
ipywidgets.VBox([slider, image]).add_class("rlcore-lab")
"""
PLAYING = """
from benchmarks import probe
from rlcore import plots
from rlcore.bandits import UCB, GaussianBandit, trace
from rlcore.labs import Slider, lab

@lab(t=Slider(1, 250, play=True))
def playing(t=1):
    return plots.bounds(trace(GaussianBandit(), UCB(), steps=t))
"""
# From a key or a click to the loaded picture. It gives null if the picture stays the same.
STOPWATCH = """(lab, patience) => { window.lap = new Promise(resolve => {
    let start;
    const once = {capture: true, once: true};
    for (const name of ['keydown', 'click'])
        lab.addEventListener(name, () => { start ??= performance.now() }, once);
    lab.addEventListener('load', () => resolve(performance.now() - start), once);
    setTimeout(() => resolve(null), patience);
})}"""
COUNTER = "lab => { window.loads = 0; lab.querySelector('img').onload = () => window.loads++ }"
# A real mouse gives one event for each frame of the screen. Playwright's is too slow for that, and
# would jump over some stops of a long slider.
SWEEP = """async ([x, width, clientY]) => {
    for (let start = performance.now(), share = 0; share < 1; ) {
        await new Promise(requestAnimationFrame);
        share = Math.min(1, (performance.now() - start) / 2000);
        const place = {clientX: x + share * width, clientY, buttons: 1};
        document.documentElement.dispatchEvent(new MouseEvent('mousemove', place));
    }
}"""
SMALL_CELL = """async () => {
    const {kernel} = window.jupyterapp.shell.currentWidget.sessionContext.session;
    const start = performance.now();
    await kernel.requestExecute({code: '1 + 1', store_history: false}).done;
    return performance.now() - start;
}"""


@contextmanager
def after_run_all(path, source=ROOT, setup="", **environment):
    """A notebook after Run All, with the package in the folder `source`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        browser_page() as page,
        jupyterlab(folder, PYTHONPATH=str(source), **environment) as server,
    ):
        shutil.copy(path, folder)
        opened = time.perf_counter()
        notebook = Notebook(page, server.url(path.name))
        start = time.perf_counter()
        notebook.run_all()
        notebook.opening_seconds = start - opened
        notebook.run_all_seconds = time.perf_counter() - start
        notebook.evaluate("0", after=setup)
        yield notebook


def lessons_of(options):
    """Each chosen lesson's path, with the names of its chosen labs."""
    for number in options.lessons:
        path = options.source / "notebooks" / LESSONS[number - 1].name
        if names := [name for name in lab_names(path) if name in options.only or not options.only]:
            yield path, list(dict.fromkeys(names))


def timed(lab, action, patience=2000):
    lab.root.evaluate(STOPWATCH, patience)
    action()
    return lab.page.evaluate("window.lap")


def typical(lab, actions):
    """The median time. Each action waits until the worker has gone back to preparing."""
    laps = []
    for action in actions:
        lab.page.wait_for_timeout(500)
        laps += filter(None, [timed(lab, action)])
    return median(laps) if laps else None


def steps_of(lab):
    """A function that moves the lab's first control by a step, and how many new steps there are."""
    if lab.handles.count():
        handle = lab.handles.first
        now, most = (round(float(handle.get_attribute(f"aria-value{n}"))) for n in ("now", "max"))
        key, room = ("ArrowRight", most - now) if most - now >= now else ("ArrowLeft", now)
        return lambda: handle.press(key), room
    if lab.boxes.count():
        return lambda: lab.boxes.first.press("ArrowUp"), 4
    if (buttons := lab.root.locator("button.mod-primary")).count():
        return buttons.first.click, 4
    return lab.root.locator("input[type=checkbox]").first.click, 1


def drag(lab):
    """The pictures that load while the mouse crosses the first slider in two seconds."""
    mouse, track = lab.page.mouse, lab.root.locator(".noUi-base").first.bounding_box()
    handle = lab.handles.first.bounding_box()
    y = handle["y"] + handle["height"] / 2
    mouse.move(handle["x"] + handle["width"] / 2, y)
    mouse.down()
    mouse.move(track["x"], y)
    lab.page.wait_for_timeout(250)
    lab.root.evaluate(COUNTER)
    lab.page.evaluate(SWEEP, [track["x"], track["width"], y])
    mouse.move(track["x"] + track["width"], y)
    lab.page.wait_for_timeout(150)
    mouse.up()
    return lab.page.evaluate("window.loads")


@contextmanager
def on_one_cpu():
    """The browser, the server and the kernel together. This needs Linux."""

    def allow(cpus):
        for process in psutil.Process().children(recursive=True):
            for thread in process.threads():
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(thread.id).cpu_affinity(cpus)

    cpus = psutil.Process().cpu_affinity()
    allow(cpus[:1])
    yield
    allow(cpus)


def seconds_until_ready(notebook, call):
    """Silent requests are not cells, so they leave the worker alone."""
    start = time.perf_counter()
    while time.perf_counter() - start < LONGEST:
        if float(notebook.evaluate(f"probe.share_ready({call})", silent=True)) == 1:
            break
        time.sleep(0.25)
    return time.perf_counter() - start


def floor_of(notebook):
    lab, laps = notebook.lab("floor"), []
    lab.page.wait_for_timeout(500)
    notebook.evaluate("0", after="probe.WORKER.attention.lab = None")  # The worker rests.
    for key in ["ArrowRight", "ArrowLeft"] * 4:
        lab.page.wait_for_timeout(200)
        laps.append(timed(lab, partial(lab.handles.first.press, key)))
    return median(laps), drag(lab) / 59


def measure(notebook, name):
    """A lab is timed from the end of a cell, when nothing is ready. The worker is still busy with
    other controls when the reader starts, as it would be in a lesson."""
    lab, row = notebook.lab(name), {}
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(800)
    row["cell"] = lab.page.evaluate(SMALL_CELL)
    row["ready"] = seconds_until_ready(notebook, repr(name))
    step, room = steps_of(lab)
    row["click"] = typical(lab, [step] * min(3, room))
    if lab.handles.count():
        changes = int(notebook.evaluate(f"probe.changes({name!r})", silent=True))
        lab.page.wait_for_timeout(600)
        row["drag"] = min(1, drag(lab) / changes)
        with on_one_cpu():
            row["one"] = min(1, drag(lab) / changes)
    if (presets := lab.root.locator("button.mod-info")).count():
        seconds_until_ready(notebook, f"{name!r}, presets=True")
        row["preset"] = typical(lab, [button.click for button in presets.all()])
    return row


def missed(met):
    return "" if met else " MISSED"


def cell(value, form, met=lambda value: True):
    return "" if value is None else f"{value:{form}}{missed(met(value))}"


def prepared(options):
    """A lab follows after 20 s if its first slider is ready by then, and the drag shows 85%."""
    print(
        "| Lab | First slider ready, s | Drag (≥ 85%) | Drag on one CPU | Click, × floor (≤ 2) "
        "| Preset, × floor (≤ 2) | Small cell, ms (≤ 300) |\n|---|---|---|---|---|---|---|"
    )
    rows, notes = [], []
    for path, names in lessons_of(options):
        with after_run_all(path, setup=options.setup) as notebook:
            notebook.append_and_run(FLOOR)
            floor, floor_drag = floor_of(notebook)
            notes.append(
                f"{path.stem}: Run All {notebook.run_all_seconds:.1f} s; the floor takes "
                f"{floor:.0f} ms, and shows {floor_drag:.0%} of a drag over 60 stops."
            )
            for name in names:
                with on_one_cpu() if options.one_cpu else nullcontext():
                    rows.append(row := measure(notebook, name))
                ratios = [row.get(key) and row[key] / floor for key in ("click", "preset")]
                cells = [
                    cell(row["ready"], ".1f"),
                    *(cell(row.get(key), ".0%", lambda x: x >= 0.85) for key in ("drag", "one")),
                    *(cell(ratio, ".2f", lambda x: x <= 2) for ratio in ratios),
                    cell(row["cell"], ".0f", lambda x: x <= 300),
                ]
                print(f"| {path.name[:2]} `{name}` | {' | '.join(cells)} |", flush=True)
    sliders = [row for row in rows if "drag" in row]
    for seconds, key, words in [(20, "drag", ""), (60, "drag", ""), (60, "one", " on one CPU")]:
        count = sum(row["ready"] < seconds and row[key] >= 0.85 for row in sliders)
        notes.append(f"After {seconds} s{words}, {count} of {len(sliders)} labs follow the drag.")
    print("", *notes, "", sep="\n")


def unprepared(options):
    """Moves with nothing ready. The first after a cell also runs the fixed rivals again. This uses
    only the page, so it can time any checkout."""
    print("| Lab | First move, ms | Later moves, ms |\n|---|---|---|")
    notes = []
    for path, names in lessons_of(options):
        with after_run_all(
            path, options.source, options.setup, RLCORE_LABS="on-demand"
        ) as notebook:
            notes.append(f"{path.stem}: Run All {notebook.run_all_seconds:.1f} s.")
            for name in names:
                lab = notebook.lab(name)
                step, room = steps_of(lab)
                first, *later = (timed(lab, step, 8000) for _ in range(min(3, room)))
                later = median(laps) if (laps := list(filter(None, later))) else None
                cells = cell(first, ".0f"), cell(later, ".0f")
                print(f"| {path.name[:2]} `{name}` | {' | '.join(cells)} |", flush=True)
    print("", *notes, "", sep="\n")


def play(options):
    with tempfile.TemporaryDirectory() as folder:
        write_notebook(path := Path(folder, "playing.ipynb"), PLAYING)
        with after_run_all(path, setup=options.setup) as notebook:
            lab = notebook.lab("playing")
            seconds_until_ready(notebook, "'playing'")
            lab.press("play")
            lab.root.evaluate(COUNTER)
            lab.page.wait_for_timeout(5000)
            rate = lab.page.evaluate("window.loads") / 5
    print(f"Play, in pictures a second (≥ 10): {cell(rate, '.1f', lambda x: x >= 10)}\n")
