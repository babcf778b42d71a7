"""A lab in Notebook 7, in Firefox, with no widgets, and to a screen reader."""

import json
import sys

import pytest

from rlcore.bandits import EpsilonGreedy, GaussianBandit, simulate
from tests.browser.driver import Notebook, jupyterlab, notebook_7, nudge, write_notebook
from tests.browser.firefox import FIREFOX, firefox_page

RACE = """
from rlcore.bandits import *
from rlcore.labs import *

@race(GaussianBandit(), epsilon=(0.0, 0.5))
def agents(epsilon=0.1):
    return [EpsilonGreedy(epsilon)]
"""
EVERY_CONTROL = """
from rlcore import plots
from rlcore.labs import *

@lab(
    alpha=Slider(0.002, 1.0, log=True, play=True), arms=[2, 10], row=Row(12, 21, "ab"),
    kind=["x", "y"], shown=True, moves=Buttons(["hit", "stick"]),
    presets={"small": {"alpha": 0.01}},
)
def every(alpha=0.1, arms=2, row=(17, 17), kind="x", shown=True, moves=(), seed=0):
    assert kind == "x", "no picture of y"
    return plots.Picture(lambda ax: ax.plot([0, alpha]), f"A line up to {alpha}.", [alpha])
"""


def test_notebook_7_leaves_the_arrow_keys_to_a_slider(page, tmp_path):
    pytest.importorskip("notebook", reason="Notebook is not installed")
    write_notebook(tmp_path / "race.ipynb", RACE)
    with notebook_7(tmp_path, sys.executable) as server:
        notebook = Notebook(page, server.url("race.ipynb"))
        assert page.evaluate("window.jupyterapp.name") == "Jupyter Notebook"
        notebook.run_all()
        lab = notebook.lab("agents")
        for key, epsilon in [("Right", 0.12), ("Up", 0.14), ("Left", 0.12), ("Down", 0.1)]:
            nudge(lab, f"Arrow{key}")
            lab.says(f"ε = {epsilon}")
            lab.has_numbers(str(epsilon))
        page.keyboard.press("Control+Enter")  # Its other shortcuts still work.
        page.locator(".jp-InputPrompt", has_text="[2]").wait_for()


@pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH; RLCORE_FIREFOX may name one")
def test_firefox(tmp_path):
    look = """() => {
        const lab = document.querySelector('.rlcore-lab'), image = lab?.querySelector('img');
        const handle = lab?.querySelector('.noUi-handle');
        if (!image?.naturalWidth || !handle?.ariaLabel) return null;
        lab.scrollIntoView();
        const canvas = document.createElement('canvas'), box = handle.getBoundingClientRect();
        canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
        const at = [box.x + box.width / 2, box.y + box.height / 2];
        return {pixels: canvas.toDataURL(), at};
    }"""
    write_notebook(tmp_path / "race.ipynb", RACE)
    with jupyterlab(tmp_path) as server, firefox_page(tmp_path / "profile") as page:
        notebook = Notebook(page, server.url("race.ipynb"))
        notebook.run_all()
        before = page.wait_for_function(look)
        x, y = before["at"]
        page.drag((x, y), (1200, y))
        says = "text => document.querySelector('.rlcore-lab').innerText.includes(text)"
        page.wait_for_function(
            says, str(simulate(GaussianBandit(), EpsilonGreedy(0.5)).mean_reward)
        )
        after = page.wait_for_function(look)
    assert after["pixels"] != before["pixels"]


def test_with_no_widget_manager_the_picture_shows(page, tmp_path):
    write_notebook(tmp_path / "race.ipynb", RACE)
    (tmp_path / "labconfig").mkdir()
    settings = {"disabledExtensions": {"@jupyter-widgets/jupyterlab-manager": True}}
    (tmp_path / "labconfig" / "page_config.json").write_text(json.dumps(settings))
    with jupyterlab(tmp_path, JUPYTER_CONFIG_PATH=str(tmp_path)) as server:
        Notebook(page, server.url("race.ipynb")).run_all()
        picture = page.locator(".jp-OutputArea-output img")
        assert picture.evaluate("async img => (await img.decode(), img.naturalWidth)") > 900
        assert picture.is_visible()
        assert page.locator(".jp-OutputArea-output table").is_visible()
        assert page.locator(".jp-OutputArea-output", has_text="Shown at: ε").count() == 1
        assert page.locator(".jupyter-widgets").count() == 0


def test_a_lab_is_accessible(page, tmp_path):
    axe = pytest.importorskip(
        "axe_playwright_python.sync_playwright", reason="axe is missing"
    ).Axe()

    def assert_no_violations():
        found = axe.run(page, ".rlcore-lab")
        assert found.violations_count == 0, found.generate_report()

    write_notebook(tmp_path / "every.ipynb", EVERY_CONTROL)
    with jupyterlab(tmp_path) as server:
        notebook = Notebook(page, server.url("every.ipynb"))
        notebook.run_all()
        lab = notebook.lab("every")
        assert_no_violations()
        nudge(lab)
        assert lab.root.get_by_role("img", name="A line up to 0.07.").count() == 1
        assert lab.root.get_by_role("textbox", name="α step size").input_value() == "0.07"
        slider = lab.root.get_by_role("slider", name="α step size")
        assert slider.get_attribute("aria-valuetext") == "0.07"

        lab.root.get_by_role("combobox", name="kind").select_option("y")
        lab.says("no picture of y")
        assert_no_violations()
        notebook.command("apputils:change-theme", theme="JupyterLab Dark")
        page.wait_for_selector("body[data-jp-theme-light=false]", state="attached")
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        assert_no_violations()
