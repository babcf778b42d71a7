"""Learned policies: their worth over many runs, beside a look at one run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks, exact
from rlcore.batch import Floats
from rlcore.estimates import Curve, minus
from rlcore.montecarlo import SimpleLearner
from rlcore.plots.blackjack import charts
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, tint
from rlcore.plots.montecarlo import axes, results, scores
from rlcore.plots.montecarlo.grids import GridView
from rlcore.plots.montecarlo.routes import draw_routes, route
from rlcore.plots.montecarlo.scores import EARNED, FOLLOWED, GREEDY, Score
from rlcore.plots.montecarlo.wording import average, counted, size, verdict
from rlcore.tasks import Blackjack, RiskyGrid, Task
from rlcore.tasks.grid_layout import Layout
from rlcore.tasks.task import check_task


@dataclass(frozen=True)
class _CloseUp:
    """The panels that show one run's greedy policy."""

    what: str
    widths: tuple[float, ...]  # where the curves' panel has 1
    draw: Callable[..., None]
    remark: str = ""
    holds: tuple[float, ...] = ()  # values that the curves' axis keeps in view, to hold still


def _close_up(
    task: Task, score: Score, record: results.Policies, best: exact.Values | None, run: int
) -> _CloseUp | None:
    policy, runs = record.greedy[-1, run].copy(), record.runs  # A view would hold every policy.
    which = f"run {run}: " * (runs > 1)
    if isinstance(task, Blackjack) and best is not None:
        chosen = charts.choices(policy, record.seen[run])
        wrong = charts.mistakes(chosen, best)

        def chart(left: Axes, right: Axes) -> None:
            charts.draw_choices((left, right), task, chosen, wrong)
            for ax in left, right:
                ax.set_title(which + ax.get_title())

        remark = f"{counted(wrong.sum(), 'cell is', 'cells are')} wrong"
        if undecided := np.count_nonzero(chosen == charts.EITHER):
            remark += f", {undecided} undecided"
        return _CloseUp("strategy chart", (0.9, 0.9), chart, remark, (-0.24,))
    if isinstance(task, RiskyGrid) and best is not None:
        soft = score.best_soft
        aim, colour = (soft.policy, score.rival.style["color"]) if soft else (best.policy, INK)

        def lanes(ax: Axes) -> None:
            draw_routes(ax, task, policy, aim, colour)
            ax.set_title(f"{which}its route, and the best{' ε-soft' * bool(soft)} one")

        alike = sum(route(task, p) == route(task, policy) for p in record.greedy[-1])
        remark = f"{alike:,} of the {runs:,} runs take{'s' * (alike == 1)} this route" * (runs > 1)
        return _CloseUp("route", (1,), lanes, remark, (-8.5,))
    if isinstance(task.places, Layout):
        view = GridView(task, policy=policy)

        def arrows(ax: Axes) -> None:
            view.draw(ax, legend=False)
            ax.set_title(f"{which}its greedy policy")

        return _CloseUp("map", (1,), arrows)
    return None


def _look(score: Score, measure: str, alone: bool) -> dict[str, Any]:
    """A learner keeps its colour. The policy that it follows is paler, dotted and hollow."""
    style: dict[str, Any] = score.rival.style | ({"label": measure} if alone else {})
    if measure != FOLLOWED:
        return style
    colour = tint(style["color"], 0.25)
    hollow = {"markerfacecolor": "white", "markeredgecolor": colour, "linestyle": (0, (1, 1))}
    return style | hollow | {"color": colour, "label": measure * alone}


def _draw_curves(
    ax: Axes,
    field: list[Score],
    optimal: float | None,
    holds: tuple[float, ...],
    window: tuple[float, float],
    each_run: bool,
) -> None:
    episodes = [score.rival.episodes for score in field]
    last = max(1, *(x[-1] for x in episodes))
    # The first returns are single episodes', and far too noisy to share an axis with the rest.
    since = max(1, last / (100 if EARNED in field[0].curves else 1000))
    late = [x >= min(since, x[-1]) for x in episodes]
    firsts = [x[kept][0] for x, kept in zip(episodes, late, strict=True) if x[-1]]
    ends = axes.episodes_axis(ax, min(firsts, default=1), last)
    drawn: list[Any] = []
    endless: set[float] = set()
    for score, played, kept in zip(field, episodes, late, strict=True):
        # A plain policy has no past, and is drawn as a level line.
        x, points = (played[kept], kept) if played[-1] else (np.array(ends), [0, 0])
        for measure, whole in score.curves.items():
            look = _look(score, measure, len(field) == 1)
            if ((score.values[measure] if each_run else whole.mean)[points] < window[0]).any():
                look["gid"] = marks.MAY_LEAVE
            if each_run:
                axes.separate_runs(ax, x, y := score.values[measure][points], **look)
                drawn.append(y[:, : axes.SEPARATE_RUNS])
            else:
                axes.trend(ax, x, curve := Curve(whole.mean[points], whole.sem[points]), **look)
                drawn.append(axes.reach(curve))
        for values in score.values.values():
            endless.update(x[np.isnan(values[points]).any(axis=1)])
    if len(field) > 1 and any(FOLLOWED in score.values for score in field):
        look = {"linestyle": (0, (1, 1)), "linewidth": 2, "marker": "", "color": INK}
        marks.key(ax, "as followed, with exploring", **look)
    if optimal is not None:
        marks.exact_line(ax, ends, optimal, "optimal")
        drawn.append(optimal)
    for score in {s.epsilon: s for s in field if s.best_soft}.values():
        if score.best_soft:
            label = "best ε-soft" if len(field) == 1 else f"best {score.epsilon:.2g}-soft"
            colour = score.rival.style["color"]
            marks.exact_line(ax, ends, score.best_soft.start_value, label, color=colour)
            drawn.append(score.best_soft.start_value)
    ax.set_ylim(axes.holding(holds, *(np.clip(values, *window) for values in drawn)))
    if endless:
        foot = np.full(len(endless), np.dot(ax.get_ylim(), [0.97, 0.03]))
        ax.plot(
            sorted(endless), foot, "x", color=INK, label="left out: a policy that may never end"
        )
    if not firsts:
        ax.set(xticks=[], xlabel="")
    marks.few_ticks(ax)


def _worth(values: Floats) -> str:
    """What a policy is worth, from its value in each run."""
    ending = values[~np.isnan(values)]
    if len(ending) == len(values):
        return f"is worth {average(values)}"
    if len(ending) == 0:
        return "may never end an episode, so it has no value at γ = 1"
    stuck = f"{len(values) - len(ending):,} of {len(values):,} runs"
    return f"may never end in {stuck}, and otherwise is worth {average(ending)}"


def _alone(score: Score, optimal: float | None) -> list[str]:
    played = size(score.rival.episodes[-1], score.rival.runs)
    if EARNED in score.curves:
        return [
            f"Over {played} it earned {average(score.finals)} an episode, and "
            f"{score.curves[EARNED][-1]} at the end. This task has no exact values."
        ]
    greedy = score.values[GREEDY][-1]
    line = f"After {played} the greedy policy" if score.rival.episodes[-1] else "The policy"
    line += f" {_worth(greedy)}"
    if optimal is not None and np.isnan(greedy).any():
        line += f"; the optimal, {optimal:z.4g}"
    elif optimal is not None and np.allclose(greedy, optimal, rtol=1e-9, atol=1e-12):
        line += ", which is optimal"
    elif optimal is not None:
        gap = average(optimal - greedy).split()[0]  # with the digits that its error supports
        line += f": that is {gap} below the optimal {optimal:z.4g}"
    lines = [f"{line}."]
    if FOLLOWED in score.values:
        soft = score.best_soft
        lines.append(
            f"The policy followed{f' (ε = {score.epsilon:.2g})' * bool(score.epsilon)} "
            + _worth(score.values[FOLLOWED][-1])
            + (f"; the best such one, {soft.start_value:z.4g}." if soft else ".")
        )
    return lines


def _rivals(field: list[Score]) -> list[str]:
    finals = {score.rival.label: score.finals for score in field}
    if EARNED in field[0].curves:
        lines = [f"{name}: earned {average(v)} an episode" for name, v in finals.items()]
        return [*lines, verdict(finals, "in return earned while learning")]
    lines = [
        f"{score.rival.label}: "
        + " · ".join(f"the {name} {_worth(values[-1])}" for name, values in score.values.items())
        for score in field
    ]
    ending = {name: values for name, values in finals.items() if not np.isnan(values).any()}
    if len(ending) == len(finals):
        return [*lines, verdict(finals, "in greedy value")]
    if len(ending) == 1:
        return [*lines, f"“{next(iter(ending))}” leads: only its greedy policy ends in every run."]
    among = ["Of those that always end: " + verdict(ending, "in greedy value")] if ending else []
    return [*lines, *among]


def _discount(given: float, records: Iterable[results.Policies]) -> float:
    """Runs know their own. 1, the default, says nothing against them."""
    given = _checks.number("discount", given, 0, 1)
    known = {record.source.discount for record in records if record.source}
    if len(known) > 1:
        raise ValueError(f"learned must hold runs at one discount, not at {sorted(known)}")
    if known and given not in {1, *known}:
        raise ValueError(
            f"discount must be left out, or be the runs' {min(known):g}, not {given:g}"
        )
    return min(known, default=given)


def _table(score: Score, measure: str, each_run: bool) -> pd.DataFrame:
    rival, curve = score.rival, score.curves[measure]
    if each_run:
        return results.run_table(rival, measure=measure, value=score.values[measure])
    left_out = np.isnan(score.values[measure]).sum(axis=1) if score.values else 0
    return pd.DataFrame(
        {"learner": rival.label, "episodes": rival.episodes, "measure": measure}
        | {"value": curve.mean, "sem": curve.sem, "endless runs": left_out}
    )


def control(
    task: Task,
    learned: results.Rivals,
    *,
    discount: float = 1.0,
    each_run: bool = False,
    run: int = 0,
) -> Picture:
    """The exact value of the greedy policy as it was learned, and of the policy followed.

    `learned` is a result of `mc.learn`, `mc.on_policy` or `mc.exploring_starts`, a plain policy or
    Q, or several of those in a list, or in a dict by name. The curves are means over the runs, or
    with `each_run`, the first 20 runs one by one. Beside them is the first learner's chart, route
    or map in one `run`, counted from 0. A task with no exact values gets the return earned.
    `discount` is for what does not know its own; a result of `mc.learn` does.
    """
    check_task(task)
    each_run = _checks.flag("each_run", each_run)
    pairs = results.rival_policies("learned", learned, task)
    rivals, records = zip(*pairs, strict=True)
    discount, runs = _discount(discount, records), records[0].runs
    run = _checks.count("run", run, runs - 1, low=0)
    if scored := scores.has_rules(task):
        field = [scores.exact_score(task, rival, record, discount) for rival, record in pairs]
    elif each_run:
        raise ValueError("each_run must be False for a task with no exact values, not True")
    else:
        field = [scores.earned_score(rival, record) for rival, record in pairs]
    best = scores.best(task, discount) if scored else None
    optimal = best.start_value if best else None
    close_up = _close_up(task, field[0], records[0], best, run)

    holds = close_up.holds if close_up else ()
    window = scores.window(task, discount, best.start_value, field) if best else (-np.inf, np.inf)

    headline = _alone(field[0], optimal) if len(field) == 1 else _rivals(field)
    notes = []
    if close_up and (len(field) > 1 or (runs > 1 and close_up.remark)):
        whose = f" ({rivals[0].label})" * (len(field) > 1)
        remark = f": {close_up.remark}" * bool(close_up.remark)
        notes.append(f"On the left is run {run}{whose}{remark}.")
    elif close_up and close_up.remark:
        notes.append(f"{close_up.remark}.")
    notes += [
        f"The policy of “{rival.label}” never changed."
        for rival, record in pairs
        if record.source and isinstance(record.source.learner, SimpleLearner)
        if (record.followed == record.followed[0]).all()
    ]
    if scored and not best:
        notes.append(
            "No policy is optimal at γ = 1: some state never ends, or a loop pays for ever."
        )
    if cut := sum(record.unfinished for record in records):
        notes.append(f"{counted(cut, 'episode was', 'episodes were')} cut short.")

    title = "exact value of the start" if scored else "return while learning"

    def draw(*panels: Axes) -> None:
        if close_up:
            close_up.draw(*panels[:-1])
        _draw_curves(panels[-1], field, optimal, holds, window, each_run)
        panels[-1].set_title(title)

    def numbers() -> pd.DataFrame:
        tables = [_table(score, name, each_run) for score in field for name in score.curves]
        return pd.concat(tables, ignore_index=True)

    description = f"The {title}, over {results.sizes(rivals)}"
    return Picture(
        draw,
        description + (f", and one run's {close_up.what}." if close_up else "."),
        [minus(line) for line in (*headline, " ".join(notes)) if line],
        (*close_up.widths, 1.1) if close_up else 1,
        left=0.75,
        gap=0.7,
        numbers=numbers,
    )
