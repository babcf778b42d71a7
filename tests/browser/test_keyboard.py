"""A control keeps the keys that it uses, and Jupyter gets its shortcuts from every control."""

import sys
from contextlib import contextmanager

import pytest

from tests.browser.driver import Notebook, jupyterlab, notebook_7, until, write_notebook

SOURCE = """
from rlcore import plots
from rlcore.labs import *

@lab(
    x=(0, 9), row=Row(12, 21, "ab"), kind=["tiles", "Fourier", "Mixed", "aggregation"],
    shown=True, moves=Buttons(["hit", "stick"]),
)
def every(x=3, row=(17, 17), kind="tiles", shown=True, moves=()):
    words = f"x={x} row={row} kind={kind} shown={shown} moves={len(moves)}"
    return plots.Picture(lambda ax: ax.plot([0, x]), "A line.", words, height=1.5)
"""
CONTROLS = {
    "slider": ".noUi-handle",
    "text box": "input[type=text]",
    "number box": "input[type=number]",
    "menu": "select",
    "switch": "input[type=checkbox]",
    "button": "button.mod-primary",
}
BOOK = "window.jupyterapp.shell.currentWidget.content"


@contextmanager
def opened(page, folder, front_end):
    write_notebook(folder / "keys.ipynb", SOURCE, "# second", "# third")
    in_lab = front_end == "JupyterLab"
    with jupyterlab(folder) if in_lab else notebook_7(folder, sys.executable) as server:
        notebook = Notebook(page, server.url("keys.ipynb"))
        notebook.run_all()
        yield notebook


def check_that_controls_keep_their_keys(notebook):
    lab = notebook.lab("every")
    for kind, key, expected in [
        ("slider", "ArrowRight", "x=4"),
        ("slider", "ArrowUp", "x=5"),
        ("slider", "ArrowDown", "x=4"),
        ("slider", "ArrowLeft", "x=3"),
        ("number box", "ArrowUp", "row=(18, 17)"),
        ("menu", "ArrowDown", "kind=Fourier"),
        ("menu", "a", "kind=aggregation"),
        ("switch", "Space", "shown=False"),
        ("menu", "Shift+M", "kind=Mixed"),  # Jupyter would merge two cells.
        ("button", "Enter", "moves=1"),
        ("button", "Space", "moves=2"),
    ]:
        lab.root.locator(CONTROLS[kind]).first.press(key)
        lab.says(expected)
    assert notebook.page.evaluate(f"[{BOOK}.widgets.length, {BOOK}.activeCellIndex]") == [3, 0]


def check_that_shortcuts_work_from(kind, notebook, path):
    page = notebook.page
    control = notebook.lab("every").root.locator(CONTROLS[kind]).first
    has_focus = "control => control === document.activeElement"

    control.click()
    if kind == "menu":
        page.keyboard.press("Enter")  # This closes its list.
    for away, back in [("Tab", "Shift+Tab"), ("Shift+Tab", "Tab")]:
        page.keyboard.press(away)
        assert not control.evaluate(has_focus), (kind, away)
        page.keyboard.press(back)
        assert control.evaluate(has_focus), (kind, back)

    edit = f"# edited before using the {kind}"
    page.evaluate(f"text => {BOOK}.widgets[1].model.sharedModel.setSource(text)", edit)
    page.keyboard.press("Control+s")
    until(lambda: edit in path.read_text(encoding="utf-8"), f"Ctrl+S from the {kind}")

    count = f"{BOOK}.widgets[0].model.executionCount"
    before = page.evaluate(count)
    control.press("Shift+Enter")
    page.wait_for_function(f"{count} > {before} && {BOOK}.activeCellIndex === 1")
    notebook.wait_for_kernel()


@pytest.mark.parametrize("front_end", ["JupyterLab", "Notebook"])
def test_keys_from_each_kind_of_control(front_end, page, tmp_path):
    with opened(page, tmp_path, front_end) as notebook:
        check_that_controls_keep_their_keys(notebook)
        for kind in CONTROLS:
            check_that_shortcuts_work_from(kind, notebook, tmp_path / "keys.ipynb")
