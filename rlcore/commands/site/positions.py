"""The positions of a lab's controls that the site holds. All combinations would be too many."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice, product
from math import prod
from typing import Any

from rlcore.labs import widgets
from rlcore.labs.controls import Settings
from rlcore.labs.engine import Lab

SEEDS = 3
PLENTY = 100  # A lab gets more positions than it must have only while it has no more than these.

Stops = tuple[int, ...]  # a position, as the index of a value of each control


@dataclass
class Control:
    """A control on the page. Each box of a `Row` is one, and so is the seed."""

    name: str
    kind: str
    label: str
    values: list[Any]
    column: int | None = None
    buttons: Sequence[Any] = ()

    def stop(self, settings: Settings) -> int:
        value = settings[self.name] if self.column is None else settings[self.name][self.column]
        if self.kind == "menu":
            return widgets.index_of(value, self.values) or 0
        return self.values.index(value)


def _controls(name: str, label: str, widget: Any, named: list[Any]) -> list[Control]:
    """The page's controls for one of the lab's, which must be able to take the `named` values."""
    if isinstance(widget, widgets.Stops):
        stops = list(widget.stops)
        if between := set(named) - set(stops):
            stops = sorted({*stops, *between})
        return [Control(name, "play" if widget.play_button else "slider", label, stops)]
    if isinstance(widget, widgets.Menu):
        return [Control(name, "menu", label, list(widget.options))]
    if isinstance(widget, widgets.Tick):
        return [Control(name, "switch", label, [False, True])]
    if isinstance(widget, widgets.Boxes):
        numbers = list(range(widget.min[0], widget.max[0] + 1))
        return [
            Control(name, "box", box.description, numbers, column)
            for column, box in enumerate(widget.boxes)
        ]
    games = chain.from_iterable(product(widget.options, repeat=length) for length in count())
    shortest = [(*widget.value, *presses) for presses in islice(games, PLENTY)]
    values = list(dict.fromkeys(shortest + named))
    return [Control(name, "buttons", label, values, buttons=widget.options)]


def _accepted(lab: Lab, changes: Settings) -> Settings:
    return {name: lab.controls[name].accept(value) for name, value in changes.items()}


def _demonstrated(lab: Lab, moves: Iterable[Any]) -> Iterator[Settings]:
    """The settings after each move of a demo. A move is a preset's text, or a dict of values."""
    settings = lab.settings
    for move in moves:
        # The cell may have been rewritten, and then a move may not fit its lab.
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            changes = lab.preset_settings[move] if isinstance(move, str) else move
            yield (settings := {**settings, **_accepted(lab, changes)})


class Positions:
    def __init__(self, lab: Lab, demo: Iterable[Any]) -> None:
        self.presets = {text: _accepted(lab, each) for text, each in lab.preset_settings.items()}
        named: list[Settings] = [{**lab.settings, **each} for each in ({}, *self.presets.values())]
        named += _demonstrated(lab, demo)
        self.controls = [
            control
            for name, widget in lab.controls.items()
            for control in _controls(name, lab.labels[name], widget, [s[name] for s in named])
        ]
        if "seed" in lab.settings and "seed" not in lab.controls:
            seeds = list(range(lab.seed, lab.seed + SEEDS))
            self.controls.append(Control("seed", "seed", "new seed", seeds))
        self.named = [tuple(control.stop(each) for control in self.controls) for each in named]
        self.opening = self.named[0]

    def settings(self, position: Stops) -> Settings:
        settings: dict[str, Any] = {}
        for control, stop in zip(self.controls, position, strict=True):
            value = control.values[stop]
            is_box = control.column is not None
            settings[control.name] = (*settings.get(control.name, ()), value) if is_box else value
        return settings

    def _line(self, start: Stops, index: int) -> list[Stops]:
        """The positions that one control reaches from `start`."""
        stops = range(len(self.controls[index].values))
        return [(*start[:index], stop, *start[index + 1 :]) for stop in stops]

    def chosen(self) -> list[Stops]:
        indices = range(len(self.controls))
        # Each preset and demo is needed, and each control through all its stops.
        needed = self.named + [each for i in indices for each in self._line(self.opening, i)]
        # So is the first control for each option of a menu or a switch. A run that is played
        # must not go back to the first seed, either.
        for index, control in enumerate(self.controls):
            is_other_run = control.kind == "seed" and self.controls[0].kind == "play"
            if control.kind in ("menu", "switch") or is_other_run:
                starts = self._line(self.opening, index)
                needed += [each for start in starts for each in self._line(start, 0)]
        chosen = dict.fromkeys(needed)

        wanted = [self._line(start, index) for index in indices for start in self.named]
        sizes = [1 if control.kind == "seed" else len(control.values) for control in self.controls]
        if prod(sizes) <= PLENTY:
            wanted.insert(0, list(product(*map(range, sizes))))
        for positions in wanted:
            if len(chosen.keys() | positions) <= PLENTY:
                chosen |= dict.fromkeys(positions)
        return list(chosen)
