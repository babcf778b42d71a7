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
from rlcore.plots.bandits.leads import who_leads
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import RED, family_styles

Results = Result | Sequence[Result] | Mapping[str, Result]

MOST_POINTS = 1000  # A panel is narrower than this, in pixels.
WEIGHED = 20  # rewards, in the panel of weights


@dataclass(frozen=True)
class Rival:
    name: str
    result: Result
    style: dict[str, Any]  # colour, marker and label
    steps: int  # how many of its steps are drawn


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
    result, problem = longest.result, longest.result.problem
    x, best, _ = _points(Curve(result.best, result.best), longest.steps, noisy=True)
    if problem.clues or problem.features or np.ptp(best) < 1e-9:  # The rest is the contexts' luck.
        x, best = np.array([0.0, steps]), np.full(2, result.best.mean())
    low, high = min(float(problem.q_star.mean()), best.min()), float(best.max())
    noisy = bool(result.reward.sem.mean() > (high - low) / 40)
    for rival in rivals:
        t, mean, sem = _points(rival.result.reward, rival.steps, noisy)
        marks.curve(ax, t, mean, sem, spaced_by_x=True, **rival.style)
        low, high = min(low, mean.min()), max(high, mean.max())
    marks.exact_line(ax, x, best, "best possible")
    ax.set(xlim=(0, steps), ylim=marks.round_out(low, high), xlabel="step", ylabel="average reward")


def _optimal(ax: Axes, rivals: list[Rival], steps: int) -> None:
    for rival in rivals:
        noisy = len(rival.result.run_rewards) <= 1000
        points = _points(rival.result.optimal, rival.steps, noisy)
        marks.curve(ax, *points, spaced_by_x=True, **rival.style)
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "runs on a best arm")
    ax.set(xlim=(0, steps), xlabel="step")


def _regret(ax: Axes, rivals: list[Rival], steps: int, log: bool = False) -> None:
    spaced = np.geomspace if log else np.linspace
    ends = sorted(rival.result.regret.mean[rival.steps - 1] for rival in rivals)
    # On the log scale the worst of a field may leave the panel, so that the others' slopes show.
    top = marks.round_up(1.03 * (min(ends[-1], 1.4 * ends[-2]) if log and ends[2:] else ends[-1]))
    for rival in rivals:
        t, regret = spaced(1, rival.steps, 200).round().astype(int), rival.result.regret
        gid = marks.MAY_LEAVE if regret.mean[rival.steps - 1] > top else marks.CURVE
        look = {"linewidth": 2, "gid": gid, **rival.style}
        marks.curve(ax, t, regret.mean[t - 1], regret.sem[t - 1], **look)
    ax.set(ylim=(0, top), xlabel="step (log scale)" if log else "step", ylabel="regret")
    if log:
        problem: Any = rivals[0].result.problem
        if has_bound(problem):  # Only its slope matters, and on close arms it is very steep.
            slope = lai_robbins(problem)
            label, bound = f"Lai–Robbins: {slope:.1f} ln t", slope * np.log([1, steps])
            marks.exact_line(ax, [1, steps], bound, label, gid=marks.MAY_LEAVE)
        marks.log_axis(ax, "x", 1, max(steps, 2))
    else:
        ax.set_xlim(0, steps)


def _weights_of(agent: Agent) -> Floats:
    """The weight of Q₁, then that of each reward, in Q after n rewards, which is
    (1 − α)ⁿ Q₁ + Σ α (1 − α)ⁿ⁻ⁱ Rᵢ. A sample average gives each reward 1 / n."""
    n, alpha = WEIGHED, getattr(agent, "alpha", None)
    if alpha is None:
        return np.append(0, np.full(n, 1 / n))
    return np.append((1 - alpha) ** n, alpha * (1 - alpha) ** (n - np.arange(1, n + 1)))


def _averagers(rivals: list[Rival]) -> list[Rival]:
    return [rival for rival in rivals if hasattr(rival.result.agent, "initial")]


def _weights(ax: Axes, rivals: list[Rival], steps: int) -> None:
    top = 0.0
    for rival in _averagers(rivals):
        weights = _weights_of(rival.result.agent)
        i = np.arange(1, WEIGHED + 1)
        marks.curve(ax, i, weights[1:], markevery=1, markersize=5, **rival.style)
        ax.plot(-2, weights[0], markersize=9, clip_on=False, **rival.style)
        top = max(top, weights.max())
    ax.set_xticks([-2, 5, 10, 15, 20], ["Q₁", "R₅", "R₁₀", "R₁₅", "R₂₀"])
    ax.set(xlim=(-4, WEIGHED + 1), ylim=(0, 0.26 if top < 0.25 else 1.04))
    ax.set(xlabel="oldest to newest", ylabel=f"weight after {WEIGHED} pulls")


def _right_so_far(result: Result) -> Curve:
    """Where the right arm pays 1 and the others 0, regret counts mistakes."""
    t = np.arange(1, len(result.best) + 1)
    return Curve(1 - result.regret.mean / t, result.regret.sem / t)


def _accuracy(ax: Axes, rivals: list[Rival], steps: int) -> None:
    lowest = 0.0
    for rival in rivals:
        right = _right_so_far(rival.result)
        t = np.unique(np.linspace(min(20, rival.steps), rival.steps, 200).round().astype(int))
        marks.curve(ax, t, right.mean[t - 1], right.sem[t - 1], linewidth=2, **rival.style)
        lowest = min(lowest, right.mean[t - 1].min())
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "right answers so far")
    ax.set(xlim=(0, steps), ylim=(lowest, 1.02), xlabel="step")


def _priors_of(rival: Rival) -> pd.DataFrame:
    agent: Any = rival.result.agent
    problem = rival.result.problem
    table = pd.DataFrame(prior_counts(agent.prior, problem.k), columns=["successes", "failures"])
    return table.add_prefix("prior_").assign(q_star=problem.q_star.mean(axis=1))


def _priors(ax: Axes, rivals: list[Rival], steps: int) -> None:
    """The first agent's priors, and the true values."""
    priors = _priors_of(rivals[0]).to_numpy()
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
        result = rival.result
        measures = {"reward": result.reward, "optimal": result.optimal, "regret": result.regret}
        if "accuracy" in panels:
            measures["accuracy"] = _right_so_far(result)
        columns: dict[str, Any] = {"agent": rival.name, "step": np.arange(len(result.best)) + 1}
        for name, curve in measures.items():
            columns |= {name: curve.mean, f"{name}_sem": curve.sem}
        parts.append(pd.DataFrame({**columns, "best_reward": result.best})[: rival.steps])
    for rival in _averagers(rivals) if "weights" in panels else ():
        terms = ["Q1", *(f"R{i + 1}" for i in range(WEIGHED))]
        weights = _weights_of(rival.result.agent)
        parts.append(pd.DataFrame({"agent": rival.name, "term": terms, "weight": weights}))
    if "priors" in panels:
        parts.append(_priors_of(rivals[0]).reset_index(names="arm").assign(agent=rivals[0].name))
    table = pd.concat(parts, ignore_index=True)
    if len(parts) > len(rivals):  # Whole numbers stay whole, beside empty cells.
        table = table.astype({name: "Int64" for name in ("step", "arm") if name in table})
    return table


def _headline(rival: Rival, panels: list[str]) -> str:
    result, end = rival.result, rival.steps - 1
    last = [f"on a best arm {result.optimal[end].percent()}"] * ("optimal" in panels)
    last += [f"regret {result.regret[end]}"] * any("regret" in name for name in panels)
    at_end = f" · at step {rival.steps:,}: {', '.join(last)}" if last else ""
    return f"{rival.name}:  mean reward {result.mean_reward}{at_end}"


def _lead(rivals: list[Rival]) -> list[str]:
    """Who earns most. A yardstick that is told the answers stands aside, if that leaves a race."""
    fair = [rival for rival in rivals if type(rival.result.agent).instruct is Agent.instruct]
    field = fair if len(fair) > 1 else rivals
    first, *rest = sorted(field, key=lambda rival: -rival.result.mean_reward.mean)
    try:
        leads = [(rival.name, compare(first.result, rival.result)) for rival in rest]
    except ValueError:  # They did not all meet the same problems.
        return []
    among = "Of the bandit agents: " * (len(field) < len(rivals))
    return [among + line for line in who_leads(first.name, first.result.mean_reward.mean, leads)]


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
        Rival(name, result, {**style, "label": name}, min(end, len(result.best)))
        for (name, result), style in zip(named.items(), styles, strict=True)
    ]
    if "priors" in panels and not isinstance(rivals[0].result.agent, BetaThompson):
        raise ValueError("show must leave out 'priors' unless the first agent is a BetaThompson")

    def draw(*axes: Axes) -> None:
        for ax, name in zip(axes, panels, strict=True):
            PANELS[name][0](ax, rivals, end)
            marks.few_ticks(ax)

    runs = len(rivals[0].result.run_rewards)
    return Picture(
        draw,
        f"Curves over {runs:,} runs of {end:,} steps: {'; '.join(PANELS[n][1] for n in panels)}.",
        [*(_headline(rival, panels) for rival in rivals), *_lead(rivals)],
        panels=len(panels),
        numbers=lambda: _numbers(rivals, panels),
    )
