"""Learned policies: their value over many runs, beside the policy of the first run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks, exact
from rlcore.batch import Floats
from rlcore.montecarlo import Runs
from rlcore.plots.blackjack import charts
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, tint
from rlcore.plots.montecarlo import cliff, curves, grids, inputs
from rlcore.plots.rivals import Styles, styles_of, verdict
from rlcore.plots.words import counted, number
from rlcore.tasks import Blackjack, RiskyGrid, Task
from rlcore.tasks.grid import Layout
from rlcore.tasks.task import EndlessError, check_task

GREEDY, FOLLOWED = "greedy policy", "policy followed"
DOTTED: dict[str, Any] = {"linestyle": (0, (1, 1)), "markerfacecolor": "white"}


class _FirstRun(NamedTuple):
    """The panels that show the first run's greedy policy."""

    widths: tuple[float, ...] = ()
    draw: Callable[..., object] = lambda: None
    remark: tuple[str, str] = "", ""  # a column of the summary, and its cell
    lowest: float = np.nan  # a value that the curves' axis keeps in view, to hold still in a lab


def control(
    task: Task,
    learned: inputs.Rivals,
    *,
    each_run: bool = False,
    colours: Sequence[str] | None = None,
) -> Picture:
    """The exact value of the greedy policy as it was learned, and of the policy followed.

    `learned` is a result of `mc`, an array that is a policy or Q, or several of those in a list, or
    in a dict by name. An array is scored at the results' discount, or at 1. The curves are means
    over the runs, or with `each_run`, the first 20 runs one by one. Beside them is the first run's
    chart, route or map. A task with no exact values gets the return earned.
    """
    check_task(task)
    each_run, results = _checks.flag("each_run", each_run), inputs.rivals("learned", learned)
    policies = {name: inputs.policies("learned", result, task) for name, result in results.items()}
    styles, first = styles_of(results, colours), next(iter(results))
    discount, *others = {one.discount for one in results.values() if isinstance(one, Runs)} or {1.0}
    if others:
        raise ValueError(f"learned must be at one discount, not at {discount:g} and {others[0]:g}")
    if not inputs.rules_of(task):
        return _earned(results, styles, each_run)

    best, parts, finals, aims = _best(task, discount, 0), [], {}, {}
    optimal = best.start_value if best else np.nan
    cells: dict[str, dict[str, str]] = {name: {} for name in results}
    for name, (episodes, greedy, followed, seen) in policies.items():
        stacks = {GREEDY: greedy}
        if not np.allclose(followed[-1, 0, seen], greedy[-1, 0, seen]):
            stacks[FOLLOWED] = followed
        for measure, stack in stacks.items():
            values = exact.start_values(task, stack, discount=discount)  # (checkpoints, runs)
            rows = curves.table(episodes, "value", values, each_run, learner=name, measure=measure)
            rows["endless runs"] = rows["value"].isna() if each_run else np.isnan(values).sum(1)
            parts.append(rows.assign(optimal=optimal))
            cells[name][measure] = _worth(values[-1])
            if measure == GREEDY:
                finals[name] = values[-1]
        epsilon = _epsilon(results[name]) if FOLLOWED in stacks else 0
        if 0 < epsilon < 1 and (soft := _best(task, discount, epsilon)):
            aims[name] = soft
            cells[name]["best ε-soft policy"] = f"{number(soft.start_value)} (ε = {epsilon:.2g})"
    table = pd.concat(parts, ignore_index=True)
    table["best ε-soft"] = table["learner"].map({n: aim.start_value for n, aim in aims.items()})
    left = _first_run(task, policies[first], best, aims.get(first), styles[first]["color"])
    if left.widths:
        column, cell = left.remark
        cells[first][column] = cell

    def draw(*panels: Axes) -> None:
        left.draw(*panels[:-1])
        _draw_curves(panels[-1], table, styles, left.lowest)

    headline = _headline(curves.after(p.episodes[-1] for p in policies.values()), finals, optimal)
    description = f"The exact value of the start, over {counted(len(finals[first]), 'run')}."
    panels, summary = (*left.widths, 1.1), curves.summary(cells)
    return Picture(
        draw, description, headline, panels, left=0.75, gap=0.7, summary=summary, data=table
    )


def _earned(results: dict[str, Any], styles: Styles, each_run: bool) -> Picture:
    """The return while learning, for a task that has no exact values."""
    if each_run or not all(isinstance(result, Runs) for result in results.values()):
        raise ValueError(
            "learned must be results of mc, and each_run False, for a task with no exact values"
        )
    parts, finals = {}, {name: result.run_returns for name, result in results.items()}
    for name, result in results.items():
        returns = {"return": result.returns.mean, "return sem": result.returns.sem}
        rows = pd.DataFrame({"learner": name, "episodes": result.checkpoints} | returns)
        # The first returns are those of single episodes, and too noisy to share an axis.
        parts[name] = rows[result.checkpoints >= result.checkpoints[-1] / 100]
    table = pd.concat(parts.values(), ignore_index=True)

    def draw(ax: Axes) -> None:
        for name, rows in parts.items():
            curves.draw(ax, rows, "return", **styles[name])
        curves.episodes_axis(ax, table["episodes"])
        curves.value_axis(ax, table["return"].quantile([0.25, 1]), curves.extent(table, "return"))
        ax.set_ylabel("return while learning")

    summary = pd.Series(finals).map(curves.average).to_frame("average return")
    headline = f"The learner has earned {summary.iloc[0, 0]!s} an episode."
    if len(finals) > 1:
        headline = verdict(finals, "average return")
    return Picture(draw, "The return while learning.", headline, summary=summary, data=table)


def _best(task: Task, discount: float, epsilon: float) -> exact.Values | None:
    """None if there is no best policy: at discount 1, a loop may pay for ever."""
    try:
        return exact.solve(task, epsilon=epsilon, discount=discount)
    except EndlessError:
        return None


def _epsilon(result: Runs) -> float:
    """The last ε of an on-policy, ε-greedy learner, and 0 for others. It is read off the policy,
    so a student's learner has one too."""
    # The least likely action has ε / |A(s)|, unless all of the state's actions tie.
    allowed = result.task.allowed
    shares = np.where(allowed, result.policy, 1).min(axis=-1) * allowed.sum(axis=1)
    regular = np.isclose(shares, shares.min(), atol=0) | np.isclose(shares, 1)
    on_policy = np.allclose(result.target, result.policy)
    return float(f"{shares.min():.6g}") if on_policy and regular.all() else 0.0


def _worth(values: Floats) -> str:
    """What a policy is worth, from its value in each run."""
    if endless := np.isnan(values).sum():
        return f"may never end an episode in {endless:,} of {counted(len(values), 'run')}"
    return curves.average(values)


def _headline(opening: str, finals: dict[str, Floats], optimal: float) -> str:
    ending = {name: values for name, values in finals.items() if not np.isnan(values).any()}
    if len(finals) == len(ending) > 1 and min(map(len, finals.values())) > 1:
        return verdict(finals, GREEDY)
    name = max(ending, key=lambda name: ending[name].mean(), default=next(iter(finals)))
    subject = f"{opening}, the greedy policy" + (f" of “{name}”" if len(finals) > 1 else "")
    if not ending:
        return f"{subject} {_worth(finals[name])}."
    sentence = f"{subject} is worth {_worth(finals[name])}"
    if np.isnan(optimal):
        return f"{sentence}; no policy is optimal, since a loop pays for ever or never ends."
    if np.allclose(finals[name], optimal, rtol=1e-9, atol=1e-12):
        return f"{sentence}, which is optimal."
    return f"{sentence}, and the optimal policy is worth {number(optimal)}."


def _draw_curves(ax: Axes, table: pd.DataFrame, styles: Styles, lowest: float) -> None:
    played, optimal = table.groupby("learner")["episodes"].transform("max"), table["optimal"][0]
    shown = table[table["episodes"] >= played / 1000]
    alone, x = len(styles) == 1, shown["episodes"].clip(lower=1)
    for (name, measure), rows in shown.groupby(["learner", "measure"], sort=False):
        look: dict[str, Any] = styles[str(name)] | {"label": measure if alone else name}
        if measure == FOLLOWED:  # It keeps the learner's colour, but is paler, dotted and hollow.
            pale = tint(look["color"], 0.25)
            look |= DOTTED | {"color": pale, "markeredgecolor": pale}
            look["label"] = measure if alone else ""
        if rows["episodes"].any():
            curves.draw(ax, rows, "value", **look)
        else:  # A plain policy has no history.
            curves.level(ax, rows["value"].iloc[0], linestyle="-", **look)
    if not alone and FOLLOWED in table["measure"].to_numpy():
        marks.key(ax, FOLLOWED, linewidth=2, marker="", color=INK, **DOTTED)
    if not np.isnan(optimal):
        curves.level(ax, optimal, "optimal")
    aims = table.dropna(subset="best ε-soft").drop_duplicates("best ε-soft")
    for name, aim in zip(aims["learner"], aims["best ε-soft"], strict=True):
        label = "best ε-soft" if len(aims) == 1 else f"best ε-soft for “{name}”"
        curves.level(ax, aim, label, color=styles[name]["color"])
    if len(endless := x[shown["endless runs"] > 0]):
        label, foot = "left out: a policy that may never end", np.full(len(endless), 0.03)
        ax.plot(endless, foot, "x", color=INK, label=label, transform=ax.get_xaxis_transform())
    curves.episodes_axis(ax, x)
    ax.xaxis.set_visible(bool(played.any()))
    # Most of the axis goes to the values between the best rival's usual one and the optimum.
    typical = shown.groupby("learner")["value"].quantile(0.5).max()
    usual = [optimal, optimal - abs(optimal) / 4, lowest, typical, *aims["best ε-soft"]]
    # No policy is worth more than the optimal one, however wide its band.
    curves.value_axis(ax, usual, np.fmin(curves.extent(shown, "value"), optimal))
    ax.set_title("exact value of the start")


def _first_run(
    task: Task,
    learned: inputs.Policies,
    best: exact.Values | None,
    best_soft: exact.Values | None,
    colour: str,
) -> _FirstRun:
    policy, runs = learned.greedy[-1, 0], len(learned.greedy[-1])
    which = "first run: " if runs > 1 else ""
    if isinstance(task, Blackjack) and best:
        chart = charts.policy_table(policy, best, learned.seen)

        def draw_chart(*panels: Axes) -> None:
            charts.draw_policy(panels, chart, which)

        return _FirstRun((0.9, 0.9), draw_chart, ("in the chart", charts.mistakes(chart)), -0.24)
    if isinstance(task, RiskyGrid) and best:
        route, aim = cliff.route(task, policy), cliff.route(task, (best_soft or best).policy)

        def draw_routes(ax: Axes) -> None:
            cliff.draw_map(ax, task.columns, route, "learned route", colour)
            # The best route is dashed, in the colour of the line that shows its value.
            marks.exact_line(ax, range(len(aim)), aim, color=colour if best_soft else INK)
            kind = "best ε-soft" if best_soft else "optimal"
            ax.set_title(f"{which}learned route and {kind} route")

        alike = sum(cliff.route(task, other) == route for other in learned.greedy[-1])
        remark = "runs with the route shown", f"{alike:,} of {runs:,}"
        return _FirstRun((1,), draw_routes, remark, -8.5)
    if isinstance(layout := task.places, Layout):
        states = grids.state_table(task, layout, None, policy)

        def draw_arrows(ax: Axes) -> None:
            grids.draw_map(ax, layout, states, (3.7, 2.4))
            ax.set_title(f"{which}greedy policy")

        return _FirstRun((1,), draw_arrows, ("on the map", f"run 1 of {runs:,}"))
    return _FirstRun()
