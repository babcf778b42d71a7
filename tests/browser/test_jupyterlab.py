import sys
from contextlib import contextmanager

import pandas as pd
import pytest

from rlcore.bandits import EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from tests.browser.driver import Notebook, assert_private, jupyterlab, nudge, until, write_notebook
from tests.support import LESSONS, lab_names


def test_the_picture_follows_a_dragged_slider(page, tmp_path):
    command = (sys.executable, "-m", "rlcore", "lab", str(tmp_path), "--")
    with jupyterlab(tmp_path, launcher=command) as server:
        assert_private(server, f"{server.base}api/contents")
        notebook = Notebook(page, server.url("01_bandits.ipynb"))
        notebook.run_all()
        lab = notebook.lab("exploration")
        pixels, headline = lab.look()

        lab.changed_by(lambda: lab.drag(0, 0.6))  # The mouse is still down.
        page.mouse.up()
        until(lambda: lab.boxes.first.input_value() == "0.6", "the slider's number")
        lab.says(str(simulate(GaussianBandit(), EpsilonGreedy(0.6)).mean_reward))
        assert lab.look()[0] != pixels
        assert lab.root.locator("table tr").count() == 4
        lab.root.get_by_text("Shown at").wait_for(state="detached")

        notebook.command("notebook:run-cell")
        assert notebook.lab("exploration").words() == headline
        assert page.locator(".jp-Cell.jp-mod-active .rlcore-lab").count() == 1


@pytest.mark.parametrize(
    ("path", "name"),
    list(
        zip(
            LESSONS,
            ["confidence", "boltzmann", "clues", "averaging", "value_surfaces", "cliff"],
            strict=True,
        )
    ),
    ids=lambda x: getattr(x, "stem", x),
)
def test_each_lesson_on_a_shared_server(path, name, page, lessons):
    """As on Binder or JupyterHub: under a URL prefix, with one CPU."""
    with jupyterlab(lessons, prefix="/user/student/") as server:
        if hasattr(server, "cpu_affinity"):
            server.cpu_affinity(server.cpu_affinity()[:1])
        notebook = Notebook(page, server.url(path.name))
        notebook.run_all()
        nudge(notebook.lab(name))
        for each in lab_names(path):
            lab = notebook.lab(each)
            assert lab.root.bounding_box()["height"] < 595, f"{each} does not fit on the screen"
            assert lab.root.locator("img").get_attribute("title")


def test_labs_recover(page, lessons):
    with jupyterlab(lessons) as server:
        notebook = Notebook(page, server.url("05_blackjack.ipynb"))
        notebook.run_all()

        notebook.append(
            "print(6 * 7, 'begun', flush=True); mc.predict(game, policy, episodes=10**9)"
        )
        page.keyboard.press("Control+Enter")
        page.get_by_text("42 begun").wait_for()
        notebook.command("notebook:interrupt-kernel")
        page.get_by_text("KeyboardInterrupt").first.wait_for()
        notebook.command("notebook:delete-cell")
        nudge(notebook.lab("value_surfaces"))

        lab = notebook.lab("value_surfaces")
        notice = "lab => getComputedStyle(lab, '::before').content"
        assert lab.root.evaluate(notice) == "none"
        page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        notebook.wait_for_kernel()
        assert "lost its kernel. For the controls, choose Run ▸ Run All" in lab.root.evaluate(
            notice
        )
        notebook.run_all()
        nudge(notebook.lab("value_surfaces"))

        # Saved and reopened, it shows pictures; and the cell brings the controls back.
        notebook.command("docmanager:save")
        saved = (lessons / "05_blackjack.ipynb").read_text(encoding="utf-8")
        assert '"version":' in saved  # JupyterLab has written it.
        assert "vnd.jupyter.widget" not in saved
        notebook = Notebook(page, server.url("05_blackjack.ipynb"))
        notebook.select("value_surfaces")
        page.locator(".jp-Cell.jp-mod-active .jp-RenderedImage img").wait_for()
        assert "model not found" not in page.content()
        notebook.command("notebook:run-cell")
        nudge(notebook.lab("value_surfaces"))


def test_a_students_second_day(page, lessons):
    """Progress bars on, Run All, save; then a new server and kernel, and do what the page says."""
    name = "01_bandits.ipynb"
    with jupyterlab(lessons, RLCORE_NO_PROGRESS="") as server:
        notebook = Notebook(page, server.url(name))
        notebook.run_all()
        # However quick the machine is, this one lasts until its bar has been seen.
        notebook.append("simulate(testbed, UCB(), steps=10_000_000)")
        page.keyboard.press("Control+Enter")
        page.get_by_text("step/s").wait_for()
        notebook.command("notebook:interrupt-kernel")
        page.get_by_text("KeyboardInterrupt").first.wait_for()
        assert page.get_by_text("step/s").count() == 0
        cell = "window.jupyterapp.shell.currentWidget.content.widgets.at(-1)"
        page.evaluate(f"{cell}.model.sharedModel.setSource('')")  # Its output stays.
        notebook.command("docmanager:save")
    saved = (lessons / name).read_text(encoding="utf-8")
    assert "KeyboardInterrupt" in saved
    assert not any(trace in saved for trace in ("vnd.jupyter.widget", "step/s"))

    with jupyterlab(lessons, RLCORE_NO_PROGRESS="") as server:
        notebook = Notebook(page, server.url(name))
        for each in lab_names(lessons / name):
            notebook.select(each)
            page.locator(".jp-Cell.jp-mod-active .jp-RenderedImage img").wait_for()
            assert "model not found" not in page.content()
        assert saved.count("For the controls, choose Run ▸ Run All Cells.") > 0
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        notebook.select("commit")
        page.locator(".jp-Cell.jp-mod-active .rlcore-lab").wait_for(timeout=240_000)
        notebook.wait_for_kernel()
        nudge(notebook.lab("exploration"))


OWN_LABS = """
from rlcore import plots
from rlcore.bandits import *
from rlcore.labs import *

class Mine(SimpleAgent):
    def __init__(self, c):
        self.c = c
    def start(self, k, rng):
        if self.c == 1:
            print("starting")
            display("on show")
    def choose(self):
        while self.c > 3:
            pass
        return self.c
    def update(self, action, reward):
        pass

@race(GaussianBandit(), steps=20, c=(0, 4))
def own(c=2):
    return {"=1+1": Mine(c)}
"""
OTHER_LAB = """
@lab(alpha=Slider(0.002, 1.0, log=True), row=Row(12, 21, "ab"))
def other(alpha=0.1, row=(17, 17)):
    return plots.Picture(lambda ax: ax.plot(row, [0, alpha]), "A line.", [f"{alpha} and {row}"])
"""


@contextmanager
def own_labs(page, folder, **environment):
    write_notebook(folder / "own.ipynb", OWN_LABS, OTHER_LAB)
    with jupyterlab(folder, **environment) as server:
        notebook = Notebook(page, server.url("own.ipynb"))
        notebook.run_all()
        yield notebook


def test_an_endless_loop_costs_one_lab(page, tmp_path):
    with own_labs(page, tmp_path) as notebook:
        lab = notebook.lab("own")
        nudge(lab, "ArrowRight")
        lab.handles.first.press("ArrowRight")
        lab.says("an endless loop?")
        lab.says("Shown at: c exploration = 3.")
        lab.press("stop")
        lab.says("Stopped: you pressed stop. (line 1")
        lab.handles.first.press("ArrowLeft")
        lab.root.locator("img").wait_for()
        lab.handles.first.press("ArrowRight")
        lab.says("Running")
        nudge(notebook.lab("other"))
        assert notebook.evaluate("6 * 7") == "42"


@pytest.mark.parametrize("way", ["interrupt", "by itself"])
def test_an_endless_loop_at_the_opening_value(way, page, tmp_path):
    looping = OWN_LABS.replace("def own(c=2)", "def own(c=4)")
    if way == "by itself":
        filling = "self.heap = [getattr(self, 'heap', 0), 'x' * 99_999 * self.c]"
        looping = looping.replace("> 3:\n            pass", f"> 3:\n            {filling}")
    write_notebook(tmp_path / "own.ipynb", looping, OTHER_LAB)
    with jupyterlab(tmp_path, RLCORE_NO_PROGRESS="") as server:
        notebook = Notebook(page, server.url("own.ipynb"))
        notebook.start_all()
        if way == "interrupt":
            page.get_by_text("an endless loop? To stop it, interrupt the kernel").wait_for()
            notebook.command("notebook:interrupt-kernel")
            traceback = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
            until(traceback.inner_text, "a traceback")  # JupyterLab adds the text a moment later.
            assert traceback.inner_text().strip() == "KeyboardInterrupt: the lab was stopped."
        else:
            page.get_by_text("0.1 and (17, 17)").wait_for()  # The next cell has run.
        lab = notebook.lab("own")
        reasons = {"interrupt": "it was interr", "by itself": "it took over"}
        lab.says(f"Stopped: {reasons[way]}")
        assert ", in choose: " in lab.words()
        lab.handles.first.press("ArrowLeft")
        lab.root.locator("img").wait_for()
        lab.root.get_by_text("Stopped").wait_for(state="detached")
        assert page.get_by_text("To stop it").count() == 0


def test_pin_and_then_save(page, tmp_path):
    with own_labs(page, tmp_path) as notebook:
        lab = notebook.lab("own")
        lab.changed_by(lambda: lab.press("pin"))
        nudge(lab, "ArrowRight")
        lab.press("save")
        lab.says("Saved own-1.png and own-1.csv")
    saved = pd.read_csv(tmp_path / "own-1.csv").groupby("picture", sort=False)["reward"].mean()
    assert list(saved.index) == ["present", "pinned: c exploration = 2"]
    for mean, arm in zip(saved, (3, 2), strict=True):
        result = simulate(GaussianBandit(), Always(arm), steps=20, runs=100)
        assert mean == pytest.approx(result.mean_reward.mean)


class Always(SimpleAgent):
    start = update = lambda *_: None

    def __init__(self, arm):
        self.arm = arm

    def choose(self):
        return self.arm


NOTING = """
from rlcore import plots
from rlcore.labs import *

def noted(name, *values):
    with open("calls.txt", "a") as file:
        print(name, *values, file=file)
    return plots.Picture(lambda ax: ax.plot(values), "A line.", f"{name} at {values}", height=2)
"""
NOTED_LAB = (
    """
@lab(x=Slider(0, 5, play=True), y=(0, 2))
def NAME(x=0, y=0):
    return noted("NAME", x, y)
"""
    + "#\n" * 60
)


@contextmanager
def noting_labs(page, folder, **environment):
    labs = [NOTED_LAB.replace("NAME", name) for name in "abcd"]
    write_notebook(folder / "noting.ipynb", NOTING, *labs)
    with jupyterlab(folder, **environment) as server:
        notebook = Notebook(page, server.url("noting.ipynb"))
        notebook.run_all()
        yield notebook


def test_the_lab_on_screen_is_prepared_untouched_and_then_the_next(page, tmp_path):
    log = tmp_path / "calls.txt"

    def calls_after_a_cell():
        notebook.evaluate("0", after="open('calls.txt', 'w').close()")
        until(lambda: len(log.read_text().splitlines()) >= 16, "two labs to be prepared")
        return log.read_text().splitlines()

    def stops(name, first, second):
        along = {"x": [f"{name} {x} 0" for x in range(6)], "y": [f"{name} 0 {y}" for y in range(3)]}
        return along[first] + along[second][1:]

    with noting_labs(page, tmp_path) as notebook:
        lab = notebook.lab("b")
        lab.has_reported('"place":"visible"')
        assert calls_after_a_cell() == stops("b", "x", "y") + stops("c", "x", "y")
        lab.handles.nth(1).hover()
        lab.has_reported('"control":1')
        assert calls_after_a_cell() == stops("b", "y", "x") + stops("c", "x", "y")


@pytest.mark.parametrize("mode", ["ahead", "plain"])
def test_play(mode, page, tmp_path):
    record = """lab => {
        window.seen = [];
        const words = lab.querySelector('img + *');
        const observer = new MutationObserver(() => seen.push(words.innerText.trim()));
        observer.observe(words, {childList: true, subtree: true});
    }"""
    with noting_labs(page, tmp_path, RLCORE_LABS=mode) as notebook:
        lab = notebook.lab("b")
        play, pause = (lab.root.get_by_role("button", name=name) for name in ("play", "pause"))
        lab.root.evaluate(record)
        play.press("Enter")
        lab.says("b at (5, 0)")
        play.wait_for()
        assert list(dict.fromkeys(page.evaluate("seen"))) == [f"b at ({x}, 0)" for x in range(1, 6)]

        # From here on the page's clock is slow, so the lab cannot reach its end by itself.
        page.evaluate(
            "() => { const wait = setTimeout;"
            " setTimeout = (call, ms) => wait(call, ms > 700 && ms <= 800 ? 1e8 : ms) }"
        )
        play.click()
        lab.says("b at (0, 0)")
        pause.press("Space")
        play.click()
        lab.says("b at (1, 0)")
        pause.wait_for()
        notebook.lab("d")
        label = "b.controls['x'].play_button.description"
        until(lambda: notebook.evaluate(label) == "'play'", "the lab to pause")
        assert notebook.evaluate("b.settings") == "{'x': 1, 'y': 0}"


@pytest.mark.parametrize("mode", ["ahead", "plain"])
def test_typing_printing_and_saving(mode, page, tmp_path):
    with own_labs(page, tmp_path, RLCORE_LABS=mode) as notebook:
        lab = notebook.lab("other")
        lab.type(0, "0.013")
        lab.type(2, "15.5")
        lab.says("0.013 and (17, 16)")
        lab.has_numbers("0.013", "17", "16")
        lab.type(0, "soon")
        lab.says("is 0.013, not “soon”")
        lab.type(2, "16.2")
        lab.says("Each box takes a whole number")
        lab.has_numbers("0.013", "17", "16")
        lab.press("reset")
        lab.says("0.1 and (17, 17)")
        lab.has_numbers("0.1", "17", "17")

        notebook.evaluate("0", after="import os; os.mkdir('elsewhere'); os.chdir('elsewhere')")
        lab = notebook.lab("own")
        lab.handles.first.press("ArrowLeft")
        lab.says("lines printed: 200")
        assert "starting\n'on show'" in lab.root.inner_text()
        assert page.locator(".jp-OutputArea-output").count() == 4
        lab.press("save")
        lab.says(f"Saved own-1.png and own-1.csv in {tmp_path}")
        assert "'=1+1" in (tmp_path / "own-1.csv").read_text(encoding="utf-8")
