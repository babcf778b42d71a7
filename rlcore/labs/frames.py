"""From a position of the controls to a finished picture. There are no widgets or threads here."""

import re
import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import FrameType
from typing import Any

from rlcore import _checks, _printing
from rlcore._progress import pulse
from rlcore._reuse import KEEPER
from rlcore.labs import kept
from rlcore.labs.pins import Ghost, ghosts_of, haunted
from rlcore.plots import Picture
from rlcore.plots.drawing import layout
from rlcore.plots.drawing.picture import pixels, png
from rlcore.plots.drawing.theme import themed

Settings = dict[str, Any]


def identity(value: Any) -> object:
    """Equal for equal settings. An option that cannot be hashed, such as an array, is itself."""
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value


@dataclass(frozen=True, eq=False)
class Position:
    """All that a picture depends on: the function's arguments, and the pins by name."""

    settings: Mapping[str, Any]
    pins: tuple[tuple[str, tuple[Ghost, ...]], ...] = ()

    @property
    def arguments(self) -> Hashable:
        return tuple((name, identity(value)) for name, value in self.settings.items())

    @property
    def key(self) -> Hashable:
        return self.arguments, self.pins


@dataclass(frozen=True, eq=False)
class Frame:
    """What a lab shows at a position: a picture, or an error."""

    position: Position
    picture: Picture | None = None
    error: str | None = None
    printed: list[str] = field(default_factory=list)
    png: bytes = b""
    ghosts: tuple[Ghost, ...] = ()  # its curves, should it be pinned


class Studio:
    """Makes an experiment's frames, and keeps them."""

    def __init__(self, experiment: Callable[..., Picture]) -> None:
        self.experiment = experiment

    def ready(self, position: Position) -> Frame | None:
        frame: Frame | None = kept.SHELF.get((self, "frame", position.key))
        return frame

    def hold(self, position: Position) -> None:
        kept.SHELF.hold((self, "frame", position.key))

    def frame(self, position: Position) -> Frame:
        """A new pin needs a new drawing, but no new call of the function."""
        called = self._kept((self, "outcome", position.arguments), partial(self._call, position))
        return self._kept((self, "frame", position.key), partial(_draw, position, called))

    def forget(self, *, calls_too: bool = False) -> None:
        """The function may read globals, and those may have changed. A library call has only its
        arguments to go by, so its result is still good."""
        kept.SHELF.drop(lambda key: key[0] is self and (calls_too or key[1] != "call"))

    def _kept(self, key: Hashable, make: Callable[[], Frame]) -> Frame:
        frame: Frame | None = kept.SHELF.get(key)
        if frame is None:
            frame = make()
            pulse()
            kept.SHELF.put(key, frame)
        return frame

    def _call(self, position: Position) -> Frame:
        def call() -> Frame:
            picture = self.experiment(**position.settings)
            allowed = "a picture, such as plots.curves(result)"
            _checks.instance(f"what {self.experiment.__name__} returns", picture, Picture, allowed)
            return Frame(position, picture)

        token = KEEPER.set(partial(kept.reuse, self))
        try:
            return _guarded(Frame(position), call)
        finally:
            KEEPER.reset(token)


def _draw(position: Position, called: Frame) -> Frame:
    frame, picture = replace(called, position=position), called.picture
    if picture is None:
        return frame

    def draw() -> Frame:
        with themed():
            figure = layout.for_screen(haunted(picture, position.pins))
            pulse()
            image, ghosts = pixels(figure), tuple(ghosts_of(figure))
        return replace(frame, png=png(image), ghosts=ghosts)

    return _guarded(frame, draw)


def _guarded(start: Frame, work: Callable[[], Frame]) -> Frame:
    """Run a reader's code, which may print anything and raise anything."""
    with _printing.caught() as printed:
        try:
            frame = work()
        except (Exception, SystemExit) as error:
            place = where(traceback.walk_tb(error.__traceback__))
            frame = Frame(start.position, error=f"{type(error).__name__}: {error}{place}")
    return replace(frame, printed=start.printed + _without_places(printed.lines()))


def _without_places(lines: list[str]) -> list[str]:
    """A warning comes between a file's name and a line of its code, which here are ours."""
    text = re.sub(r"^.*:\d+: (\w*Warning: .*)(\n  .*)?", r"\1", "\n".join(lines), flags=re.M)
    return text.splitlines()


def where(calls: Iterable[tuple[FrameType, int]]) -> str:
    """The innermost of these calls that is in the reader's own code, in words."""
    own = [call for call in calls if call[0].f_globals.get("__name__") == "__main__"]
    last = traceback.StackSummary.extract(iter(own[-1:]))
    return "".join(f" (in {place.name}, at: {place.line})" for place in last if place.line)
