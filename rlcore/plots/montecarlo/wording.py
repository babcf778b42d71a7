"""Phrases that several headlines share."""

import numpy as np

from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.plots.rivals import who_leads


def counted(number: int, one: str, many: str = "") -> str:
    """As in "1 cell is" and "1,000 cells are". By default the plural adds an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def misses(estimate: Floats, exact: Floats) -> str:
    """How far off some estimates are, and how many are unknown."""
    errors = (estimate - exact)[~np.isnan(exact)]
    known = errors[~np.isnan(errors)]
    parts = [f"root mean square error {np.sqrt(np.mean(known**2)):.2g}"] if len(known) else []
    if unknown := len(errors) - len(known):
        parts.append(f"{unknown:,} unknown")
    return ", ".join(parts)


def average(samples: Floats) -> str:
    """The mean of a number from each run. Runs that all agree cannot say what its error is."""
    if np.ptp(samples) > 1e-9 * abs(samples).max() + 1e-12:
        return str(Estimate.of(samples))
    return f"{round(samples[0], 12):z,.4g}" + " in every run" * (len(samples) > 1)


def _lead(ahead: Floats, behind: Floats) -> Estimate:
    if len(ahead) == len(behind):  # With one seed, rivals may share their luck run by run.
        return Estimate.of(ahead - behind)
    one, other = Estimate.of(ahead), Estimate.of(behind)
    return Estimate(one.mean - other.mean, float(np.hypot(one.sem, other.sem)))


def verdict(scores: dict[str, Floats], measure: str) -> str:
    """Who leads, of two rivals or more, from a score for each run; higher is better."""
    (first, ahead), *rest = sorted(scores.items(), key=lambda item: -item[1].mean())
    if (runs := min(len(ahead), len(rest[0][1]))) == 1:
        return "One run cannot say who leads: ask for runs=10 or more."
    leads = [(name, _lead(ahead, behind)) for name, behind in rest if len(behind) > 1]
    (line,) = who_leads(first, leads, measure, rounding=1e-9 * abs(ahead).max(), runs=runs)
    return line


def size(episodes: int, runs: int = 1, unit: str = "episode") -> str:
    """As in "1,000 episodes", or "10 runs of 1,000 episodes"."""
    return f"{runs:,} runs of " * (runs > 1) + counted(episodes, unit)
