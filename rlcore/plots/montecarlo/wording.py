"""Phrases that several headlines share."""

import numpy as np
from scipy.special import stdtrit

from rlcore.batch import Floats
from rlcore.estimates import Estimate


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


def who_leads(scores: dict[str, Floats], measure: str) -> str:
    """The best of some rivals against the next, from a score for each run; higher is better."""
    (first, ahead), (second, behind) = sorted(scores.items(), key=lambda s: -s[1].mean())[:2]
    runs = min(len(ahead), len(behind))
    if runs == 1:
        return "One run cannot say who leads: ask for runs=10 or more."
    if len(ahead) == len(behind):  # With one seed, rivals may share their luck run by run.
        lead, text = Estimate.of(ahead - behind), average(ahead - behind)
    else:
        one, other = Estimate.of(ahead), Estimate.of(behind)
        lead = Estimate(one.mean - other.mean, float(np.hypot(one.sem, other.sem)))
        text = str(lead)
    if lead.mean <= 1e-9 * abs(ahead).max():
        return f"“{first}” and “{second}” are level in {measure}."
    # Few runs leave the error itself uncertain, so two of it are not enough: Student's t.
    if lead.mean <= stdtrit(runs - 1, 0.975) * lead.sem:
        return f"Too close to call: in {measure}, “{first}” is ahead of “{second}” by {text}."
    return f"“{first}” leads “{second}” in {measure}, by {text}."


def size(episodes: int, runs: int = 1, unit: str = "episode") -> str:
    """As in "1,000 episodes", or "10 runs of 1,000 episodes"."""
    return f"{runs:,} runs of " * (runs > 1) + counted(episodes, unit)
