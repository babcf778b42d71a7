"""Priors, posteriors and Thompson sampling."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits import BetaThompson, Trace
from rlcore.batch import Floats
from rlcore.bayes import Beta, NormalInverseGamma, probability_best
from rlcore.bayes.posteriors import Belief
from rlcore.estimates import Estimate, minus
from rlcore.plots.bandits.one_run import check_trace
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREY, INK, RED, style, tint
from rlcore.plots.rivals import named
from rlcore.plots.words import counted, listed

BELIEFS = "a dict of beliefs by name, such as {'prior': Beta(2, 1)}"
MOST_CURVES = 12  # in one panel
MOST_RANKED, MOST_LISTED = 40, 5  # arms in the picture of a ranking, and in its summary

Span = tuple[float, float]


def outline(belief: Belief, span: Span) -> tuple[Floats, Floats]:
    """A density across the axis, with enough points under the peak, however narrow that is."""
    low, high = np.clip(belief.interval(0.9999), *span)
    x = np.union1d(np.linspace(*span, 120), np.linspace(low, high, 80))
    if isinstance(belief, Beta):  # A count below 1 has an infinite density at its end.
        margin = max(high - low, 1e-9) / 200
        x = np.unique(
            x.clip(margin if belief.alpha < 1 else 0, 1 - margin if belief.beta < 1 else 1)
        )
    return x, belief.density(x)


def _axis_for(beliefs: Mapping[str, Belief], *truth: float) -> tuple[Span, str]:
    """The limits and the label of an axis that holds the beliefs. That of a coin is from 0 to 1,
    unless the beliefs would fill little of it."""
    intervals = [belief.interval(0.99) for belief in beliefs.values()]
    low, high = marks.round_out(*marks.extent(truth, intervals))
    if not all(isinstance(belief, Beta) for belief in beliefs.values()):
        return (low, high), "mean reward"
    return marks.widened((0, 1) if high - low > 0.25 else (max(low, 0), min(high, 1)), truth), "θ"


def _density_table(outlines: Mapping[str, tuple[Floats, Floats]]) -> pd.DataFrame:
    parts = [
        pd.DataFrame({"belief": name, "x": x, "density": y}) for name, (x, y) in outlines.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _draw_densities(ax: Axes, table: pd.DataFrame, span: Span, label: str) -> None:
    for index, (name, rows) in enumerate(table.groupby("belief", sort=False)):
        look: Any = {"label": name, "markevery": [rows["density"].argmax()], **style(index)}
        marks.curve(ax, rows["x"], rows["density"], linewidth=2, **look)
    # Only the shapes matter, since every area is 1. So this axis needs no numbers.
    top = marks.round_up(1.08 * table["density"].max())
    ax.set(xlim=span, ylim=(0, top), yticks=[], xlabel=label, ylabel="density")


def _describe(belief: Any) -> dict[str, str]:
    """A row of a summary. A narrow belief gets more digits."""
    low, high = belief.interval(0.95)
    digits = f"z.{max(2, 1 - math.floor(math.log10(max(high - low, 1e-9))))}f"
    row = {"belief": str(belief)} if isinstance(belief, Beta) else {}
    interval = minus(f"{low:{digits}} to {high:{digits}}")
    return row | {"mean": minus(f"{belief.mean:{digits}}"), "95% interval": interval}


def _percent(p: float) -> str:
    """A whole percentage, with more digits only where it would otherwise read 0% or 100%."""
    distance = 100 * min(p, 1 - p)
    if distance < 0.001:
        return "less than 0.001%" if p < 0.5 else "more than 99.999%"
    return f"{p:.{max(0, -math.floor(math.log10(distance)))}%}"


def densities(beliefs: Mapping[Any, Belief], *, truth: float | None = None) -> Picture:
    """Beliefs on one axis, with the 95% credible interval of the last one shaded."""
    beliefs = named("beliefs", beliefs, Belief, BELIEFS, str, MOST_CURVES)
    truths = [] if truth is None else [_checks.number("truth", truth)]
    span, label = _axis_for(beliefs, *truths)
    table = _density_table({name: outline(belief, span) for name, belief in beliefs.items()})
    name, last = list(beliefs.items())[-1]

    def draw(ax: Axes) -> None:
        _draw_densities(ax, table, span, label)
        low, high = np.clip(last.interval(0.95), *span)
        x = np.linspace(low, high, 100)
        y = np.minimum(last.density(x), ax.get_ylim()[1])
        marks.band(ax, x, 0, y, color=style(len(beliefs) - 1)["color"], label="95% interval")
        if truth is not None:
            marks.exact_line(ax, [truth, truth], ax.get_ylim(), "true value")

    summary = pd.DataFrame(map(_describe, beliefs.values()), list(beliefs))
    quantity, interval = "θ" if label == "θ" else "the mean reward", summary["95% interval"][name]
    headline = f"For “{name}”, the probability is 95% that {quantity} is in the range {interval}."
    description = f"Densities of: {', '.join(beliefs)}."
    return Picture(draw, description, headline, height=3.3, summary=summary, data=table)


def mean_and_noise(
    prior: NormalInverseGamma, belief: NormalInverseGamma, *, truth: tuple[float, float]
) -> Picture:
    """The prior and the posterior of μ and of σ, side by side, against their true values."""
    _checks.instance("prior", prior, NormalInverseGamma, "a NormalInverseGamma")
    _checks.instance("belief", belief, NormalInverseGamma, "a NormalInverseGamma")
    _checks.instance("truth", truth, tuple, "a pair (μ, σ)")
    both = {"prior": prior, "posterior": belief}
    span = marks.widened((truth[0] - 5, truth[0] + 5), belief.interval(0.9))
    widest = marks.widened((0, 6), 1.2 * truth[1], belief.noise_interval(0.5))[1]
    sigma = np.union1d(np.linspace(0, widest, 300)[1:], np.linspace(*belief.noise_interval(0.999)))
    sigma = sigma[sigma <= widest]
    means = _density_table({name: outline(one, span) for name, one in both.items()})
    noises = _density_table({name: (sigma, one.noise_density(sigma)) for name, one in both.items()})
    table = pd.concat([means.assign(of="mean"), noises.assign(of="noise")], ignore_index=True)

    def draw(left: Axes, right: Axes) -> None:
        _draw_densities(left, means, span, "mean reward")
        _draw_densities(right, noises, (0, widest), "σ, the rewards' standard deviation")
        for ax, value in zip((left, right), truth, strict=True):
            marks.exact_line(ax, [value, value], ax.get_ylim(), "true value")

    mean, (low, high) = _describe(belief)["95% interval"], belief.noise_interval()
    headline = f"The 95% intervals are {mean} for the mean μ, and {low:.2f} to {high:.2f} for σ."
    description = "Posterior densities of an arm's mean and of its noise."
    return Picture(draw, description, headline, panels=2, data=table)


def matching(beliefs: Mapping[Any, Belief], choices: ArrayLike | None = None) -> Picture:
    """Each arm's belief and its exact probability of being best. `choices`, an array of arm
    numbers, adds how often each was picked. More than 12 arms are ranked by that probability, and
    drawn as intervals; the first 40 are drawn, and the table has all."""
    beliefs = named("beliefs", beliefs, Belief, BELIEFS, str)
    arms, p_best = range(len(beliefs)), probability_best(beliefs.values())
    low, high = np.transpose([belief.interval(0.95) for belief in beliefs.values()])
    table = pd.DataFrame({"arm": list(beliefs), "mean": [b.mean for b in beliefs.values()]})
    table = table.assign(low_95=low, high_95=high, p_best=p_best)
    summary = pd.DataFrame(map(_describe, beliefs.values()), list(beliefs))
    summary["probability of being best"] = list(map(_percent, p_best))
    if choices is not None:
        chosen = _checks.numbers("choices", choices, 0, len(arms) - 1).ravel()
        if (chosen % 1).any():
            raise ValueError(f"choices must be whole arm numbers, not {_checks.brief(choices)}")
        picks = [Estimate.of(chosen == arm) for arm in arms]
        table = table.assign(picked=[p.mean for p in picks], picked_sem=[p.sem for p in picks])
        summary["picked"] = [pick.percent() for pick in picks]
    likeliest = table["arm"][p_best.argmax()]
    headline = (
        f"The highest probability of being best is {_percent(p_best.max())}, for “{likeliest}”."
    )
    span, label = _axis_for(beliefs)
    if len(arms) > MOST_CURVES:
        return _ranking(table, summary, headline, label)

    def draw(left: Axes, right: Axes) -> None:
        shapes = _density_table({name: outline(belief, span) for name, belief in beliefs.items()})
        _draw_densities(left, shapes, span, label)
        heights = table["picked" if "picked" in table else "p_best"]
        right.bar(arms, heights, 0.6, color=[tint(style(arm)["color"], 0.35) for arm in arms])
        for arm in arms:  # Names may be too long for ticks, so the legend's markers stand for them.
            right.plot(arm, -0.07, clip_on=False, markersize=9, **style(arm))
        if "picked" in table:
            margin = 2 * table["picked_sem"]
            right.vlines(arms, heights - margin, heights + margin, color=INK)
            marks.exact_levels(right, arms, table["p_best"], "exact P(best)")
        marks.named_axis(right, [""] * len(arms), "arm")
        marks.percent_axis(right, "share of the picks" if "picked" in table else "P(best)")

    description = "Each arm's density, and its probability of being best."
    return Picture(draw, description, headline, panels=(2, 1), summary=summary, data=table)


def _ranking(table: pd.DataFrame, summary: pd.DataFrame, headline: str, label: str) -> Picture:
    """The picture of `matching` for many arms: a row for each, with the most likely at the top."""
    ranked = table.sort_values(["p_best", "mean"], ascending=False)
    top, rest = ranked.head(MOST_RANKED), ranked["p_best"].iloc[MOST_LISTED:]
    rows = np.arange(len(top))
    names = [name if len(name) <= 18 else f"{name[:8]}…{name[-9:]}" for name in top["arm"]]

    def draw(left: Axes, right: Axes) -> None:
        left.hlines(rows, top["low_95"], top["high_95"], BLUE, label="95% interval")
        left.plot(top["mean"], rows, "o", color=BLUE, label="mean")
        left.set_yticks(rows, names)
        left.set(ylim=(len(top) - 0.4, -0.6), xlabel=label)
        right.barh(rows, top["p_best"], 0.6, color=tint(BLUE, 0.35))
        if "picked" in top:
            right.plot(top["picked"], rows, "D", color=INK, label="share of the picks")
        right.set(ylim=left.get_ylim(), yticks=[], xlabel="P(best)")
        right.xaxis.set_major_formatter(PercentFormatter(1))

    summary = summary.iloc[ranked.index[:MOST_LISTED]].copy()
    summary.loc[f"the other {len(rest):,} arms", "probability of being best"] = _percent(rest.sum())
    return Picture(
        draw,
        f"{len(top)} of {len(table):,} arms, ranked by their probability of being best.",
        headline,
        panels=(2, 1),
        height=1.2 + 0.22 * len(top),
        left=0.3 + 0.12 * max(map(len, names)),
        summary=summary,
        data=table,
    )


def coin(estimates: Mapping[str, Floats], *, truth: float) -> Picture:
    """Estimates of a coin's bias, each with a row for each coin and a column for each toss: those
    for the first coin, and the root mean square error over all the coins."""
    estimates = named("estimates", estimates, np.ndarray, "a dict of arrays (coins, tosses)")
    truth = _checks.number("truth", truth, 0, 1)
    (coins, tosses), parts = next(iter(estimates.values())).shape, []
    for name, estimate in estimates.items():
        squares = (estimate - truth) ** 2
        error = np.sqrt(squares.mean(axis=0))
        # The standard error of √m is that of m, divided by 2√m.
        sem = squares.std(axis=0) / np.sqrt(coins - 1 or np.nan) / np.maximum(2 * error, 1e-300)
        rows = {"estimator": name, "toss": np.arange(1, tosses + 1), "first_coin": estimate[0]}
        parts.append(pd.DataFrame(rows | {"error": error, "error_sem": sem}))
    table = pd.concat(parts, ignore_index=True)

    def draw(left: Axes, right: Axes) -> None:
        drawn = table[table["toss"].isin(np.geomspace(1, tosses, 70).round())]
        for index, (name, rows) in enumerate(drawn.groupby("estimator", sort=False)):
            look = {"linewidth": 2, **style(index)}
            marks.curve(left, rows["toss"], rows["first_coin"], label=name, **look)
            marks.curve(right, rows["toss"], rows["error"], rows["error_sem"], **look)
        marks.exact_line(left, [1, tosses], truth, "true θ")
        limits = marks.widened((-0.03, 1.03), drawn["first_coin"])
        left.set(ylim=limits, ylabel="estimate of θ", title="one coin")
        left.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        top = 0.6 if drawn["error"].max() < 0.6 else marks.round_up(max(1, drawn["error"].max()))
        right.set(ylim=(0, top), ylabel="root mean square error", title=counted(coins, "coin"))
        for ax in (left, right):
            marks.log_axis(ax, "x", 1, max(1000, tosses))
            ax.set_xlabel("tosses (log scale)")
            if tosses <= 1000:
                ax.set_xticks([1, 3, 10, 30, 100, 300, 1000])

    last = table[table["toss"] == tosses]
    errors = list(map(Estimate, last["error"], last["error_sem"]))
    summary = pd.DataFrame({f"error over {counted(coins, 'coin')}": errors}, list(estimates))
    values = listed([f"{value:z.2f}" for value in last["first_coin"]])
    after = f"After {counted(tosses, 'toss', 'tosses')} of the first coin"
    headline = minus(f"{after}, its true θ of {truth:g} is estimated as {values}.")
    description = "Estimates of a coin's bias, and their errors, toss by toss."
    return Picture(draw, description, headline, panels=2, summary=summary, data=table)


def _draws_as_text(draws: Floats) -> list[str]:
    """The draws, with enough digits to tell the highest from the others."""
    for digits in range(2, 9):
        texts = [f"{draw:.{digits}f}" for draw in draws]
        if texts.count(texts[draws.argmax()]) == 1:
            break
    return texts


def thompson_round(run: Trace, *, phase: int) -> Picture:
    """The last round of a `BetaThompson` run, at a phase: 0 the beliefs, 1 sample a problem,
    2 solve it, 3 pull, 4 update."""
    check_trace(run, BetaThompson, "BetaThompson")
    _checks.at_most("the number of arms in this picture", k := run.q_star.shape[1], 20)
    phase = _checks.count("phase", phase, 4, low=0)
    last = {name: array[-1] for name, array in run.memory.items()}
    beliefs = list(map(Beta, last["prior_S"] + last["S"], last["prior_F"] + last["F"]))
    chosen, reward, draws = int(run.actions[-1]), run.rewards[-1], _draws_as_text(last["theta"])
    before, names = beliefs[chosen], [run.problem.arm_name(arm) for arm in range(k)]
    if phase == 4:
        beliefs[chosen] = before.update(reward, 1 - reward)
    table = pd.DataFrame([(b.alpha, b.beta) for b in beliefs], columns=["alpha", "beta"])
    table = table.reset_index(names="arm").assign(
        pulls=np.bincount(run.actions if phase >= 3 else run.actions[:-1], minlength=k),
        draw=last["theta"].copy() if 1 <= phase <= 3 else np.nan,
        p_best=probability_best(beliefs),
        q_star=run.q_star[-1].copy(),
    )
    notes = [f"drew {text}" if 1 <= phase <= 3 else "" for text in draws]
    update = f"{before.alpha:g} + {reward:g}, {before.beta:g} + {1 - reward:g}"
    notes[chosen] = ["", notes[chosen], "highest draw", f"paid {reward:g}", update][phase]

    def draw(*axes: Axes) -> None:
        shapes, earlier = [outline(belief, (0, 1)) for belief in beliefs], outline(before, (0, 1))
        top = marks.round_up(1.4 * max(1.9, *(y.max() for _, y in (*shapes, earlier))))
        for arm, (ax, (x, y)) in enumerate(zip(axes, shapes, strict=True)):
            colour = style(arm)["color"] if phase < 2 or arm == chosen else GREY
            ax.plot(x, y, color=colour, linewidth=3)
            marks.band(ax, x, 0, y, color=colour)
            marks.exact_line(ax, [table["q_star"][arm]] * 2, [0, 0.8 * top], "true θ (not known)")
            if 1 <= phase <= 3:
                look: Any = {"color": RED, "linewidth": 3, "markersize": 11, "markevery": [1]}
                ax.plot([table["draw"][arm]] * 2, [0, 0.7 * top], "-v", label="sampled θ", **look)
            if phase == 4 and arm == chosen:
                ax.plot(*earlier, ":", color=colour, linewidth=2, label="before the update")
            weight = "bold" if arm == chosen and phase >= 2 else "normal"
            ax.text(0.5, 0.88 * top, notes[arm], ha="center", size=15, weight=weight)
            ax.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(0, top), yticks=[])
            ax.set(xlabel=f"θ of {names[arm]}", title=str(beliefs[arm]))
        axes[0].set_ylabel("density")

    event = [
        "at the start: the agent has a belief about each arm",
        "phase 1 (sample a problem): the agent draws one θ from each belief",
        f"phase 2 (solve it): {names[chosen]} has the highest draw, {draws[chosen]}",
        f"phase 3 (pull): {names[chosen]} pays {reward:g}",
        f"phase 4 (update): {names[chosen]} changes from {before} to {beliefs[chosen]}",
    ][phase]
    columns = {"pulls": table["pulls"], "probability of being best": table["p_best"].map(_percent)}
    return Picture(
        draw,
        "Each arm's belief in one round of Thompson sampling.",
        f"Round {len(run.actions):,}, {event}.",
        panels=k,
        left=0.5,
        gap=0.4,
        summary=pd.DataFrame(columns).set_axis(names),
        data=table,
    )
