"""What the pictures of bandits accept, and how they name what they are given."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from rlcore import _checks
from rlcore.bandits import Result, Trace
from rlcore.batch import Floats
from rlcore.plots.rivals import distinct, entries

Played = TypeVar("Played", Result, Trace)


def by_name(argument: str, given: Any, kind: type[Played], call: str) -> dict[str, Played]:
    """One result, a list or a dict of them, as a dict. By default each has its agent's label."""
    found = entries(argument, given, kind, lambda one: one.agent.label)
    if not found or not all(isinstance(entry.result, kind) for entry in found):
        allowed = f"a result of {call}, a list of them, or a dict of them by name"
        raise TypeError(f"{argument} must be {allowed}, not {_checks.brief(given)}")
    return {entry.label: entry.result for entry in found}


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
