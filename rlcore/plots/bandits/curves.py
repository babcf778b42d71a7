"""The learning curves of bandit agents, side by side, over many runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import Agent, BetaThompson, Result, compare, lai_robbins
from rlcore.bandits.regret import has_bound
from rlcore.batch import Floats
from rlcore.bayes.posteriors import Beta, prior_counts
from rlcore.estimates import Curve
from rlcore.plots.bandits.arguments import by_name
from rlcore.plots.bandits.beliefs import outline
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import RED, family_styles
from rlcore.plots.rivals import who_leads

Results = Result | Sequence[Result] | Mapping[str, Result]

MOST_POINTS = 1000  # A panel is narrower than this, in pixels.
WEIGHED = 20  # rewards, in the panel of weights


@dataclass(frozen=True)
class Rival:
    """What is drawn of a result. A lab keeps many pictures, so they let go of the agent's and the
    problem's tables, which are ten times the size of the curves."""

    name: str
    style: dict[str, Any]  # colour, marker and label
    steps: int  # how many of its steps are drawn
    runs: int
    reward: Curve
    optimal: Curve
    regret: Curve
    best: Floats
    chance: float  # what pulling at random earns
    has_contexts: bool
    slope: float | None  # of the Lai–Robbins bound
    weights: Floats | None
    priors: Floats | None  # a row for each arm: successes, failures and q*


def _rival(name: str, result: Result, style: dict[str, Any], end: int, panels: list[str]) -> Rival:
    problem: Any = result.problem
    return Rival(
        name,
        {**style, "label": name},
        steps=min(end, len(result.best)),
        runs=len(result.run_rewards),
        reward=result.reward,
        optimal=result.optimal,
        regret=result.regret,
        best=result.best,
        chance=float(problem.q_star.mean()),
        has_contexts=bool(problem.clues or problem.features),
        slope=lai_robbins(problem) if "log regret" in panels and has_bound(problem) else None,
        weights=_weights_of(result.agent) if "weights" in panels else None,
        priors=_priors_of(result) if "priors" in panels else None,
    )


def _points(curve: Curve, steps: int, noisy: bool) -> tuple[Floats, Floats, Floats]:
    """Steps, means and errors. A long or noisy curve is drawn as the means of short stretches;
    the band stays that of a single step, which is the wider."""
    each = np.arange(1.0, steps + 1), curve.mean[:steps], curve.sem[:steps]
    if steps <= MOST_POINTS and not noisy:
        return each
    starts = [0]  # The first steps stay single, since much happens there.
    while (start := starts[-1] + max(1, min(starts[-1] // 15, steps // 100))) < steps:
        starts.append(start)
    lengths = np.diff(starts, append=steps)
    x, mean, sem = (np.add.reduceat(y, starts) / lengths for y in each)
    return x, mean, sem


def _reward(ax: Axes, rivals: list[Rival], steps: int) -> None:
    longest = max(rivals, key=lambda rival: rival.steps)
    x, best, _ = _points(Curve(longest.best, longest.best), longest.steps, noisy=True)
    if longest.has_contexts or np.ptp(best) < 1e-9:  # The rest is the contexts' luck.
        x, best = np.array([0.0, steps]), np.full(2, longest.best.mean())
    low, high = min(longest.chance, best.min()), float(best.max())
    noisy = bool(longest.reward.sem.mean() > (high - low) / 40)
    for rival in rivals:
        t, mean, sem = _points(rival.reward, rival.steps, noisy)
        marks.curve(ax, t, mean, sem, spaced_by_x=True, **rival.style)
        low, high = min(low, mean.min()), max(high, mean.max())
    marks.exact_line(ax, x, best, "best possible")
    ax.set(xlim=(0, steps), ylim=marks.round_out(low, high), xlabel="step", ylabel="average reward")


def _optimal(ax: Axes, rivals: list[Rival], steps: int) -> None:
    for rival in rivals:
        points = _points(rival.optimal, rival.steps, noisy=rival.runs <= 1000)
        marks.curve(ax, *points, spaced_by_x=True, **rival.style)
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "runs on a best arm")
    ax.set(xlim=(0, steps), xlabel="step")


def _regret(ax: Axes, rivals: list[Rival], steps: int, log: bool = False) -> None:
    spaced = np.geomspace if log else np.linspace
    ends = sorted(rival.regret.mean[rival.steps - 1] for rival in rivals)
    # On the log scale the worst of a field may leave the panel, so that the others' slopes show.
    top = marks.round_up(1.03 * (min(ends[-1], 1.4 * ends[-2]) if log and ends[2:] else ends[-1]))
    for rival in rivals:
        t, regret = spaced(1, rival.steps, 200).round().astype(int), rival.regret
        gid = marks.MAY_LEAVE if regret.mean[rival.steps - 1] > top else marks.CURVE
        look = {"linewidth": 2, "gid": gid, **rival.style}
        marks.curve(ax, t, regret.mean[t - 1], regret.sem[t - 1], **look)
    ax.set(ylim=(0, top), xlabel="step (log scale)" if log else "step", ylabel="regret")
    if log:
        # Only the bound's slope matters, and on close arms it is very steep.
        if (slope := rivals[0].slope) is not None:
            label, bound = f"Lai–Robbins: {slope:.1f} ln t", slope * np.log([1, steps])
            marks.exact_line(ax, [1, steps], bound, label, gid=marks.MAY_LEAVE)
        marks.log_axis(ax, "x", 1, max(steps, 2))
    else:
        ax.set_xlim(0, steps)


def _weights_of(agent: Agent) -> Floats | None:
    """The weight of Q₁, then that of each reward, in Q after n rewards, which is
    (1 − α)ⁿ Q₁ + Σ α (1 − α)ⁿ⁻ⁱ Rᵢ. A sample average gives each reward 1 / n."""
    if not hasattr(agent, "initial"):  # It keeps no such average.
        return None
    n, alpha = WEIGHED, getattr(agent, "alpha", None)
    if alpha is None:
        return np.append(0, np.full(n, 1 / n))
    return np.append((1 - alpha) ** n, alpha * (1 - alpha) ** (n - np.arange(1, n + 1)))


def _weights(ax: Axes, rivals: list[Rival], steps: int) -> None:
    top = 0.0
    for rival in rivals:
        if (weights := rival.weights) is None:
            continue
        i = np.arange(1, WEIGHED + 1)
        marks.curve(ax, i, weights[1:], markevery=1, markersize=5, **rival.style)
        ax.plot(-2, weights[0], markersize=9, clip_on=False, **rival.style)
        top = max(top, weights.max())
    ax.set_xticks([-2, 5, 10, 15, 20], ["Q₁", "R₅", "R₁₀", "R₁₅", "R₂₀"])
    ax.set(xlim=(-4, WEIGHED + 1), ylim=(0, 0.26 if top < 0.25 else 1.04))
    ax.set(xlabel="oldest to newest", ylabel=f"weight after {WEIGHED} pulls")


def _right_so_far(regret: Curve) -> Curve:
    """Where the right arm pays 1 and the others 0, regret counts mistakes."""
    t = np.arange(1, len(regret) + 1)
    return Curve(1 - regret.mean / t, regret.sem / t)


def _accuracy(ax: Axes, rivals: list[Rival], steps: int) -> None:
    lowest = 0.0
    for rival in rivals:
        right = _right_so_far(rival.regret)
        t = np.unique(np.linspace(min(20, rival.steps), rival.steps, 200).round().astype(int))
        marks.curve(ax, t, right.mean[t - 1], right.sem[t - 1], linewidth=2, **rival.style)
        lowest = min(lowest, right.mean[t - 1].min())
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "right answers so far")
    ax.set(xlim=(0, steps), ylim=(lowest, 1.02), xlabel="step")


def _priors_of(result: Result) -> Floats | None:
    if not isinstance(result.agent, BetaThompson):
        return None
    counts = prior_counts(result.agent.prior, result.problem.k)
    return np.column_stack([counts, result.problem.q_star.mean(axis=1)])


def _priors(ax: Axes, rivals: list[Rival], steps: int) -> None:
    """The first agent's priors, and the true values."""
    priors = np.asarray(rivals[0].priors)
    for arm, (successes, failures, truth) in enumerate(priors):
        x, height = outline(Beta(successes, failures), (0, 1))
        top = arm + 0.85 * height / height.max()
        marks.band(ax, x, arm, top, color=RED, alpha=0.35, linewidth=1)
        marks.exact_line(ax, [truth, truth], [arm, arm + 0.92], "true θ")
    arms = np.arange(0, len(priors), -(-len(priors) // 10))
    ax.set_yticks(arms + 0.4, [f"arm {arm}" for arm in arms])
    ax.set(xlim=(0, 1), ylim=(0, len(priors)), xlabel="prior belief about θ")
    ax.yaxis.grid(False)


PANELS: dict[str, tuple[Callable[[Axes, list[Rival], int], None], str]] = {
    "reward": (_reward, "average reward at each step"),
    "optimal": (_optimal, "share of runs on a best arm"),
    "regret": (_regret, "regret"),
    "log regret": (partial(_regret, log=True), "regret against the logarithm of time"),
    "accuracy": (_accuracy, "share of right answers so far"),
    "priors": (_priors, "each arm's prior"),
    "weights": (_weights, "weight of each past reward in the estimate"),
}


def _numbers(rivals: list[Rival], panels: list[str]) -> pd.DataFrame:
    """A row for each agent and step. Weights and priors, which have no step, follow."""
    parts = []
    for rival in rivals:
        measures = {"reward": rival.reward, "optimal": rival.optimal, "regret": rival.regret}
        if "accuracy" in panels:
            measures["accuracy"] = _right_so_far(rival.regret)
        columns: dict[str, Any] = {"agent": rival.name, "step": np.arange(len(rival.best)) + 1}
        for name, curve in measures.items():
            columns |= {name: curve.mean, f"{name}_sem": curve.sem}
        parts.append(pd.DataFrame({**columns, "best_reward": rival.best})[: rival.steps])
    terms = ["Q1", *(f"R{i + 1}" for i in range(WEIGHED))]
    for rival in rivals:
        if rival.weights is not None:
            parts.append(
                pd.DataFrame({"agent": rival.name, "term": terms, "weight": rival.weights})
            )
    if "priors" in panels:
        names = ["prior_successes", "prior_failures", "q_star"]
        priors = pd.DataFrame(rivals[0].priors, columns=names)
        parts.append(priors.reset_index(names="arm").assign(agent=rivals[0].name))
    table = pd.concat(parts, ignore_index=True)
    if len(parts) > len(rivals):  # Whole numbers stay whole, beside empty cells.
        table = table.astype({name: "Int64" for name in ("step", "arm") if name in table})
    return table


def _headline(name: str, result: Result, end: int, panels: list[str]) -> str:
    t = min(end, len(result.best))
    last = [f"on a best arm {result.optimal[t - 1].percent()}"] * ("optimal" in panels)
    last += [f"regret {result.regret[t - 1]}"] * any("regret" in panel for panel in panels)
    at_end = f" · at step {t:,}: {', '.join(last)}" if last else ""
    return f"{name}:  mean reward {result.mean_reward}{at_end}"


def _lead(named: dict[str, Result]) -> list[str]:
    """Who earns most. A yardstick that is told the answers stands aside, if that leaves a race."""
    fair = [name for name, one in named.items() if type(one.agent).instruct is Agent.instruct]
    field = fair if len(fair) > 1 else list(named)
    first, *rest = sorted(field, key=lambda name: -named[name].mean_reward.mean)
    try:
        leads = [(name, compare(named[first], named[name])) for name in rest]
    except ValueError:  # They did not all meet the same problems.
        return []
    among = "Of the bandit agents: " * (len(field) < len(named))
    rounding, runs = 1e-12 * abs(named[first].mean_reward.mean), len(named[first].run_rewards)
    lines = who_leads(first, leads, "a step", rounding=rounding, runs=runs)
    return [among + line for line in lines]


def check_panels(show: str | Sequence[str]) -> list[str]:
    several = isinstance(show, Iterable) and not isinstance(show, str)
    names: list[Any] = list(show) if several else [show]
    return [_checks.one_of("show", name, PANELS) for name in names or [show]]


def curves(
    results: Results,
    *,
    show: str | Sequence[str] = ("reward", "optimal"),
    steps: int | None = None,
) -> Picture:
    """Learning curves with bands of two standard errors, and who leads if all met the same
    problems. `steps` is the end of the axis. `show` names the panels: any of "reward", "optimal",
    "regret", "log regret", "accuracy", "priors" and "weights"."""
    named, panels = by_name("results", results, Result, "simulate"), check_panels(show)
    longest = max(len(result.best) for result in named.values())
    end = longest if steps is None else _checks.count("steps", steps, 10**9)
    styles = family_styles(result.agent.family for result in named.values())
    rivals = [
        _rival(name, result, style, end, panels)
        for (name, result), style in zip(named.items(), styles, strict=True)
    ]
    if "priors" in panels and rivals[0].priors is None:
        raise ValueError("show must leave out 'priors' unless the first agent is a BetaThompson")

    def draw(*axes: Axes) -> None:
        for ax, name in zip(axes, panels, strict=True):
            PANELS[name][0](ax, rivals, end)
            marks.few_ticks(ax)

    runs = rivals[0].runs
    return Picture(
        draw,
        f"Curves over {runs:,} runs of {end:,} steps: {'; '.join(PANELS[n][1] for n in panels)}.",
        [*(_headline(name, result, end, panels) for name, result in named.items()), *_lead(named)],
        panels=len(panels),
        numbers=lambda: _numbers(rivals, panels),
    )
