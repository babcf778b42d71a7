"""Makes the pictures of a demo before the instructor asks for them."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from rlcore import _checks
from rlcore.labs import notebook
from rlcore.labs.engine import Lab, _family
from rlcore.labs.follower import Follower
from rlcore.labs.frames import Position

Move = str | Mapping[str, Any]  # a button's label, or some parameters' values
_planned: list[tuple[Follower, Position]] = []


def plan(source: str, moves: Sequence[Move]) -> None:
    """Note where these moves take the lab of the cell with this source, and leave it as it was."""
    _checks.instance("demo", moves, list, 'a list of moves, such as [{"epsilon": 0.1}, "reset"]')
    for lab in notebook.labs_of(source)[-1:]:
        before, seed = {name: widget.value for name, widget in lab.controls.items()}, lab.seed
        lab._follower.noted = []
        try:
            for move in moves:
                _make(lab, move)
            _planned.extend((lab._follower, p) for p in (*lab._follower.noted, lab.frame.position))
        finally:
            lab.seed = seed
            lab._set(before)
            lab._follower.noted = None


def _make(lab: Lab, move: Move) -> None:
    if isinstance(move, Mapping):
        for name, value in move.items():
            value = tuple(value) if isinstance(value, list) else value  # JSON has no tuples.
            lab._kinds[_checks.one_of("a name in demo", name, lab.controls)].check(name, value)
            lab.controls[name].value = value
    elif move not in ("pin", "save"):  # They need the picture, and run no experiment.
        buttons = {w.description: w for w in _family(lab.widget) if isinstance(w, widgets.Button)}
        buttons[_checks.one_of("a button in demo", move, buttons)].click()


def start() -> None:
    """From the last cell, since any cell makes the pictures stale."""

    def work() -> None:
        while _planned:
            Follower.prepare(*_planned[0])
            del _planned[0]

    threading.Thread(target=work, name="rlcore", daemon=True).start()
