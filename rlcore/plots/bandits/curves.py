"""The learning curves of bandit agents, side by side, over many runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import (
    UCB,
    Agent,
    BetaThompson,
    EpsilonGreedy,
    Result,
    Softmax,
    compare,
    lai_robbins,
)
from rlcore.bandits.problems import has_bound
from rlcore.batch import Floats
from rlcore.bayes.posteriors import Beta, prior_counts
from rlcore.estimates import Estimate, minus
from rlcore.plots.bandits.beliefs import outline
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.rivals import Styles, named, styles_of, verdict
from rlcore.plots.words import counted

MOST_POINTS = 1000  # A panel has fewer pixels than this from left to right.
MOST_ARMS = 10  # in the panels of the arms
WEIGHTED_REWARDS = 20  # in the panel of weights


@dataclass(frozen=True)
class Race:
    """What the panels draw. It holds no `Result`, which is large, since a lab keeps many races."""

    table: pd.DataFrame
    styles: Styles
    steps: int
    runs: int
    arm_values: list[float]  # the median, the mean and the largest, each averaged over runs
    has_contexts: bool
    bound: float | None  # the slope of the Lai–Robbins bound

    def agents(self, column: str) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
        """The rows of each agent that have a value in this column, and the style of its line."""
        for name, rows in self.table.dropna(subset=column).groupby("agent", sort=False):
            yield rows, self.styles[str(name)]


def _points(rows: pd.DataFrame, *columns: str, noisy: bool) -> list[Floats]:
    """The steps and these columns. A long or noisy curve is drawn as the means of short stretches
    of steps. Its band stays that of a single step, which is wider than that of such a mean."""
    steps, series = len(rows), [rows[name].to_numpy(float) for name in ("step", *columns)]
    if steps <= MOST_POINTS and not noisy:
        return series
    starts = [0]  # The stretches are short at first, since much happens there.
    while (start := starts[-1] + max(1, min(starts[-1] // 15, steps // 100))) < steps:
        starts.append(start)
    return [np.add.reduceat(y, starts) / np.diff(starts, append=steps) for y in series]


def _reward(ax: Axes, race: Race) -> None:
    agents = list(race.agents("reward"))
    longest = max((rows for rows, _ in agents), key=len)
    x, best = _points(longest, "best_reward", noisy=True)
    if race.has_contexts or np.ptp(best) < 1e-9:  # With contexts, it varies only by chance.
        x, best = np.array([0.0, race.steps]), np.full(2, longest["best_reward"].mean())
    median, mean, largest = race.arm_values
    drawn = [best, np.array([mean])]  # The mean is what pulling at random earns.
    noisy = longest["reward_sem"].mean() > np.ptp(np.concatenate(drawn)) / 40
    for rows, style in agents:
        step, reward, sem = _points(rows, "reward", "reward_sem", noisy=noisy)
        marks.curve(ax, step, reward, sem, spaced_by_x=True, **style)
        drawn.append(reward)
    marks.exact_line(ax, x, best, "best possible")
    # If a few arms are far worse than the rest, the range that matters is that of the rest.
    has_outliers = median - mean > 10 * (largest - median)
    marks.value_axis(ax, median if has_outliers else largest, largest, *drawn)
    ax.set(xlim=(0, race.steps), xlabel="step", ylabel="average reward")


def _optimal(ax: Axes, race: Race) -> None:
    for rows, style in race.agents("optimal"):
        points = _points(rows, "optimal", "optimal_sem", noisy=race.runs <= 1000)
        marks.curve(ax, *points, spaced_by_x=True, **style)
    marks.exact_line(ax, [0, race.steps], 1.0, "best possible")
    marks.percent_axis(ax, "best arm chosen")
    ax.set(xlim=(0, race.steps), xlabel="step")


def _smooth_curve(ax: Axes, rows: pd.DataFrame, column: str, steps: Floats, **style: Any) -> None:
    """A curve that needs only a few of its steps."""
    rows = rows.iloc[np.unique(steps.round().astype(int)) - 1]
    x, mean, sem = (rows[name].to_numpy(float) for name in ("step", column, f"{column}_sem"))
    marks.curve(ax, x, mean, sem, linewidth=2, **style)


def _regret(ax: Axes, race: Race, log: bool = False) -> None:
    agents = list(race.agents("regret"))
    ends = sorted(rows["regret"].iloc[-1] for rows, _ in agents)
    # With a log scale the worst agent may leave the panel, so that the others' slopes can be seen.
    top = marks.round_up(1.03 * (min(ends[-1], 1.4 * ends[-2]) if log and ends[2:] else ends[-1]))
    for rows, style in agents:
        steps = np.geomspace(1, len(rows), 200) if log else np.linspace(1, len(rows), 200)
        gid = marks.MAY_LEAVE if rows["regret"].iloc[-1] > top else marks.CURVE
        _smooth_curve(ax, rows, "regret", steps, gid=gid, **style)
    ax.set(xlim=(0, race.steps), ylim=(0, top), xlabel="step", ylabel="regret")
    if log:
        marks.log_axis(ax, "x", 1, max(race.steps, 2))
        ax.set_xlabel("step (log scale)")
    if log and race.bound is not None:
        label, ends = f"Lai–Robbins: {race.bound:.1f} ln t", [1, race.steps]
        marks.exact_line(ax, ends, race.bound * np.log(ends), label, gid=marks.MAY_LEAVE)


def _accuracy(ax: Axes, race: Race) -> None:
    for rows, style in race.agents("accuracy"):
        steps = np.linspace(min(20, len(rows)), len(rows), 200)
        _smooth_curve(ax, rows, "accuracy", steps, **style)
    marks.exact_line(ax, [0, race.steps], 1.0, "best possible")
    marks.percent_axis(ax, "right answers so far")
    ax.set(xlim=(0, race.steps), ylim=(min(0, race.table["accuracy"].min()), 1.02), xlabel="step")


def _weights(ax: Axes, race: Race) -> None:
    for rows, style in race.agents("weight"):
        first, *weights = rows["weight"]
        marks.curve(ax, range(1, len(rows)), weights, markevery=1, markersize=5, **style)
        ax.plot(-2, first, markersize=9, clip_on=False, **style)
    ax.set_xticks([-2, 5, 10, 15, 20], ["Q₁", "R₅", "R₁₀", "R₁₅", "R₂₀"])
    top = 0.26 if race.table["weight"].max() < 0.25 else 1.04
    ax.set(xlim=(-4, WEIGHTED_REWARDS + 1), ylim=(0, top))
    ax.set(xlabel="oldest to newest", ylabel=f"weight after {WEIGHTED_REWARDS} pulls")


def _priors(ax: Axes, race: Race) -> None:
    rows, style = next(race.agents("prior_successes"))
    priors = rows[["prior_successes", "prior_failures", "q_star"]].to_numpy()
    for arm, (successes, failures, q_star) in enumerate(priors):
        x, height = outline(Beta(successes, failures), (0, 1))
        top = arm + 0.85 * height / height.max()
        marks.band(ax, x, arm, top, color=style["color"], alpha=0.35, linewidth=1)
        marks.exact_line(ax, [q_star, q_star], [arm, arm + 0.92], "true θ")
    arms = np.arange(0, len(rows), 1 + len(rows) // 11)
    ax.set_yticks(arms + 0.4, rows["arm_name"].iloc[arms])
    ax.set(xlim=(0, 1), ylim=(0, len(rows)), xlabel="prior belief about θ")
    ax.yaxis.grid(False)


def _arms(left: Axes, right: Axes, race: Race) -> None:
    """A row for each arm: how often each agent pulled it, and the average of its rewards."""
    agents = list(race.agents("pulls"))
    height = 0.6 / len(agents)
    for index, (rows, style) in enumerate(agents):
        y, colour = np.arange(len(rows)) + 0.35 + (index + 0.5) * height, style["color"]
        left.barh(y, rows["pulls"], height, xerr=2 * rows["pulls_sem"], color=colour)
        margin = 2 * rows["average_sem"]
        right.hlines(y, rows["average"] - margin, rows["average"] + margin, colour)
        right.plot(rows["average"], y, linestyle="", markersize=8, **style)
    for arm, (name, q_star) in enumerate(zip(rows["arm_name"], rows["q_star"], strict=True)):
        left.text(0.01, arm + 0.3, name, transform=left.get_yaxis_transform())
        marks.exact_line(right, [q_star, q_star], [arm + 0.25, arm + 1], "true value")
    low, high = marks.extent(rows["q_star"])
    usual = low - (high - low) / 2, high + (high - low) / 4
    left.set(xlim=(0, race.steps), xlabel="pulls of each arm")
    right.set(xlim=marks.widened(usual, race.table["average"]), xlabel="its sample average")
    for ax in (left, right):
        ax.set(ylim=(len(rows) + 0.05, 0), yticks=[])


PANELS: dict[str, tuple[Callable[..., None], str]] = {
    "reward": (_reward, "average reward at each step"),
    "optimal": (_optimal, "how often the best arm is chosen"),
    "regret": (_regret, "regret"),
    "log regret": (partial(_regret, log=True), "regret against the logarithm of time"),
    "accuracy": (_accuracy, "share of right answers so far"),
    "arms": (_arms, "each arm's pulls and sample average"),
    "priors": (_priors, "each arm's prior"),
    "weights": (_weights, "weight of each past reward in the estimate"),
}


def _step_rows(result: Result, panels: list[str]) -> dict[str, Any]:
    step = np.arange(1, len(result.best) + 1)
    rows: dict[str, Any] = {"step": pd.array(step, dtype="Int64")}
    for name in ("reward", "optimal", "regret"):
        rows |= {name: getattr(result, name).mean, f"{name}_sem": getattr(result, name).sem}
    if "accuracy" in panels:  # Where the right arm pays 1 and the others 0, regret counts mistakes.
        rows |= {"accuracy": 1 - rows["regret"] / step, "accuracy_sem": rows["regret_sem"] / step}
    return rows | {"best_reward": result.best}


def _weight_rows(alpha: float | None) -> dict[str, Any]:
    # Q after n rewards is (1 − α)ⁿ Q₁ + Σ α (1 − α)ⁿ⁻ⁱ Rᵢ. A sample average is Σ Rᵢ / n.
    n, i = WEIGHTED_REWARDS, np.arange(1, WEIGHTED_REWARDS + 1)
    if alpha is None:
        weights = np.append(0, np.full(n, 1 / n))
    else:
        weights = np.append((1 - alpha) ** n, alpha * (1 - alpha) ** (n - i))
    return {"term": ["Q1", *(f"R{index}" for index in i)], "weight": weights}


def _arm_rows(result: Result) -> dict[str, Any]:
    return {
        "arm": pd.array(np.arange(result.problem.k), dtype="Int64"),
        "arm_name": list(map(result.problem.arm_name, range(result.problem.k))),
        "q_star": result.problem.q_star.mean(axis=1),
    }


def _with_agent(name: str, rows: dict[str, Any]) -> pd.DataFrame:
    """As an object, the name is stored once. A column of text would copy it into every row, and a
    lab could then keep fewer pictures."""
    table = pd.DataFrame(rows)
    table.insert(0, "agent", pd.Series(name, table.index, dtype=object))
    return table


def _table(results: dict[str, Result], panels: list[str]) -> pd.DataFrame:
    """A row for each agent and step. Any weights, arms and priors follow, in rows with no step."""
    parts = [(name, _step_rows(result, panels)) for name, result in results.items()]
    if "weights" in panels:
        for name, result in results.items():
            if isinstance(result.agent, EpsilonGreedy | UCB | Softmax):
                parts.append((name, _weight_rows(result.agent.alpha)))
        if len(parts) == len(results):
            raise ValueError("show must leave out 'weights' unless an agent keeps an average Q")
    if "arms" in panels:
        for name, result in results.items():
            _checks.at_most("the number of arms, to show 'arms',", result.problem.k, MOST_ARMS)
            scores: Any = result.arms().drop(columns="value").to_dict("list")
            parts.append((name, _arm_rows(result) | scores))
    if "priors" in panels:
        name, result = next(iter(results.items()))
        if not isinstance(result.agent, BetaThompson):
            raise ValueError("show must leave out 'priors' unless a BetaThompson comes first")
        S, F = prior_counts(result.agent.prior, result.problem.k).T
        parts.append((name, _arm_rows(result) | {"prior_successes": S, "prior_failures": F}))
    return pd.concat([_with_agent(name, rows) for name, rows in parts], ignore_index=True)


def _summary(result: Result, panels: list[str]) -> dict[str, object]:
    row: dict[str, object] = {"average reward": result.mean_reward}
    regret, steps = result.regret[-1], len(result.best)
    if "optimal" in panels:
        row["on a best arm at the end"] = result.optimal[-1].percent()
    if "accuracy" in panels:
        row["right answers"] = Estimate(1 - regret.mean / steps, regret.sem / steps).percent()
    if "regret" in panels or "log regret" in panels:
        row["regret at the end"] = regret
    if "arms" in panels and result.problem.k <= 4:  # The table has no room for more.
        for arm, (pulls, average) in enumerate(result.arms()[["pulls", "average"]].to_numpy()):
            cell = f"{pulls:,.0f} pulls, average {average:z.3f}" if pulls else "no pulls"
            row[result.problem.arm_name(arm)] = minus(cell)
    return row


def _headline(results: dict[str, Result]) -> str:
    (name, first), *others = results.items()
    if not others:
        return f"“{name}” earns an average reward of {first.mean_reward}."
    try:
        for _, other in others:
            compare(first, other)
    except ValueError:
        return "These agents did not meet the same problems, so no leader is named."
    scores = {name: result.run_rewards for name, result in results.items()}
    # An agent that is told the right answers is there for comparison, and does not compete.
    untold = [name for name in results if type(results[name].agent).instruct is Agent.instruct]
    if 1 < len(untold) < len(results):
        sentence = verdict({name: scores[name] for name in untold}, "average reward")
        return f"Among the bandit agents, {sentence[0].lower()}{sentence[1:]}"
    return verdict(scores, "average reward")


def check_panels(show: str | Sequence[str]) -> list[str]:
    names: Sequence[Any] = show if isinstance(show, list | tuple) and show else [show]
    return [_checks.one_of("show", name, PANELS) for name in names]


def curves(
    results: Result | Sequence[Result] | Mapping[str, Result],
    *,
    show: str | Sequence[str] = ("reward", "optimal"),
    colours: Sequence[str] | None = None,
) -> Picture:
    """Learning curves with bands of two standard errors, and who leads. `show` names the panels:
    any of "reward", "optimal", "regret", "log regret", "accuracy", "arms", "priors", "weights"."""
    results = named("results", results, Result, "a result of simulate, or a list or dict of them")
    panels, first = check_panels(show), next(iter(results.values()))
    problem: Any = first.problem
    race = Race(
        table=_table(results, panels),
        styles=styles_of(results, colours),
        steps=max(len(result.best) for result in results.values()),
        runs=len(first.run_rewards),
        arm_values=[f(problem.q_star, axis=0).mean() for f in (np.median, np.mean, np.max)],
        has_contexts=bool(problem.clues or problem.features),
        bound=lai_robbins(problem) if "log regret" in panels and has_bound(problem) else None,
    )
    counts = [2 if name == "arms" else 1 for name in panels]  # of axes

    def draw(*axes: Axes) -> None:
        free = iter(axes)
        for name, count in zip(panels, counts, strict=True):
            PANELS[name][0](*islice(free, count), race)

    size = f"{counted(race.runs, 'run')} of {counted(race.steps, 'step')}"
    description = f"Curves over {size}: {'; '.join(PANELS[name][1] for name in panels)}."
    summary = pd.DataFrame([_summary(one, panels) for one in results.values()], list(results))
    headline = _headline(results)
    return Picture(draw, description, headline, sum(counts), summary=summary, data=race.table)
