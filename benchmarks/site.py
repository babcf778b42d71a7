"""The exported site: its build, its size, and its labs in Chromium, from a server on loopback."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.labs import after_run_all, cell, lessons_of
from tests.browser.driver import browser_page
from tests.browser.site import WORK_ALL, hosted

LOADED = """() => performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0)"""
# At each repaint, it notes the slider's stop if the picture for that stop is there.
WATCH = """lab => {
    const slider = lab.querySelector('[type=range]');
    window.stops = new Set();
    const look = () => {
        if (lab.querySelector('img').complete) window.stops.add(slider.value);
        window.watching = requestAnimationFrame(look);
    };
    cancelAnimationFrame(window.watching);
    look();
}"""


def seconds_to_first_slider(page, url):
    """From a page that is not open to the picture of the first slider's next stop."""
    start = time.perf_counter()
    page.goto(url, wait_until="domcontentloaded")
    lab = page.locator(".lab:has([type=range])").first
    lab.get_by_role("slider").first.press("ArrowRight")
    lab.locator("img").evaluate("image => image.decode()")
    return time.perf_counter() - start


def first_drag(lab):
    """The share of the stops that show their picture, after the lab's first second on screen."""
    lab.evaluate("lab => lab.scrollIntoView({block: 'center'})")
    lab.page.wait_for_timeout(1000)
    slider, mouse = lab.get_by_role("slider").first, lab.page.mouse
    box = slider.bounding_box()
    y = box["y"] + box["height"] / 2
    lab.evaluate(WATCH)
    mouse.move(box["x"] + 1, y)
    mouse.down()
    start = time.perf_counter()
    while (share := (time.perf_counter() - start) / 2) < 1:
        mouse.move(box["x"] + share * box["width"], y)
    mouse.up()
    return lab.page.evaluate("window.stops.size") / (int(slider.get_attribute("max")) + 1)


def measure(folder, options):
    size = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    print(f"The site has {cell(size, '.0f', lambda x: x <= 100)} MB (≤ 100).\n")
    print(
        "| Lesson | First slider, s | Over JupyterLab (≤ 0.1) | Before a scroll, MB (≤ 1.5) "
        "| Worst first drag (≥ 95%) | Faults |\n|---|---|---|---|---|---|"
    )
    for path, _ in lessons_of(options):
        with after_run_all(path) as notebook:
            in_jupyterlab = notebook.opening_seconds + notebook.run_all_seconds
        with hosted(folder) as address, browser_page() as page:
            url, browser = f"{address}{path.stem}.html", page.context.browser
            seconds = seconds_to_first_slider(page, url)
            page = browser.new_page(viewport=page.viewport_size)  # This one has an empty cache.
            page.goto(url, wait_until="networkidle")
            loaded = page.evaluate(LOADED) / 1e6
            drags = list(map(first_drag, page.locator(".lab:has([type=range])").all()))
            cells = [
                cell(seconds, ".2f"),
                cell(seconds / in_jupyterlab, ".3f", lambda x: x <= 0.1),
                cell(loaded, ".2f", lambda x: x <= 1.5),
                cell(min(drags), ".0%", lambda x: x >= 0.95),
                "; ".join(page.evaluate(WORK_ALL)) or "none",
            ]
        print(f"| {path.name[:2]} | {' | '.join(cells)} |", flush=True)
    print()


def main(options):
    if options.site:
        measure(options.site, options)
        return
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        export = ["rlcore", "export", "site", *map(str, options.lessons), "--to", folder]
        subprocess.run([sys.executable, "-m", *export], check=True, stdout=subprocess.DEVNULL)
        minutes = (time.perf_counter() - start) / 60
        print(f"The build takes {cell(minutes, '.1f', lambda x: x <= 30)} minutes (≤ 30).")
        measure(Path(folder), options)
