"""A parameter study: each family's mean reward against the parameter that varies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.estimates import Estimate
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import FAMILIES, family_styles
from rlcore.plots.rivals import distinct, who_leads

NEEDED = ("agent", "family", "reward", "sem")
SCORES = (*NEEDED, "regret", "regret_sem", "behind", "behind_sem")  # Other columns are parameters.
SYMBOLS = {"epsilon": "ε", "alpha": "α", "initial": "Q₁", "temperature": "τ"}
# Where a lone agent of ours is drawn.
MAIN = {
    "ε-greedy": "epsilon",
    "optimistic": "initial",
    "gradient": "alpha",
    "UCB": "c",
    "softmax": "temperature",
}


@dataclass(frozen=True)
class Line:
    family: str
    label: str
    rows: pd.DataFrame
    parameter: str | None = None  # None: a single agent, drawn as a level line


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _settings(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=list(SCORES), errors="ignore").dropna(axis=1, how="all")


def _with_greedy_joined(table: pd.DataFrame) -> pd.DataFrame:
    """Greedy is the point ε = 0, or Q₁ ≤ 0, of a curve from which it differs in nothing else."""
    joined, settings = table.copy(), _settings(table)
    for family in "optimistic", "ε-greedy":
        others = settings.drop(columns=MAIN[family], errors="ignore").map(repr).to_numpy()
        for row in np.flatnonzero(table["family"] == "greedy"):
            if (others[table["family"] == family] == others[row]).all(axis=1).any():
                joined.loc[row, "family"] = family
    return joined


def _symbol(family: str, parameter: str) -> str:
    return SYMBOLS.get(parameter, parameter) if family in FAMILIES else parameter


def _lines(family: str, rows: pd.DataFrame) -> Iterator[Line]:
    """A curve against the parameter with the most values, for each setting of the others."""
    settings = _settings(rows)
    values = {name: len(set(filter(_is_number, settings[name]))) for name in settings.columns}
    x = max(values, key=lambda name: (values[name], name == MAIN.get(family)), default=None)
    if x is not None and values[x] < 2:
        x = MAIN.get(family) if MAIN.get(family) in values else None
    placed = rows[x].map(_is_number) if x else pd.Series(False, rows.index)
    if x and placed.any():
        name, points = f"{family} ({_symbol(family, x)})", rows[placed].sort_values(x)
        others = [o for o in settings.columns if o != x and points[o].nunique(dropna=False) > 1]
        together = points[x].is_unique and not (others and points.duplicated(others).any())
        if together or not others:
            yield Line(family, name, points, x)
        else:
            for key, part in points.groupby(others, dropna=False, sort=False):
                given: Any = [(o, v) for o, v in zip(others, key, strict=True) if pd.notna(v)]
                fixed = [
                    f"{_symbol(family, o)} = {marks.plain(v) if _is_number(v) else v}"
                    for o, v in given
                ]
                yield Line(family, ", ".join([name, *fixed]), part, x)
    for index, label in rows["agent"][~placed].items():
        yield Line(family, str(label), rows.loc[[index]])


def _parameter_axis(ax: Axes, values: list[float], label: str) -> tuple[float, float]:
    """A log axis if it can be. With 0 or less it is linear, or linear only near 0."""
    low, high = min(values), max(values)
    sizes = [abs(value) for value in values if value] or [1.0]
    if low > 0:
        marks.log_axis(ax, "x", low / 1.3, high * 1.3)
        label += " (log scale)"
    elif max(sizes) < 20 * min(sizes):
        ax.set_xlim(marks.round_out(low, high))
    else:
        near = 10.0 ** math.floor(math.log10(min(sizes)))
        ax.set_xscale("symlog", linthresh=near, linscale=0.6)
        ax.set_xlim(min(1.3 * low, -0.2 * near), max(1.3 * high, 0.2 * near))
        ax.xaxis.set_major_formatter(marks.plain)
        label += " (log scale, but linear near 0)"
    ax.set_xlabel(label)
    return ax.get_xlim()


def _lead(ranked: pd.DataFrame) -> list[str]:
    """The best agent against the best of the other families, or else against its relatives."""
    if not {"behind", "behind_sem"} <= set(ranked):
        return []
    first, rivals = ranked.iloc[0], ranked.drop_duplicates("family")
    rivals = rivals if len(rivals) > 1 else ranked
    # Rows may have been dropped, or brought in from another study: then they are behind another.
    gaps, rounding = first["reward"] - rivals["reward"], 1e-12 * abs(first["reward"])
    if not np.allclose(rivals["behind"], gaps, rtol=1e-6, atol=rounding):
        return []
    columns = rivals[["agent", "behind", "behind_sem"]].to_numpy()[1:]
    leads = [(name, Estimate(mean, sem)) for name, mean, sem in columns]
    runs = ranked.attrs.get("runs", np.inf)
    return who_leads(first["agent"], leads, "a step", rounding=rounding, runs=runs)


def study(table: pd.DataFrame, *, best: float | None = None) -> Picture:
    """The table of `parameter_study`: each family's mean reward against the parameter that varies,
    and who leads. An agent with no such parameter is a level line. `best` is the best possible."""
    allowed = f"a table from parameter_study, with rows and the columns {', '.join(NEEDED)}"
    _checks.instance("table", table, pd.DataFrame, allowed)
    if table.empty or not set(NEEDED) <= set(table):
        raise ValueError(f"table must be {allowed}, not {len(table)} rows of {list(table)}")
    _checks.numbers("table['reward']", table["reward"])
    best = None if best is None else _checks.number("best", best)
    table, last = table.reset_index(drop=True), table.attrs.get("last")
    joined = _with_greedy_joined(table)
    families = joined.groupby("family", sort=False)
    lines = [line for name, rows in families for line in _lines(str(name), rows)]
    curves = [(line, line.parameter) for line in lines if line.parameter]
    values = [float(value) for line, x in curves for value in line.rows[x]]
    symbols = {_symbol(line.family, x) for line, x in curves}
    xlabel = symbols.pop() if len(symbols) == 1 else "each family's parameter"
    labels = distinct(line.label for line in lines)

    def draw(ax: Axes) -> None:
        ends = _parameter_axis(ax, values or [1.0], xlabel)
        styles = family_styles(line.family for line in lines)
        for line, label, style in zip(lines, labels, styles, strict=True):
            x: Any = ends
            reward, sem = line.rows["reward"], line.rows["sem"]
            if line.parameter:
                x = line.rows[line.parameter].astype(float)
                style |= {"markevery": 1, "linewidth": 2}
            else:
                reward, sem = reward.repeat(2), sem.repeat(2)
            marks.curve(ax, x, reward, sem, label=label, **style)
            if len(reward) == 1:  # A single point has no band.
                ax.vlines(x, reward - 2 * sem, reward + 2 * sem, style["color"])
        if best is not None:
            marks.exact_line(ax, ends, best, "best possible")
        if not values:
            ax.set(xticks=[], xlabel="")
        ax.set_ylabel(f"mean reward, last {last:,} steps" if last else "mean reward")

    ranked = joined.assign(agent=distinct(table["agent"]))
    ranked = ranked.sort_values("reward", ascending=False, kind="stable")
    headline = [
        f"best {row['family']} agent ({row['agent']}): {Estimate(row['reward'], row['sem'])}"
        for _, row in ranked.drop_duplicates("family").iterrows()
    ]
    return Picture(
        draw,
        "Mean reward of each family of agents against its parameter.",
        [*headline, *_lead(ranked)],
        height=4.2,
        numbers=table.copy,
    )
