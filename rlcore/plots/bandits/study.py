"""A parameter study: each family's average reward against the parameter that varies."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks, labels
from rlcore.estimates import Estimate
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import FAMILIES
from rlcore.plots.rivals import describe_lead, distinct, styles_of

NEEDED = ("agent", "family", "reward", "sem")
SCORES = (*NEEDED, "regret", "regret_sem", "behind", "behind_sem")  # Other columns are parameters.


class Line(NamedTuple):
    family: str
    label: str
    rows: pd.DataFrame
    parameter: str | None  # A single agent has none, and is drawn as a level line.


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _symbol(family: str, parameter: str) -> str:
    """Our own agents' parameters are shown by their symbols, and a user's by their names."""
    return labels.SYMBOLS.get(parameter, parameter) if family in FAMILIES else parameter


def _lines(family: str, rows: pd.DataFrame) -> Iterator[Line]:
    """A curve against the parameter that has the most values, for each setting of the others."""
    varying = [name for name in rows.columns if name not in SCORES]
    varying = [name for name in varying if rows[name].nunique(dropna=False) > 1]
    x = max(varying, key=lambda name: len(set(filter(_is_number, rows[name]))), default=None)
    others, drawn = [name for name in varying if name != x], []
    if x is not None:
        points = rows[rows[x].map(_is_number)].sort_values(x)
        groups: Any = points.groupby(others, dropna=False, sort=False) if others else [((), points)]
        for values, part in groups:
            if len(part) > 1:
                words = [f"{family} ({_symbol(family, x)})"]
                for name, value in zip(others, values, strict=True):
                    if pd.notna(value):
                        text = marks.plain(value) if _is_number(value) else value
                        words.append(f"{_symbol(family, name)} = {text}")
                yield Line(family, ", ".join(words), part, x)
                drawn += list(part.index)
    for index, label in rows["agent"].drop(index=drawn).items():
        yield Line(family, str(label), rows.loc[[index]], None)


def _parameter_axis(ax: Axes, lines: list[Line]) -> None:
    """A log axis if all values are above 0. Otherwise it is linear, or linear only near 0."""
    curves = [(line, line.parameter) for line in lines if line.parameter]
    if not curves:
        ax.set(xlim=(0, 1), xticks=[])
        return
    values = np.concatenate([line.rows[x].to_numpy(float) for line, x in curves])
    symbols = {_symbol(line.family, x) for line, x in curves}
    label = symbols.pop() if len(symbols) == 1 else "each method's parameter"
    low, high, sizes = values.min(), values.max(), abs(values[values != 0])
    if low > 0:
        marks.log_axis(ax, "x", low / 1.3, high * 1.3)
        ax.set_xlabel(f"{label} (log scale)")
    elif sizes.max(initial=0) < 20 * sizes.min(initial=np.inf):
        ax.set(xlim=marks.round_out(low, high), xlabel=label)
    else:
        near = 10.0 ** math.floor(math.log10(sizes.min()))
        ax.set_xscale("symlog", linthresh=near, linscale=0.6)
        ax.set_xlim(min(1.3 * low, -0.2 * near), max(1.3 * high, 0.2 * near))
        ax.xaxis.set_major_formatter(marks.plain)
        ax.set_xlabel(f"{label} (log scale, but linear near 0)")


def _headline(ranked: pd.DataFrame) -> str:
    """The best agent against the best of each other family, or else against its own family."""
    first, rivals = ranked.iloc[0], ranked.drop_duplicates("family")
    rivals = rivals if len(rivals) > 1 else ranked
    gaps, rounding = first["reward"] - rivals["reward"], 1e-12 * abs(first["reward"])
    # "behind" is a gap to some other agent if rows were dropped, or added from another study.
    has_gaps = len(rivals) > 1 and {"behind", "behind_sem"} <= set(ranked)
    if not has_gaps or not np.allclose(rivals["behind"], gaps, rtol=1e-6, atol=rounding):
        reward = Estimate(first["reward"], first["sem"])
        return f"The highest average reward is {reward}, for “{first['agent']}”."
    rows = rivals[["agent", "behind", "behind_sem"]].to_numpy()[1:]
    leads = {name: Estimate(mean, sem) for name, mean, sem in rows}
    runs = ranked.attrs.get("runs", np.inf)
    return describe_lead(first["agent"], leads, "average reward", rounding, runs)


def study(table: pd.DataFrame, *, best: float | None = None) -> Picture:
    """The table of `parameter_study`: each family's average reward against the parameter that
    varies, and who leads. An agent that is on no curve is a level line. `best` is the best possible
    reward."""
    allowed = f"a table from parameter_study, with rows and the columns {', '.join(NEEDED)}"
    _checks.instance("table", table, pd.DataFrame, allowed)
    if table.empty or not set(NEEDED) <= set(table):
        raise ValueError(f"table must be {allowed}, not {len(table)} rows of {list(table)}")
    _checks.numbers("table['reward']", table["reward"])
    best = None if best is None else _checks.number("best", best)
    table, last = table.reset_index(drop=True), table.attrs.get("last")
    families = table.groupby("family", sort=False)
    lines = [line for family, rows in families for line in _lines(str(family), rows)]
    styles = styles_of(dict(zip(distinct(line.label for line in lines), lines, strict=True)))

    def draw(ax: Axes) -> None:
        _parameter_axis(ax, lines)
        for line, style in zip(lines, styles.values(), strict=True):
            reward, sem = line.rows["reward"], line.rows["sem"]
            if line.parameter:
                x = line.rows[line.parameter].astype(float)
                marks.curve(ax, x, reward, sem, markevery=1, linewidth=2, **style)
            else:
                marks.curve(ax, ax.get_xlim(), reward.repeat(2), sem.repeat(2), **style)
        if best is not None:
            marks.exact_line(ax, ax.get_xlim(), best, "best possible")
        ax.set_ylabel(f"average reward, last {last:,} steps" if last else "average reward")

    ranked = table.assign(agent=distinct(table["agent"]))
    ranked = ranked.sort_values("reward", ascending=False, kind="stable")
    winners = ranked.drop_duplicates("family").set_index("family")
    rewards = list(map(Estimate, winners["reward"], winners["sem"]))
    summary = pd.DataFrame({"best agent": winners["agent"], "average reward": rewards})
    description = "The average reward of each family of agents against its parameter."
    return Picture(draw, description, _headline(ranked), height=4.2, summary=summary, data=table)
