"""Rivals in a picture, whether agents or learners: their names, their colours, and who leads."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import scipy
from matplotlib.colors import is_color_like

from rlcore import _checks
from rlcore.bandits import EpsilonGreedy
from rlcore.batch import Floats
from rlcore.estimates import Estimate, minus
from rlcore.plots.drawing.theme import FAMILIES, INK, SPARE, style

Styles = dict[str, dict[str, Any]]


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


def named(
    argument: str,
    given: Any,
    kind: type | tuple[type, ...],
    allowed: str,
    label: Callable[[Any], str] = lambda result: getattr(result, "label", "estimate"),
    most: int | None = None,
) -> dict[str, Any]:
    """One result of this kind, a list of them or a dict of them, as a dict with distinct names."""
    results = [given]
    if isinstance(given, Mapping | list | tuple):
        results = list(given.values() if isinstance(given, Mapping) else given)
    if not results or not all(isinstance(result, kind) for result in results):
        raise TypeError(f"{argument} must be {allowed}, not {_checks.brief(given)}")
    if most is not None:
        _checks.at_most(f"the number of {argument} in this picture", len(results), most)
    names = given if isinstance(given, Mapping) else map(label, results)
    return dict(zip(distinct(names), results, strict=True))


def _family_colour(rival: Any, name: str = "") -> str:
    """The colour of an agent, a learner or a result. An array has no family but its name."""
    family, agent = getattr(rival, "family", name), getattr(rival, "agent", rival)
    if family == "ε-greedy" and isinstance(agent, EpsilonGreedy) and agent.alpha is not None:
        family = "ε-greedy with a constant α"
    return FAMILIES.get(family, INK)


def _without_repeats(colours: list[str]) -> list[str]:
    """The first rival to want a colour has it. Each of the others takes the next spare colour."""
    spare = cycle(SPARE)
    return [next(spare) if one in colours[:index] else one for index, one in enumerate(colours)]


def styles_of(rivals: Mapping[str, Any], colours: Sequence[str] | None = None) -> Styles:
    """Each rival's colour, marker and label. The `colours` replace those of the families."""
    if colours is None:
        colours = _without_repeats([_family_colour(rival, name) for name, rival in rivals.items()])
    allowed = f"a list with a colour for each of the {len(rivals)} rivals"
    _checks.instance("colours", colours, (list, tuple), allowed)
    if len(colours) != len(rivals) or not all(map(is_color_like, colours)):
        raise ValueError(f"colours must be {allowed}, not {_checks.brief(colours)}")
    return {name: style(i) | {"color": colours[i], "label": name} for i, name in enumerate(rivals)}


class RaceColours:
    """The colours of one race. A slider can change a rival's family, as when ε becomes 0, so the
    colours are chosen once, and are kept for as long as the rivals are of the same classes."""

    def __init__(self) -> None:
        self.chosen: dict[tuple[type, ...], list[str]] = {}

    def of(self, rivals: Sequence[Any]) -> list[str]:
        # The family's colour goes to its member with the shortest label. That is the usual one,
        # which other races have too: "ε = 0.1", rather than "ε = 0.01".
        order = np.argsort([len(rival.label) for rival in rivals], kind="stable")
        colours = _without_repeats([_family_colour(rivals[index]) for index in order])
        classes = tuple(type(rival) for rival in rivals)
        return self.chosen.setdefault(classes, [colours[place] for place in np.argsort(order)])


def verdict(scores: Mapping[str, Floats], measure: str) -> str:
    """A sentence that says who leads, from each rival's score in every run. Higher is better."""
    first, *others = sorted(scores, key=lambda name: -scores[name].mean())
    runs = min(len(one) for one in scores.values())
    leads = {name: _lead(scores[first], scores[name]) for name in others}
    return describe_lead(first, leads, measure, 1e-10 * abs(scores[first]).max(), runs)


def _lead(ahead: Floats, behind: Floats) -> Estimate:
    if len(ahead) == len(behind):  # Pairing the runs cancels any luck that the rivals share.
        return Estimate.of(ahead - behind)
    one, other = Estimate.of(ahead), Estimate.of(behind)
    return Estimate(one.mean - other.mean, math.hypot(one.sem, other.sem))


def describe_lead(
    leader: str, leads: Mapping[str, Estimate], measure: str, rounding: float, runs: float
) -> str:
    """A sentence about the leader, from its lead over each rival, the nearest first. A lead no
    larger than `rounding` is a tie."""
    if runs == 1:
        return "One run cannot say who is best: ask for runs=10 or more."
    tied = [name for name, lead in leads.items() if abs(lead.mean) + lead.sem <= rounding]
    leaders = " and ".join(f"“{name}”" for name in (leader, *tied))
    if len(tied) == len(leads):
        return f"{leaders} do equally well in every run."
    second = next(name for name in leads if name not in tied)
    lead, gap = leads[second], str(leads[second])
    if lead.sem <= rounding:  # Runs that all agree cannot say what the error is.
        gap = minus(f"{lead.mean:,.4g} in every run")
    # With few runs the error is itself uncertain, so two errors are not enough: Student's t.
    if lead.mean <= max(2, scipy.special.stdtrit(runs - 1, 0.975)) * lead.sem:
        question = f"whether “{leader}” or “{second}” has the best {measure}"
        return f"We cannot tell {question}: the difference is only {gap}."
    subject = f"{leaders} are best together: their" if tied else f"{leaders} is best: its"
    return f"{subject} {measure} is better than that of “{second}” by {gap}."
