"""Priors, posteriors and Thompson sampling."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.batch import Floats
from rlcore.bayes import Beta, NormalInverseGamma, probability_best
from rlcore.bayes.best import MAX_BELIEFS
from rlcore.bayes.posteriors import Belief
from rlcore.estimates import Estimate, minus
from rlcore.plots.bandits.arguments import check_dict, last_step, tables
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREY, INK, RED, style, tint

MOST_BELIEFS = 12  # densities on one axis
MOST_ROWS, MOST_TOLD = 40, 5  # of a ranking: in the picture, and in its headline

Span = tuple[float, float]


def outline(belief: Belief, span: Span) -> tuple[Floats, Floats]:
    """A density across the axis, with enough points under the peak, however narrow that is."""
    low, high = np.clip(belief.interval(0.9999), *span)
    x = np.union1d(np.linspace(*span, 120), np.linspace(low, high, 80))
    if isinstance(belief, Beta):  # A count below 1 has an infinite density at its end.
        margin = max(high - low, 1e-9) / 200
        x = np.unique(x.clip(margin * (belief.alpha < 1), 1 - margin * (belief.beta < 1)))
    return x, belief.density(x)


def _span(beliefs: Mapping[Any, Belief], *truth: float) -> Span:
    """An axis that holds the beliefs. A coin's is 0 to 1, unless they would fill little of that."""
    ends = [*truth, *(end for belief in beliefs.values() for end in belief.interval(0.99))]
    low, high = marks.round_out(min(ends), max(ends))
    if _quantity(beliefs) != "θ":
        return low, high
    return marks.widened((0, 1) if high - low > 0.25 else (max(low, 0), min(high, 1)), truth)


def _quantity(beliefs: Mapping[Any, Belief]) -> str:
    return "θ" if all(isinstance(belief, Beta) for belief in beliefs.values()) else "mean reward"


def _draw_densities(
    ax: Axes, shapes: Mapping[Any, tuple[Floats, Floats]], span: Span, label: str
) -> None:
    for index, (name, (x, y)) in enumerate(shapes.items()):
        look: Any = {"label": str(name), "linewidth": 2, "markevery": [int(y.argmax())]}
        marks.curve(ax, x, y, **look, **style(index))
    top = max(y.max() for _, y in shapes.values())
    _density_axis(ax, span, top, label)


def _density_table(shapes: Mapping[Any, tuple[Floats, Floats]]) -> pd.DataFrame:
    parts = [pd.DataFrame({"belief": str(n), "x": x, "density": y}) for n, (x, y) in shapes.items()]
    return pd.concat(parts, ignore_index=True)


def _density_axis(ax: Axes, span: Span, top: float, label: str) -> None:
    # Only shapes matter, and every area is 1. An axis with no numbers can hold still.
    ax.set(xlim=span, ylim=(0, marks.round_up(1.08 * top)), xlabel=label, ylabel="density")
    ax.set_yticks([])
    marks.few_ticks(ax)


def _summary(name: object, belief: Any) -> str:
    low, high = belief.interval(0.95)
    digits = max(2, 1 - int(np.floor(np.log10(max(high - low, 1e-9)))))
    text = f"mean {belief.mean:z.{digits}f}, 95% interval {low:z.{digits}f} to {high:z.{digits}f}"
    text = minus(text)
    return f"{name}: {belief}, {text}" if isinstance(belief, Beta) else f"{name}: {text}"


def _check_beliefs(beliefs: Mapping[Any, Belief], most: int = MOST_BELIEFS) -> None:
    check_dict("beliefs", beliefs, Belief, "a belief such as Beta(2, 1)", most)


def densities(beliefs: Mapping[Any, Belief], *, truth: float | None = None) -> Picture:
    """Beliefs on one axis, with the 95% credible interval of the last one shaded."""
    _check_beliefs(beliefs)
    truths = [] if truth is None else [_checks.number("truth", truth)]
    named, span = list(beliefs.items()), _span(beliefs, *truths)
    shapes = {name: outline(belief, span) for name, belief in named}

    def draw(ax: Axes) -> None:
        _draw_densities(ax, shapes, span, _quantity(beliefs))
        low, high = np.clip(named[-1][1].interval(0.95), *span)
        x = np.linspace(low, high, 100)
        y = np.minimum(named[-1][1].density(x), ax.get_ylim()[1])
        marks.band(ax, x, 0, y, color=style(len(named) - 1)["color"], label="95% interval")
        if truth is not None:
            marks.exact_line(ax, [truth, truth], ax.get_ylim(), "true value")

    headline = [_summary(*pair) for pair in named[:1] + named[1:][-1:]]
    description = f"Densities of: {', '.join(map(str, beliefs))}."
    return Picture(draw, description, headline, height=3.3, numbers=lambda: _density_table(shapes))


def mean_and_noise(
    prior: NormalInverseGamma, belief: NormalInverseGamma, *, truth: tuple[float, float]
) -> Picture:
    """The prior and the posterior of μ and of σ, side by side, against their true values."""
    for name, one in ("prior", prior), ("belief", belief):
        _checks.instance(name, one, NormalInverseGamma, "a NormalInverseGamma")
    pair = _checks.numbers("truth", truth)
    if pair.shape != (2,) or pair[1] < 0:
        raise ValueError(f"truth must be a pair (μ, σ) with σ ≥ 0, not {_checks.brief(truth)}")
    both = {"prior": prior, "posterior": belief}
    span = marks.widened(pair[0] + [-5, 5], belief.interval(0.9))
    widest = marks.widened((0, 6), 1.2 * pair[1], belief.noise_interval(0.5))[1]
    sigma = np.union1d(np.linspace(0, widest, 300)[1:], np.linspace(*belief.noise_interval(0.999)))
    sigma = sigma[sigma <= widest]
    means = {name: outline(one, span) for name, one in both.items()}
    noises = {name: (sigma, one.noise_density(sigma)) for name, one in both.items()}

    def draw(mean_ax: Axes, noise_ax: Axes) -> None:
        _draw_densities(mean_ax, means, span, "mean reward")
        _draw_densities(noise_ax, noises, (0, widest), "σ, the rewards' standard deviation")
        for ax, value in zip((mean_ax, noise_ax), pair, strict=True):
            marks.exact_line(ax, [value, value], ax.get_ylim(), "true value")

    def numbers() -> pd.DataFrame:
        parts = _density_table(means).assign(of="mean"), _density_table(noises).assign(of="noise")
        return pd.concat(parts, ignore_index=True)[["of", "belief", "x", "density"]]

    low, high = belief.noise_interval()
    headline = [_summary("μ", belief), f"σ: 95% interval {low:.2f} to {high:.2f}"]
    description = "Posterior densities of an arm's mean and of its noise."
    return Picture(draw, description, headline, 2, numbers=numbers)


def matching(beliefs: Mapping[Any, Belief], choices: ArrayLike | None = None) -> Picture:
    """Each arm's belief and its exact probability of being best. `choices`, an array of arm
    numbers, adds how often each was picked. More than 12 arms are ranked by that probability, as
    intervals; the first 40 are drawn, and the table has all."""
    _check_beliefs(beliefs, MAX_BELIEFS)
    arms, picks = range(len(beliefs)), []
    if choices is not None:
        chosen = _checks.numbers("choices", choices, 0, len(arms) - 1).ravel()
        if (chosen % 1).any():
            raise ValueError(f"choices must be whole arm numbers, not {_checks.brief(choices)}")
        picks = [Estimate.of(chosen == arm) for arm in arms]
    exact, span = probability_best(beliefs), _span(beliefs)

    def draw(left: Axes, right: Axes) -> None:
        shapes = {name: outline(belief, span) for name, belief in beliefs.items()}
        _draw_densities(left, shapes, span, _quantity(beliefs))
        heights = [pick.mean for pick in picks] or exact
        colours = [tint(style(arm)["color"], 0.35) for arm in arms]
        right.bar(arms, heights, 0.6, color=colours)
        for arm in arms:  # The legend's markers name the bars; names can be too long for ticks.
            right.plot(arm, -0.07, clip_on=False, markersize=9, **style(arm))
        if picks:
            right.vlines(arms, *np.transpose([marks.two_errors(p) for p in picks]), color=INK)
            marks.exact_levels(right, arms, exact, "exact P(best)")
        marks.named_axis(right, [""] * len(arms), "arm")
        marks.percent_axis(right, "share of Thompson's picks" if picks else "P(best)")

    def numbers() -> pd.DataFrame:
        each: list[Any] = list(beliefs.values())
        low, high = np.transpose([belief.interval(0.95) for belief in each])
        table = pd.DataFrame({"arm": list(map(str, beliefs)), "mean": [b.mean for b in each]})
        shares = {"picked": [p.mean for p in picks], "picked_sem": [p.sem for p in picks]}
        return table.assign(low_95=low, high_95=high, p_best=exact, **(shares if picks else {}))

    headline = [
        f"{_summary(name, belief)} · P(best) {exact[arm]:.5f}"
        + (f" · picked {picks[arm].percent()}" if picks else "")
        for arm, (name, belief) in enumerate(beliefs.items())
    ]
    if len(arms) > MOST_BELIEFS:
        return _ranking(numbers(), headline, _quantity(beliefs))
    description = "Each arm's density, and its chance of being best."
    return Picture(draw, description, headline, (2, 1), numbers=numbers)


def _ranking(table: pd.DataFrame, lines: list[str], quantity: str) -> Picture:
    """A row for each arm of `matching`'s table, with the likeliest to be best at the top."""
    ranked = table.sort_values(["p_best", "mean"], ascending=False)
    top, rest = ranked.head(MOST_ROWS), ranked["p_best"].iloc[MOST_TOLD:]
    rows = np.arange(len(top))
    names = [name if len(name) <= 18 else f"{name[:8]}…{name[-9:]}" for name in top["arm"]]

    def draw(left: Axes, right: Axes) -> None:
        left.hlines(rows, top["low_95"], top["high_95"], BLUE, label="95% interval")
        left.plot(top["mean"], rows, "o", color=BLUE, label="mean")
        left.set_yticks(rows, names)
        left.set_xlabel(quantity)
        right.barh(rows, top["p_best"], 0.6, color=tint(BLUE, 0.35))
        if "picked" in top:
            right.plot(top["picked"], rows, "D", color=INK, label="share of Thompson's picks")
        right.set(yticks=[], xlabel="P(best)")
        right.xaxis.set_major_formatter(PercentFormatter(1))
        for ax in (left, right):
            ax.set_ylim(len(top) - 0.4, -0.6)
        marks.few_ticks(left, right)

    headline = [lines[arm] for arm in ranked.index[:MOST_TOLD]]
    headline.append(f"the other {len(rest):,} arms together: P(best) {rest.sum():.5f}")
    description = f"{len(top)} of {len(table):,} arms, ranked by their chance of being best."
    height, left = 1.2 + 0.22 * len(top), 0.3 + 0.12 * max(map(len, names))  # inches
    return Picture(draw, description, headline, (2, 1), 1, height, left, numbers=table.copy)


def coin(estimates: Mapping[str, Floats], *, truth: float) -> Picture:
    """Estimates of a coin's bias, each with a row for each coin and a column for each toss: the
    first coin's story, and the typical error over all of them."""
    estimates = tables("estimates", estimates, "(coins, tosses)", MOST_BELIEFS)
    truth = _checks.number("truth", truth, 0, 1)
    if len(lengths := {estimate.shape[1] for estimate in estimates.values()}) > 1:
        raise ValueError(f"estimates must all have as many tosses, not {sorted(lengths)}")
    coins, tosses = next(iter(estimates.values())).shape
    n = np.unique(np.geomspace(1, tosses, 70).round().astype(int))
    firsts = {name: estimate[0].copy() for name, estimate in estimates.items()}
    errors = {name: marks.root_mean((e - truth) ** 2) for name, e in estimates.items()}

    def draw(story: Axes, error: Axes) -> None:
        drawn = [curve[n - 1] for curve in errors.values()]
        for index, ((name, first), curve) in enumerate(zip(firsts.items(), drawn, strict=True)):
            marks.curve(story, n, first[n - 1], label=name, linewidth=2, **style(index))
            marks.curve(error, n, curve.mean, curve.sem, linewidth=2, **style(index))
        marks.exact_line(story, [1, tosses], truth, "true θ")
        limits = marks.widened((-0.03, 1.03), *firsts.values())
        story.set(ylim=limits, ylabel="estimate of θ", title="one coin")
        worst = max(curve.mean.max() for curve in drawn)
        top = 0.6 if worst < 0.6 else marks.round_up(max(1, worst))
        error.set(ylim=(0, top), ylabel="root mean square error", title=f"{coins:,} coins")
        for ax in (story, error):
            marks.log_axis(ax, "x", 1, max(1000, tosses))
            ax.set_xlabel("tosses (log scale)")

    def numbers() -> pd.DataFrame:
        parts = []
        for name, error in errors.items():
            part = {"estimator": name, "toss": np.arange(tosses) + 1, "first_coin": firsts[name]}
            parts.append(pd.DataFrame({**part, "error": error.mean, "error_sem": error.sem}))
        return pd.concat(parts, ignore_index=True)

    headline = [f"{name}: error {e[-1]} at toss {tosses:,}" for name, e in errors.items()]
    description = "Estimates of a coin's bias, and their errors, toss by toss."
    return Picture(draw, description, headline, 2, numbers=numbers)


def thompson_round(run: Trace, *, phase: int) -> Picture:
    """The last round of a `BetaThompson` run, at a phase: 0 the beliefs, 1 sample a problem,
    2 solve it, 3 pull, 4 update."""
    successes, failures, draws = last_step(run, "BetaThompson", "successes", "failures", "draws")
    _checks.at_most("the run's k, for this picture,", run.q_star.shape[1], 20)
    phase = _checks.count("phase", phase, 4, low=0)
    before = [Beta(*counts) for counts in zip(successes, failures, strict=True)]
    arm, reward, q_star = int(run.actions[-1]), run.rewards[-1], run.q_star[-1].copy()
    now = list(before)
    if phase == 4:
        now[arm] = before[arm].update(reward, 1 - reward)
    shapes = [outline(belief, (0, 1)) for belief in now]
    earlier = outline(before[arm], (0, 1))
    top = max(2.5, 1.3 * max(y.max() for _, y in (*shapes, earlier)))

    def draw(*axes: Axes) -> None:
        for index, (ax, (x, y)) in enumerate(zip(axes, shapes, strict=True)):
            colour = style(index)["color"] if phase < 2 or index == arm else GREY
            _density_axis(ax, (0, 1), top, f"θ of arm {index}")
            ax.set(ylabel="" if index else "density", title=str(now[index]), xticks=[0, 0.5, 1])
            ax.plot(x, y, color=colour, linewidth=3)
            marks.band(ax, x, 0, y, color=colour)
            ceiling = ax.get_ylim()[1]
            marks.exact_line(ax, [q_star[index]] * 2, [0, 0.8 * ceiling], "true θ (hidden)")
            if 1 <= phase <= 3:
                ax.plot(
                    [draws[index]] * 2,
                    [0, 0.7 * ceiling],
                    "-v",
                    color=RED,
                    lw=3,
                    ms=11,
                    markevery=[1],
                    label="sampled θ",
                )
            notes = ["", f"drew {draws[index]:.2f}", "highest draw", f"paid {reward:g}", "updated"]
            note = notes[phase] if index == arm else notes[min(phase, 1)] * (phase < 4)
            weight = "bold" if index == arm and phase > 1 else "normal"
            ax.text(0.5, 0.88 * ceiling, note, ha="center", size=15, weight=weight)
            if phase == 4 and index == arm:
                ax.plot(*earlier, ":", color=colour, lw=2, label="before the update")

    story = [
        "the start: a belief about each arm.",
        "phase 1, sample a problem: draw one θ from each belief.",
        f"phase 2, solve it: if those draws were the truth, arm {arm} would be best.",
        f"phase 3, pull arm {arm}: it pays {reward:g}.",
        f"phase 4, update arm {arm}: {before[arm]} becomes {now[arm]}. No other changes.",
    ]
    pulls = np.bincount(run.actions[: None if phase >= 3 else -1], minlength=len(now))
    p_best = probability_best(now)
    chances = ", ".join(f"{p:.0%}" for p in p_best)
    headline = [
        f"Round {len(run.actions)} · {story[phase]}",
        f"Pulls so far: {', '.join(map(str, pulls))} · P(best): {chances}",
    ]
    columns = {
        "arm": range(len(now)),
        "pulls": pulls,
        "alpha": [belief.alpha for belief in now],
        "beta": [belief.beta for belief in now],
        **({"draw": draws} if 1 <= phase <= 3 else {}),
        "p_best": p_best,
        "q_star": q_star,
    }
    return Picture(
        draw,
        "Each arm's belief in one round of Thompson sampling.",
        headline,
        len(now),
        left=0.5,
        gap=0.4,
        numbers=lambda: pd.DataFrame(columns),
    )
