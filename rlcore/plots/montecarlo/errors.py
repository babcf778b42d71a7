"""How the error of Monte Carlo estimates falls as the episodes add up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import Curve, minus
from rlcore.exact import Values
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK
from rlcore.plots.montecarlo import axes, results
from rlcore.plots.montecarlo.wording import counted, verdict

MAX_GROUPS = 4


def errors(
    runs: results.Rivals,
    truth: Values,
    *,
    state: int,
    first_guess: float = 0.0,
    each_run: bool = False,
) -> Picture:
    """One state's estimate over many runs: its mean, which shows any bias, and its typical error.

    `runs` is a result of `mc.learn` or `mc.repeat`, an array of V that is (episodes, states) or
    (episodes, runs, states), or several of those in a list, or in a dict by name. A run that has no
    estimate yet is scored at `first_guess`. `each_run` draws the first 20 runs one by one instead.
    """
    task = results.check_truth(truth).task
    state = _checks.count("state (an index, from task.state(…))", state, task.n_states - 1, low=0)
    first_guess = _checks.number("first_guess", first_guess)
    exact = float(truth.v[state])
    rivals = [
        (rival, np.nan_to_num(record.of(state), nan=first_guess))
        for rival, record in results.rival_predictions("runs", runs, truth)
    ]
    if _checks.flag("each_run", each_run):
        return _each_run(rivals, exact)
    curves = [(r, results.over_runs(v.T), marks.root_mean((v.T - exact) ** 2)) for r, v in rivals]
    size, span = marks.round_up(abs(exact)), results.span(rival for rival, _ in rivals)

    def draw(left: Axes, right: Axes) -> None:
        for rival, mean, error in curves:
            axes.trend(left, rival.episodes, mean, **rival.style)
            axes.trend(right, rival.episodes, error, **rival.style)
        for ax in left, right:
            ends = axes.episodes_axis(ax, *span)
        marks.exact_line(left, ends, exact, "exact value")
        reaches = (axes.reach(mean) for _, mean, _ in curves)
        left.set(ylim=axes.holding([0, 1.25 * exact], *reaches), ylabel="mean estimate")
        marks.few_ticks(left)
        axes.error_axis(right, [size / 10, size], *(axes.reach(error) for *_, error in curves))

    def numbers() -> pd.DataFrame:
        return pd.concat(
            [
                pd.DataFrame(
                    {"learner": rival.label, "episodes": rival.episodes}
                    | {"mean": mean.mean, "mean sem": mean.sem, "exact": exact}
                    | {"error": error.mean, "error sem": error.sem}
                )
                for rival, mean, error in curves
            ],
            ignore_index=True,
        )

    headline = [
        f"{rival.label}, at episode {rival.episodes[-1]:,}: "
        + minus(f"mean estimate {mean[-1]} (exact: {exact:z.4g}) · typical error {error[-1]}")
        for rival, mean, error in curves
    ]
    description = (
        f"The mean and the error of an estimate, over {results.sizes(r for r, _ in rivals)}."
    )
    return Picture(draw, description, headline, 2, numbers=numbers)


def _each_run(rivals: list[tuple[results.Rival, Floats]], exact: float) -> Picture:
    shown = [v[:, : axes.SEPARATE_RUNS] for _, v in rivals]
    # One rare return can throw an average far off. It may leave the panel, so that the rest show.
    usual = [np.quantile(v, [0.02, 0.98]) for v in shown]
    limits = axes.holding([0, 2 * exact], *usual, *(v[-1] for v in shown))

    def draw(ax: Axes) -> None:
        for rival, v in rivals:
            axes.separate_runs(ax, rival.episodes, v, gid=marks.MAY_LEAVE, **rival.style)
        ends = axes.episodes_axis(ax, *results.span(rival for rival, _ in rivals))
        marks.exact_line(ax, ends, exact, "exact value")
        ax.set(ylim=limits, ylabel="each run's estimate")
        marks.few_ticks(ax)

    def numbers() -> pd.DataFrame:
        tables = [results.run_table(rival, estimate=v) for rival, v in rivals]
        return pd.concat(tables, ignore_index=True).assign(exact=exact)

    headline = [
        f"{rival.label}, at episode {rival.episodes[-1]:,}: "
        + minus(f"from {v[-1].min():z.3g} to {v[-1].max():z.3g} in {counted(v.shape[1], 'run')} ")
        + minus(f"(exact: {exact:z.4g})")
        for (rival, _), v in zip(rivals, shown, strict=True)
    ]
    return Picture(draw, "An estimate as it grew, in each run apart.", headline, numbers=numbers)


def _checked_groups(groups: Any, n_states: int) -> dict[str, Any]:
    if groups is None:
        return {"all states": np.ones(n_states, dtype=bool)}
    _checks.instance("groups", groups, Mapping, "a dict of arrays of True and False, by name")
    _checks.count("the number of groups", len(groups), MAX_GROUPS)
    checked = {}
    for name, members in groups.items():
        array = _checks.numbers(f"groups[{name!r}]", members, 0, 1)
        if array.shape != (n_states,) or not array.any():
            raise ValueError(
                f"groups[{name!r}] must be {n_states} of True or False, one for each state, with "
                f"some True, not {_checks.brief(members)}"
            )
        checked[str(name)] = array > 0
    return checked


def _squares(record: results.Predictions, truth: Values, group: str, members: Any) -> Floats:
    """The mean square error of the group's states that have been seen: (checkpoints, runs)."""
    inside = members[record.states]
    if not inside.any():
        raise ValueError(
            f"groups[{group!r}] must hold a state that each of runs has recorded, but one has only "
            f"{_checks.brief(record.states.tolist())}"
        )
    squares = (record.v[:, :, inside] - truth.v[record.states[inside]]) ** 2
    return results.over_runs(np.moveaxis(squares, 2, 0)).mean


def error_rates(
    runs: results.Rivals,
    truth: Values,
    *,
    groups: Mapping[str, ArrayLike] | None = None,
    each_run: bool = False,
) -> Picture:
    """The error of the states that have been seen, as episodes add up. `runs` is as in `errors`.

    There is a panel for each of `groups`: an array of True and False, with one for each state.
    `each_run` draws the first 20 runs one by one, in place of their mean.
    """
    task, each_run = results.check_truth(truth).task, _checks.flag("each_run", each_run)
    rivals, records = zip(*results.rival_predictions("runs", runs, truth), strict=True)
    squares = {
        group: [_squares(record, truth, group, members) for record in records]
        for group, members in _checked_groups(groups, task.n_states).items()
    }
    curves = {group: [marks.root_mean(s.T) for s in each] for group, each in squares.items()}
    late = [rival.episodes >= rival.episodes[-1] / 2000 for rival in rivals]
    first = min(rival.episodes[kept][0] for rival, kept in zip(rivals, late, strict=True))
    _, last = results.span(rivals)
    guide = np.array([np.sqrt(first * last), last])

    def draw(*panels: Axes) -> None:
        drawn = []
        for ax, group in zip(panels, squares, strict=True):
            for rival, kept, square, curve in zip(
                rivals, late, squares[group], curves[group], strict=True
            ):
                if each_run:
                    drawn.append(np.sqrt(square[kept, : axes.SEPARATE_RUNS]))
                    axes.separate_runs(ax, rival.episodes[kept], drawn[-1], **rival.style)
                else:
                    part = Curve(curve.mean[kept], curve.sem[kept])
                    drawn.append(axes.reach(part))
                    axes.trend(ax, rival.episodes[kept], part, **rival.style)
            lowest = np.fmin.reduce([curve.mean[-1] for curve in curves[group]])
            drawn.append(lowest / 1.4 * np.sqrt(last / guide))
            ax.plot(guide, drawn[-1], ":", color=INK, label="slope of 1/√n")
            axes.episodes_axis(ax, first, last)
            ax.set(title=group, xlabel="episodes n (log scale)")
        for ax in panels:
            axes.error_axis(ax, *drawn)

    def numbers() -> pd.DataFrame:
        tables = [
            results.run_table(rival, group=group, error=np.sqrt(square))
            if each_run
            else pd.DataFrame(
                {"learner": rival.label, "episodes": rival.episodes, "group": group}
                | {"error": curve.mean, "error sem": curve.sem}
            )
            for group in squares
            for rival, square, curve in zip(rivals, squares[group], curves[group], strict=True)
        ]
        return pd.concat(tables, ignore_index=True)

    headline = [
        f"{rival.label}, at episode {rival.episodes[-1]:,}: "
        + " · ".join(f"{group} {curves[group][index][-1]}" for group in squares)
        for index, rival in enumerate(rivals)
    ]
    if len(squares) == 1 < len(rivals):
        (each,) = squares.values()
        scores = {r.label: -np.sqrt(square[-1]) for r, square in zip(rivals, each, strict=True)}
        if np.isfinite(np.concatenate(list(scores.values()))).all():
            headline.append(verdict(scores, "in a run's last error"))
    description = f"Errors against episodes, over {results.sizes(rivals)}."
    return Picture(draw, description, headline, len(squares), numbers=numbers)
