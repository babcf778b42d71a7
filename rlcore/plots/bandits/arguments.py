"""What the pictures of bandits accept, and how they name what they are given."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from rlcore import _checks
from rlcore.bandits import Result, Trace
from rlcore.batch import Floats

Played = TypeVar("Played", Result, Trace)


def distinct(labels: Iterable[object]) -> list[str]:
    """The labels, with each repeat marked: "a", "a (again)", "a (again, 2)"."""
    names: list[str] = []
    for label in map(str, labels):
        name, repeats = label, 0
        while name in names:
            repeats += 1
            name = f"{label} (again)" if repeats == 1 else f"{label} (again, {repeats})"
        names.append(name)
    return names


def by_name(argument: str, given: Any, kind: type[Played], call: str) -> dict[str, Played]:
    """One result, a list or a dict of them, as a dict. By default each has its agent's label."""
    allowed = f"a result of {call}, a list of them, or a dict of them by name"
    _checks.instance(argument, given, (kind, list, tuple, Mapping), allowed)
    each = given.values() if isinstance(given, Mapping) else given
    listed = [each] if isinstance(each, kind) else list(each)
    if not listed or not all(isinstance(one, kind) for one in listed):
        raise TypeError(f"{argument} must be {allowed}, not {_checks.brief(given)}")
    labels = given if isinstance(given, Mapping) else [one.agent.label for one in listed]
    return dict(zip(distinct(labels), listed, strict=True))


def check_dict(argument: str, given: Any, kind: type, one: str, most: int) -> None:
    """A dict of from 1 to `most` things, each of which is `one`."""
    _checks.instance(argument, given, Mapping, f"a dict by name, each of whose values is {one}")
    _checks.count(f"the number of {argument} in a picture", len(given), most)
    for name, value in given.items():
        _checks.instance(f"{argument}[{name!r}]", value, kind, one)


def tables(argument: str, given: Any, shape: str, most: int) -> dict[str, Floats]:
    """A dict of 2-D arrays of numbers."""
    check_dict(argument, given, object, f"an array of the shape {shape}", most)
    arrays = {name: _checks.numbers(f"{argument}[{name!r}]", a) for name, a in given.items()}
    for name, array in arrays.items():
        if np.ndim(array) != 2:
            raise ValueError(f"{argument}[{name!r}] must have the shape {shape}, not {array.shape}")
    return dict(zip(distinct(arrays), arrays.values(), strict=True))


def last_step(run: Any, agent: str, *arrays: str) -> list[Floats]:
    """These arrays of the agent's, at the end of a trace. Copies, since a view holds every step."""
    allowed = f"a result of trace, played by {agent}"
    _checks.instance("run", run, Trace, allowed)
    if not all(name in run.memory for name in arrays):
        raise TypeError(f"run must be {allowed}, not one played by {run.agent.label}")
    return [run.memory[name][-1].copy() for name in arrays]
