"""A small notebook with each kind of control, and both games."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.support import LESSONS

LINE = """
import numpy as np
from rlcore import plots
from rlcore.labs import KEEP, Buttons, Row, Slider, Switch, lab

def line(*numbers):
    draw = lambda ax: ax.set(title=" ".join(map(str, numbers)))
    return plots.Picture(draw, "Some numbers.", " ".join(map(str, numbers)), height=1.5)
"""
SEVERAL = """
@lab(a=(0, 11), b=(0.0, 1.0, 0.1), kind=["<b>x</b>", "$y$"], on=False,
     presets={"high": {"a": 9, "b": 0.55, "kind": KEEP}})
def several(a=2, b=0.5, kind="<b>x</b>", on=False, seed=0):
    return line(a, b, kind, on, seed)
"""
PLAYING = """
@lab(step=Slider(1, 4, play=True))
def playing(step=1):
    return line(12 // (step - 5))
"""
OTHERS = """
@lab(presses=Buttons(["up", "down", "left", "right", "in", "out", "on", "off", "to", "fro"]))
def pressing(presses=()):
    return line(len(presses), *presses)

@lab(row=Row(0, 2, ["p", "q"]))
def boxes(row=(1, 1)):
    return line(1 / row[0], row[1])
"""
DEMO = ["high", {"b": 0.25, "on": True}, "a preset that has gone", {"a control that has gone": 1}]


def write(path, *cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def small(path):
    return write(
        path,
        new_markdown_cell("# Small\n\nA test of $x^2$. See the [glossary](00_glossary.ipynb)."),
        LINE,
        new_code_cell(SEVERAL, metadata={"demo": DEMO}),
        PLAYING,
        OTHERS,
        new_code_cell("def answer(): ...", metadata={"tags": ["exercise"]}),
    )


def cell_with(lesson, text):
    return next(c.source for c in nbformat.read(LESSONS[lesson - 1], 4).cells if text in c.source)


GAMES = [
    cell_with(1, "# Set-up"),
    cell_with(1, "def casino("),
    cell_with(5, "# Set-up"),
    cell_with(5, "game = Blackjack()"),
    cell_with(5, "def play("),
]
