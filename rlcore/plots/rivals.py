"""Rivals in a picture, be they agents or learners: what each is called, and who leads."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import stdtrit

from rlcore.estimates import Estimate, minus


class Entry(NamedTuple):
    label: str
    argument: str  # its name in an error, as in runs[2]
    result: Any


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


def entries(argument: str, given: Any, kind: Any, label: Callable[[Any], str]) -> list[Entry]:
    """One result of this kind, a list of them, or a dict by name. Anything else, such as a list
    of numbers, is one nameless entry, for the caller to read or to refuse."""
    if isinstance(given, Mapping):
        found = [Entry(key, f"{argument}[{key!r}]", one) for key, one in given.items()]
    elif isinstance(given, list | tuple) and all(isinstance(one, kind) for one in given):
        found = [Entry(label(one), f"{argument}[{i}]", one) for i, one in enumerate(given)]
    else:
        found = [Entry(label(given) if isinstance(given, kind) else "estimate", argument, given)]
    labels = distinct(entry.label for entry in found)
    return [entry._replace(label=name) for entry, name in zip(found, labels, strict=True)]


def who_leads(
    leader: str,
    leads: Sequence[tuple[str, Estimate]],
    measure: str,
    *,
    rounding: float,
    runs: float = math.inf,
) -> list[str]:
    """A line about the leader, from its lead over each rival, nearest first. There is none if there
    is no rival, or if the error is unknown. `measure` follows a number, as "a step" does, and a
    gap within `rounding` is no gap."""
    if not leads or any(math.isnan(lead.sem) for _, lead in leads):
        return []
    level = [name for name, lead in leads if abs(lead.mean) + lead.sem <= rounding]
    behind = [(name, lead) for name, lead in leads if name not in level]
    first = " and ".join(f"“{name}”" for name in (leader, *level))
    if not behind:
        return [f"A tie: {first} do equally well in every run."]
    second, lead = behind[0]
    gap = f"{lead} {measure}"
    if lead.sem <= rounding:  # Runs that all agree cannot say what the error is.
        gap = minus(f"{lead.mean:,.4g} {measure}, in every run")
    # Few runs leave the error itself uncertain, so two of it are not enough: Student's t.
    if lead.mean <= max(2, stdtrit(runs - 1, 0.975)) * lead.sem:
        return [f"{first} against “{second}” is too close to call: the gap is {gap}."]
    return [f"{first} {'are level, and lead' if level else 'leads'} “{second}” by {gap}."]
