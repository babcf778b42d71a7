"""Many runs of bandit agents, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import BetaThompson, Result, lai_robbins
from rlcore.bandits.regret import has_bound
from rlcore.batch import Floats
from rlcore.bayes.posteriors import Beta, prior_counts
from rlcore.estimates import Curve, Estimate
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import RED, family_styles

Results = Result | Sequence[Result] | Mapping[str, Result]

MOST_POINTS = 1000  # A panel is narrower than this, in pixels.


@dataclass(frozen=True)
class Rival:
    result: Result
    style: dict[str, Any]  # colour, marker and label


def _points(curve: Curve, steps: int, noisy: bool) -> tuple[Floats, Floats, Floats]:
    """Steps, means and errors. A long or noisy curve is drawn as the means of short stretches;
    the band stays that of a single step, which is the wider."""
    t = np.arange(1.0, len(curve.mean) + 1)
    if steps <= MOST_POINTS and not noisy:
        return t, curve.mean, curve.sem
    starts = [0]  # The first steps stay single, since much happens there.
    while (start := starts[-1] + max(1, min(starts[-1] // 15, steps // 100))) < len(t):
        starts.append(start)
    lengths = np.diff(starts, append=len(t))
    x, mean, sem = (np.add.reduceat(y, starts) / lengths for y in (t, curve.mean, curve.sem))
    return x, mean, sem


def _reward(ax: Axes, rivals: list[Rival], steps: int) -> None:
    longest = max((rival.result for rival in rivals), key=lambda result: len(result.best))
    x, best, _ = _points(Curve(longest.best, longest.best), steps, noisy=True)
    if longest.problem.clues or longest.problem.features:  # It varies by the luck of the contexts.
        x, best = np.array([0.0, steps]), np.full(2, longest.best.mean())
    low, high = float(longest.problem.q_star.mean()), float(best.max())
    noisy = bool(longest.reward.sem.mean() > (high - low) / 40)
    for rival in rivals:
        t, mean, sem = _points(rival.result.reward, steps, noisy)
        marks.curve(ax, t, mean, sem, spaced_by_x=True, **rival.style)
        low, high = min(low, mean.min()), max(high, mean.max())
    marks.exact_line(ax, x, best, "best possible")
    ax.set(xlim=(0, steps), ylim=marks.round_out(low, high), xlabel="step", ylabel="average reward")


def _optimal(ax: Axes, rivals: list[Rival], steps: int) -> None:
    for rival in rivals:
        points = _points(rival.result.optimal, steps, noisy=len(rival.result.run_rewards) <= 1000)
        marks.curve(ax, *points, spaced_by_x=True, **rival.style)
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "runs on a best arm")
    ax.set(xlim=(0, steps), xlabel="step")


def _regret(ax: Axes, rivals: list[Rival], steps: int, log: bool = False) -> None:
    shown = (np.geomspace if log else np.linspace)(1, steps, 200).round().astype(int)
    for rival in rivals:
        regret = rival.result.regret
        t = shown[shown <= len(regret.mean)]
        marks.curve(ax, t, regret.mean[t - 1], regret.sem[t - 1], linewidth=2, **rival.style)
    ends = sorted(rival.result.regret.mean[-1] for rival in rivals)
    # On the log scale the worst of a field may leave the panel, so that the others' slopes show.
    top = marks.round_up(1.03 * (min(ends[-1], 1.4 * ends[-2]) if log and ends[2:] else ends[-1]))
    ax.set(ylim=(0, top), xlabel="step (log scale)" if log else "step", ylabel="regret")
    if log:
        problem: Any = rivals[0].result.problem
        if has_bound(problem):
            slope = lai_robbins(problem)
            marks.exact_line(ax, shown, slope * np.log(shown), f"Lai–Robbins: {slope:.1f} ln t")
        marks.log_axis(ax, "x", 1, max(steps, 2))
    else:
        ax.set_xlim(0, steps)


def _weights(ax: Axes, rivals: list[Rival], steps: int) -> None:
    """Q after n rewards = (1 − α)ⁿ Q₁ + Σ α (1 − α)ⁿ⁻ⁱ Rᵢ; a sample average gives each 1 / n."""
    n = 20
    i = np.arange(1, n + 1)
    top = 0.0
    for rival in rivals:
        if hasattr(rival.result.agent, "initial"):
            alpha = getattr(rival.result.agent, "alpha", None)
            weights = np.full(n, 1 / n) if alpha is None else alpha * (1 - alpha) ** (n - i)
            first = 0.0 if alpha is None else (1 - alpha) ** n
            marks.curve(ax, i, weights, markevery=1, markersize=5, **rival.style)
            ax.plot(-2, first, markersize=9, clip_on=False, **rival.style)
            top = max(top, first, weights.max())
    ax.set_xticks([-2, 5, 10, 15, n], ["Q₁", "R₅", "R₁₀", "R₁₅", "R₂₀"])
    ax.set(xlim=(-4, n + 1), ylim=(0, 0.26 if top < 0.25 else 1.04))
    ax.set(xlabel="oldest to newest", ylabel=f"weight after {n} pulls")


def _accuracy(ax: Axes, rivals: list[Rival], steps: int) -> None:
    """Where the right arm pays 1 and the others 0, regret counts mistakes."""
    shown = np.linspace(min(20, steps), steps, 200).round().astype(int)
    for rival in rivals:
        regret = rival.result.regret
        t = np.unique(shown.clip(max=len(regret.mean)))
        marks.curve(
            ax, t, 1 - regret.mean[t - 1] / t, regret.sem[t - 1] / t, linewidth=2, **rival.style
        )
    marks.exact_line(ax, [0, steps], 1.0, "best possible")
    marks.percent_axis(ax, "right answers so far")
    ax.set(xlim=(0, steps), xlabel="step")


def _priors(ax: Axes, rivals: list[Rival], steps: int) -> None:
    """The first agent's priors, and the true values."""
    result = rivals[0].result
    if not isinstance(result.agent, BetaThompson):
        raise ValueError("show must leave out 'priors' unless the first agent is a BetaThompson")
    for arm, counts in enumerate(prior_counts(result.agent.prior, result.problem.k)):
        x = np.linspace(0.005, 0.995, 100)
        height = Beta(*counts).density(x)
        marks.band(ax, x, arm, arm + 0.85 * height / height.max(), color=RED, alpha=0.35)
        marks.exact_line(ax, [result.problem.q_star[arm].mean()] * 2, [arm, arm + 0.92], "true θ")
    arms = np.arange(result.problem.k)
    ax.set_yticks(arms + 0.4, [f"arm {arm}" for arm in arms])
    ax.set(xlim=(0, 1), ylim=(0, len(arms)), xlabel="prior belief about θ")
    ax.yaxis.grid(False)


PANELS: dict[str, tuple[Any, str]] = {
    "reward": (_reward, "average reward at each step"),
    "optimal": (_optimal, "share of runs on a best arm"),
    "regret": (_regret, "regret"),
    "log regret": (partial(_regret, log=True), "regret against the logarithm of time"),
    "accuracy": (_accuracy, "share of right answers so far"),
    "priors": (_priors, "each arm's prior"),
    "weights": (_weights, "weight of each past reward in the estimate"),
}


def _rivals(results: Results) -> list[Rival]:
    allowed = "a result of simulate, a list of them, or a dict of them by name"
    _checks.instance("results", results, (Result, list, tuple, Mapping), allowed)
    names = [str(name) for name in results] if isinstance(results, Mapping) else None
    each = results.values() if isinstance(results, Mapping) else results
    listed = [each] if isinstance(each, Result) else list(each)
    if not listed or not all(isinstance(result, Result) for result in listed):
        raise TypeError(f"results must be {allowed}, not {_checks.brief(results)}")
    labels = names or [result.agent.label for result in listed]
    styles = family_styles(result.agent.family for result in listed)
    return [
        Rival(result, {**style, "label": label + " (again)" * labels[:index].count(label)})
        for index, (result, style, label) in enumerate(zip(listed, styles, labels, strict=True))
    ]


def _headline(rival: Rival, panels: list[str]) -> str:
    result = rival.result
    last = [f"on a best arm {result.optimal[-1].percent()}"] * ("optimal" in panels)
    last += [f"regret {result.regret[-1]}"] * any("regret" in name for name in panels)
    at_end = f" · at step {len(result.best):,}: {', '.join(last)}" if last else ""
    return f"{rival.style['label']}:  mean reward {result.mean_reward}{at_end}"


def check_panels(show: str | Sequence[str]) -> list[str]:
    names = [show] if isinstance(show, str) else list(show)
    return [_checks.one_of("show", name, PANELS) for name in names or [""]]


def curves(
    results: Results,
    *,
    show: str | Sequence[str] = ("reward", "optimal"),
    steps: int | None = None,
) -> Picture:
    """Learning curves with bands of two standard errors. `show` names the panels, and `steps`
    is the end of their axis."""
    rivals, names = _rivals(results), check_panels(show)
    end = steps or max(len(rival.result.best) for rival in rivals)

    def draw(*axes: Axes) -> None:
        for ax, name in zip(axes, names, strict=True):
            PANELS[name][0](ax, rivals, end)

    runs = len(rivals[0].result.run_rewards)
    return Picture(
        draw,
        f"Curves over {runs:,} runs of {end:,} steps: {'; '.join(PANELS[n][1] for n in names)}.",
        [_headline(rival, names) for rival in rivals],
        panels=len(names),
    )


# The parameter that a study varies in each family, and its symbol.
_STUDIED = {
    "ε-greedy": ("epsilon", "ε"),
    "gradient": ("alpha", "α"),
    "UCB": ("c", "c"),
    "optimistic": ("initial", "Q₁"),
    "softmax": ("temperature", "τ"),
}


def study(table: pd.DataFrame, *, best: float | None = None) -> Picture:
    """A parameter study: each family's mean reward against its main parameter, on a log scale.
    An agent with no such parameter is a level line. `best` is the best possible reward."""
    families = {str(name): rows for name, rows in table.groupby("family", sort=False)}
    varied = {
        name: rows.sort_values(_STUDIED[name][0])
        for name, rows in families.items()
        if name in _STUDIED and (rows[_STUDIED[name][0]] > 0).all()
    }
    values = [x for name, rows in varied.items() for x in rows[_STUDIED[name][0]]] or [1.0]
    ends = [min(values) / 1.3, max(values) * 1.3]

    def draw(ax: Axes) -> None:
        for (name, rows), style in zip(families.items(), family_styles(families), strict=True):
            if name in varied:
                (column, symbol), rows = _STUDIED[name], varied[name]
                style |= {"label": f"{name} ({symbol})", "markevery": 1, "linewidth": 2}
                marks.curve(ax, rows[column], rows["reward"], rows["sem"], **style)
            else:
                for label, reward, sem in rows[["agent", "reward", "sem"]].to_numpy():
                    marks.curve(ax, ends, [reward] * 2, [sem] * 2, label=label, **style)
        if best is not None:
            marks.exact_line(ax, ends, best, "best possible")
        marks.log_axis(ax, "x", *ends)
        ax.set(xlabel="each family's parameter (log scale)", ylabel="mean reward over all steps")

    winners = [rows.sort_values("reward").iloc[-1] for rows in families.values()]
    return Picture(
        draw,
        "Mean reward of each family of agents against its parameter.",
        [
            f"best {row['family']} agent ({row['agent']}): {Estimate(row['reward'], row['sem'])}"
            for row in winners
        ],
        height=4.2,
    )
