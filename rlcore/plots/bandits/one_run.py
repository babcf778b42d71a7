"""Inside an agent, during one run. Arms count from 0, as in code."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.batch import Floats
from rlcore.plots.bandits.arguments import by_name, last_step
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, PURPLE, style, tint

ESTIMATES = ("values", "q", "q_values", "estimates", "means", "averages")  # their usual names


def _counts(run: Trace) -> Floats:
    """N(a) before each step."""
    pulled = run.actions[:, None] == np.arange(run.q_star.shape[1])
    return np.asarray(pulled.cumsum(axis=0) - pulled)


def _array_named(of: str, name: str, run: Trace) -> str:
    """Which of the agent's arrays to draw. "values" finds its estimates under another name too."""
    arrays = [key for key, array in run.memory.items() if array.shape == run.q_star.shape]
    if of in arrays:
        return of
    if of == "values":
        usual = [key for key in arrays if key.lower().strip("_") in ESTIMATES]
        found = usual or [key for key in arrays if (run.memory[key] != _counts(run)).any()]
        if len(found) == 1:
            return found[0]
    raise ValueError(
        f"of must name an array or list in which “{name}” keeps a number for each arm, not {of!r}. "
        f"It has {', '.join(map(repr, arrays)) or 'none'}."
    )


def _wrapped(name: str, width: int) -> str:
    """In lines that break between parameters, not inside "step = 0.1"."""
    return textwrap.fill(name.replace(" = ", "\xa0=\xa0"), width).replace("\xa0", " ")


def estimates(
    runs: Trace | Sequence[Trace] | Mapping[str, Trace], *, of: str = "values"
) -> Picture:
    """A panel for each run: every arm's estimate Q(a) over time, against its true value. `of`
    names another of the agent's arrays, such as "policy" for the probability π(a)."""
    named = by_name("runs", runs, Trace, "trace")
    _checks.at_most("the number of runs in a picture", len(named), 10)
    _checks.instance("of", of, str, "the name of one of the agent's arrays, such as 'values'")
    keys = {name: _array_named(of, name, run) for name, run in named.items()}
    learned = {name: run.memory[keys[name]].astype(float) for name, run in named.items()}
    q_stars = {name: run.q_star for name, run in named.items()}
    actions = {name: run.actions for name, run in named.items()}
    truths = {} if of in ("policy", "counts") else q_stars
    reach = np.concatenate([a[np.isfinite(a)] for a in (*learned.values(), *truths.values())])
    low, high = reach.min(), reach.max()
    what = {
        "estimate Q(a)" if key.lower().strip("_") in ESTIMATES else key for key in keys.values()
    }
    ylabel = "probability π(a)" if of == "policy" else " or ".join(sorted(what))
    titles = {name: _wrapped(name, 78 // len(named)) for name in named}
    # The layout makes room for titles on the left, however many lines they have.
    side: Any = "left" if any("\n" in title for title in titles.values()) else "center"

    def draw(*axes: Axes) -> None:
        for ax, (name, table) in zip(axes, learned.items(), strict=True):
            t, k = np.arange(1, len(table) + 1), table.shape[1]
            for arm in range(k):
                label = f"arm {arm}" if k <= 10 else ""  # After ten, the styles repeat.
                marks.curve(ax, t, table[:, arm], label=label, linewidth=1.8, **style(arm))
                if truths:
                    marks.exact_line(
                        ax, t, truths[name][:, arm], color=style(arm)["color"], zorder=2
                    )
            if truths:
                marks.exact_line(ax, [], [], "true value q*(a)")
            if of == "policy" and 0 <= low <= high <= 1:
                marks.percent_axis(ax, "")
            else:
                ax.set_ylim(marks.round_out(low, high))
            ax.set(xlim=(0, max(2, len(t))), xlabel="step", ylabel=ylabel * (ax is axes[0]))
            ax.set_title(titles[name], loc=side)
        for ax in axes[1:]:  # One scale, even if a lab widens it for its pins.
            ax.sharey(axes[0])
            ax.tick_params(labelleft=False)
        marks.few_ticks(*axes)

    def numbers() -> pd.DataFrame:
        parts = []
        for name, q_star in q_stars.items():
            step, arm = np.indices(q_star.shape).reshape(2, -1)
            columns = {"run": name, "step": step + 1, "arm": arm, of: learned[name].ravel()}
            truth = {"q_star": q_star.ravel(), "pulled": actions[name][step] == arm}
            parts.append(pd.DataFrame(columns | truth))
        return pd.concat(parts, ignore_index=True)

    pulls = {n: np.bincount(r.actions, minlength=r.q_star.shape[1]) for n, r in named.items()}
    subject = {"values": "estimate", "policy": "probability"}.get(of, of)
    return Picture(
        draw,
        f"Each arm's {subject} during a single run.",
        [f"{name}: pulls of each arm {', '.join(map(str, pulls[name]))}" for name in named],
        panels=len(named),
        gap=0.45,
        numbers=numbers,
    )


def bounds(run: Trace) -> Picture:
    """UCB at the last step of a run: each arm's estimate, its bonus, and the arm that wins."""
    values, bonus, counts = last_step(run, "UCB", "values", "bonus", "counts")
    t, arms, chosen = len(run.actions), np.arange(len(values)), run.actions[-1]
    q_star, scores = run.q_star[-1].copy(), values + bonus
    low, high = marks.widened((q_star.min() - 1.5, q_star.max() + 4), values, scores)
    room = (high - low) / 8  # for the counts below, and for an infinite bonus above
    tops = np.minimum(scores, high + 0.7 * room)

    def draw(ax: Axes) -> None:
        colours = [PURPLE if arm == chosen else tint(PURPLE, 0.6) for arm in arms]
        ax.bar(arms, tops - values, 0.5, values, color=colours, linewidth=0)
        ax.plot(arms, values, "D", color=INK, markersize=6, label="estimate Q(a)", zorder=5)
        marks.key(ax, "bonus", color=tint(PURPLE, 0.6))
        ax.plot(chosen, tops[chosen], "*", color=INK, markersize=15, label="the arm pulled")
        marks.exact_levels(ax, arms, q_star, "true value q*(a)")
        for arm, n in enumerate(counts if len(arms) <= 12 else []):
            note = f"N = {n:.0f}" if n else "untried"
            ax.text(arm, low - 0.85 * room, note, ha="center", fontsize=10)
        marks.named_axis(ax, list(arms), "arm")
        ax.set(ylim=(low - room, high + room), ylabel="estimate + bonus")
        marks.few_ticks(ax)

    why = "it is untried, so its bonus is infinite"
    if counts[chosen]:
        why = f"its estimate {values[chosen]:z.2f} + bonus {bonus[chosen]:.2f} is the highest"
    columns = {"arm": arms, "pulls": counts.astype(int), "estimate": values, "bonus": bonus}
    return Picture(
        draw,
        "Each arm's estimate with its bonus stacked on top, at one step of one run.",
        [f"Step {t}: UCB pulls arm {chosen}; {why}. The best arm is {q_star.argmax()}."],
        numbers=lambda: pd.DataFrame({**columns, "q_star": q_star, "pulled": arms == chosen}),
    )
