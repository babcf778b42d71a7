import sys
from contextlib import contextmanager

import pytest

from rlcore.bandits import EpsilonGreedy, GaussianBandit, simulate
from tests.browser.driver import Notebook, assert_private, jupyterlab, nudge, write_notebook
from tests.support import LESSONS, lab_names


def test_the_picture_follows_a_dragged_slider(page, tmp_path):
    command = (sys.executable, "-m", "rlcore", "lab", str(tmp_path), "--")
    with jupyterlab(tmp_path, launcher=command) as server:
        assert_private(server, f"{server.base}api/contents")
        notebook = Notebook(page, server.url("01_bandits.ipynb"))
        notebook.run_all()
        lab = notebook.lab("exploration")
        pixels, headline = lab.look()

        new_pixels, new_headline = lab.changed_by(
            lambda: lab.drag(0, 0.6)
        )  # The mouse is still down.
        page.mouse.up()
        assert new_pixels != pixels
        assert new_headline != headline
        epsilon = float(lab.boxes.first.input_value())
        assert 0.5 < epsilon < 0.7
        lab.says(f"Shown at: ε exploration = {epsilon},")
        assert str(simulate(GaussianBandit(), EpsilonGreedy(epsilon)).mean_reward) in new_headline

        notebook.command("notebook:run-cell")
        assert notebook.lab("exploration").look()[1] == headline
        assert page.locator(".jp-Cell.jp-mod-active .jp-OutputArea-output").count() == 1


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

        notebook.append("mc.predict(game, policy, episodes=10**9)")
        page.keyboard.press("Control+Enter")
        page.wait_for_timeout(2000)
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
        lab.handles.first.press("ArrowRight")  # It works ahead into the loop, and says nothing.
        lab.says("Shown at: c confidence = 3")
        page.wait_for_timeout(4000)
        assert "endless" not in lab.root.inner_text()
        lab.handles.first.press("ArrowRight")
        lab.says("an endless loop?")
        lab.press("stop")
        lab.says("Stopped (in choose, at: ")
        lab.handles.first.press("ArrowLeft")
        lab.says("Shown at: c confidence = 3")
        lab.handles.first.press("ArrowRight")
        lab.says("running")
        nudge(notebook.lab("other"))
        assert notebook.evaluate("6 * 7") == "42"


@pytest.mark.parametrize("mode", ["ahead", "plain"])
def test_typing_printing_and_saving(mode, page, tmp_path):
    with own_labs(page, tmp_path, RLCORE_LABS=mode) as notebook:
        lab = notebook.lab("other")
        lab.type(0, "0.013")
        lab.type(2, "15.5")
        lab.says("0.013 and (17, 16)")
        assert [box.input_value() for box in lab.boxes.all()] == ["0.013", "17", "16"]
        lab.type(0, "soon")
        lab.type(2, "16.2")
        lab.wait_until_settled()
        assert [box.input_value() for box in lab.boxes.all()] == ["0.013", "17", "16"]
        lab.press("reset")
        lab.says("0.1 and (17, 17)")
        assert [box.input_value() for box in lab.boxes.all()] == ["0.1", "17", "17"]

        notebook.evaluate("0", after="import os; os.mkdir('elsewhere'); os.chdir('elsewhere')")
        lab = notebook.lab("own")
        lab.handles.first.press("ArrowLeft")
        lab.says("lines printed: 200")
        assert "starting\n'on show'" in lab.root.inner_text()
        assert page.locator(".jp-OutputArea-output").count() == 2
        lab.press("save")
        lab.says(f"Saved own-1.png and own-1.csv in {tmp_path}")
        assert "'=1+1" in (tmp_path / "own-1.csv").read_text(encoding="utf-8")
