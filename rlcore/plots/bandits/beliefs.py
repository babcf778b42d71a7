"""Priors, posteriors and Thompson sampling."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.batch import Floats
from rlcore.bayes import Beta, NormalInverseGamma, probability_best
from rlcore.bayes.posteriors import Belief
from rlcore.estimates import Estimate, minus
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREY, INK, RED, style, tint

MOST_BELIEFS = 12


def _grid(belief: Belief, span: tuple[float, float]) -> Floats:
    """Points across the axis, and enough of them under the peak, however narrow that is."""
    low, high = np.clip(belief.interval(0.9999), *span)
    margin = (span[1] - span[0]) / 500  # A count below 1 has an infinite density at the end.
    x = np.union1d(np.linspace(*span, 120), np.linspace(low, high, 80))
    return np.asarray(
        x.clip(span[0] + margin * (low < margin), span[1] - margin * (high > 1 - margin))
    )


def draw_densities(
    ax: Axes, beliefs: Mapping[Any, Belief], span: tuple[float, float] | None = None
) -> None:
    if span is None and all(isinstance(belief, Beta) for belief in beliefs.values()):
        span = 0, 1
    ends = [end for belief in beliefs.values() for end in belief.interval(0.99)]
    span, top = span or marks.round_out(min(ends), max(ends)), 0.0
    for index, (name, belief) in enumerate(beliefs.items()):
        x = _grid(belief, span)
        y = belief.density(x)
        look: Any = style(index) | {
            "label": str(name),
            "linewidth": 2,
            "markevery": [int(y.argmax())],
        }
        marks.curve(ax, x, y, **look)
        top = max(top, y.max())
    _density_axis(ax, span, top, "θ" if span == (0, 1) else "mean reward")


def _density_axis(ax: Axes, span: tuple[float, float], top: float, label: str) -> None:
    # Only shapes matter, and every area is 1. An axis with no numbers can hold still.
    ax.set(xlim=span, ylim=(0, marks.round_up(1.08 * top)), xlabel=label, ylabel="density")
    ax.set_yticks([])


def _summary(name: object, belief: Any) -> str:
    low, high = belief.interval(0.95)
    digits = max(2, 1 - int(np.floor(np.log10(max(high - low, 1e-9)))))
    text = f"mean {belief.mean:z.{digits}f}, 95% interval {low:z.{digits}f} to {high:z.{digits}f}"
    text = minus(text)
    return f"{name}: {belief}, {text}" if isinstance(belief, Beta) else f"{name}: {text}"


def _checked(beliefs: Mapping[Any, Belief]) -> None:
    _checks.instance("beliefs", beliefs, Mapping, "a dict of beliefs by name")
    _checks.count("the number of beliefs in a picture", len(beliefs), MOST_BELIEFS)
    for name, belief in beliefs.items():
        _checks.instance(f"beliefs[{name!r}]", belief, Belief, "a belief such as Beta(2, 1)")


def densities(beliefs: Mapping[Any, Belief], *, truth: float | None = None) -> Picture:
    """Beliefs on one axis, with the 95% credible interval of the last one shaded."""
    _checked(beliefs)
    named = list(beliefs.items())

    def draw(ax: Axes) -> None:
        draw_densities(ax, beliefs)
        low, high = np.clip(named[-1][1].interval(0.95), *ax.get_xlim())
        x = np.linspace(low, high, 100)
        y = np.minimum(named[-1][1].density(x), ax.get_ylim()[1])
        marks.band(ax, x, 0, y, color=style(len(named) - 1)["color"], label="95% interval")
        if truth is not None:
            marks.exact_line(ax, [truth, truth], ax.get_ylim(), "true value")

    headline = [_summary(*pair) for pair in named[:1] + named[1:][-1:]]
    return Picture(draw, f"Densities of: {', '.join(map(str, beliefs))}.", headline, height=3.3)


def mean_and_noise(
    prior: NormalInverseGamma, belief: NormalInverseGamma, *, truth: tuple[float, float]
) -> Picture:
    """The prior and the posterior of μ and of σ, side by side, against their true values."""

    def draw(mean_ax: Axes, noise_ax: Axes) -> None:
        draw_densities(mean_ax, {"prior": prior, "posterior": belief}, (truth[0] - 5, truth[0] + 5))
        sigma = np.linspace(0.01, 6, 400)
        heights = [one.noise_density(sigma) for one in (prior, belief)]
        for index, y in enumerate(heights):
            marks.curve(
                noise_ax, sigma, y, linewidth=2, markevery=[int(y.argmax())], **style(index)
            )
        _density_axis(
            noise_ax, (0, 6), float(np.max(heights)), "σ, the rewards' standard deviation"
        )
        for ax, value in zip((mean_ax, noise_ax), truth, strict=True):
            marks.exact_line(ax, [value, value], ax.get_ylim(), "true value")

    low, high = belief.noise_interval()
    headline = [_summary("μ", belief), f"σ: 95% interval {low:.2f} to {high:.2f}"]
    return Picture(draw, "Posterior densities of an arm's mean and of its noise.", headline, 2)


def matching(beliefs: Mapping[Any, Belief], choices: ArrayLike | None = None) -> Picture:
    """Each arm's belief and its exact probability of being best. `choices`, an array of arm
    numbers, adds how often each was picked."""
    _checked(beliefs)
    exact, arms = probability_best(beliefs), range(len(beliefs))
    picks = [] if choices is None else [Estimate.of(np.equal(choices, arm)) for arm in arms]

    def draw(left: Axes, right: Axes) -> None:
        draw_densities(left, beliefs)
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

    headline = [
        f"{_summary(name, belief)} · P(best) {exact[arm]:.5f}"
        + (f" · picked {picks[arm].percent()}" if picks else "")
        for arm, (name, belief) in enumerate(beliefs.items())
    ]
    return Picture(draw, "Each arm's density, and its chance of being best.", headline, (2, 1))


def coin(estimates: Mapping[str, Floats], *, truth: float) -> Picture:
    """Estimates of a coin's bias, each with a row for each coin and a column for each toss: the
    first coin's story, and the typical error over all of them."""
    coins, tosses = next(iter(estimates.values())).shape
    n = np.unique(np.geomspace(1, tosses, 70).round().astype(int))
    errors = {name: marks.root_mean((e[:, n - 1] - truth) ** 2) for name, e in estimates.items()}

    def draw(story: Axes, error: Axes) -> None:
        for index, (name, estimate) in enumerate(estimates.items()):
            marks.curve(story, n, estimate[0, n - 1], label=name, linewidth=2, **style(index))
            marks.curve(error, n, errors[name].mean, errors[name].sem, linewidth=2, **style(index))
        marks.exact_line(story, [1, tosses], truth, "true θ")
        story.set(ylim=(-0.03, 1.03), ylabel="estimate of θ", title="one coin")
        top = 0.6 if max(curve.mean.max() for curve in errors.values()) < 0.6 else 1
        error.set(ylim=(0, top), ylabel="root mean square error", title=f"{coins:,} coins")
        for ax in (story, error):
            marks.log_axis(ax, "x", 1, max(1000, tosses))
            ax.set_xlabel("tosses (log scale)")

    headline = [f"{name}: error {e[-1]} at toss {tosses:,}" for name, e in errors.items()]
    return Picture(draw, "Estimates of a coin's bias, and their errors, toss by toss.", headline, 2)


def thompson_round(run: Trace, *, phase: int) -> Picture:
    """The last round of a `BetaThompson` run, at a phase: 0 the beliefs, 1 sample a problem,
    2 solve it, 3 pull, 4 update."""
    phase = _checks.count("phase", phase, 4, low=0)
    successes, failures, draws = (run.memory[n][-1] for n in ("successes", "failures", "draws"))
    before = [Beta(*counts) for counts in zip(successes, failures, strict=True)]
    arm, reward = int(run.actions[-1]), run.rewards[-1]
    now = list(before)
    if phase == 4:
        now[arm] = before[arm].update(reward, 1 - reward)

    def draw(*axes: Axes) -> None:
        grids = [_grid(belief, (0, 1)) for belief in now]
        heights = [belief.density(x) for belief, x in zip(now, grids, strict=True)]
        top = max(2.5, 1.3 * max(y.max() for y in heights))
        for index, (ax, x, y) in enumerate(zip(axes, grids, heights, strict=True)):
            colour = style(index)["color"] if phase < 2 or index == arm else GREY
            _density_axis(ax, (0, 1), top, f"θ of arm {index}")
            ax.set(ylabel="" if index else "density", title=str(now[index]), xticks=[0, 0.5, 1])
            ax.plot(x, y, color=colour, linewidth=3)
            marks.band(ax, x, 0, y, color=colour)
            ceiling = ax.get_ylim()[1]
            marks.exact_line(ax, [run.q_star[-1, index]] * 2, [0, 0.8 * ceiling], "true θ (hidden)")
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
                ax.plot(
                    x, before[arm].density(x), ":", color=colour, lw=2, label="before the update"
                )

    story = [
        "the start: a belief about each arm.",
        "phase 1, sample a problem: draw one θ from each belief.",
        f"phase 2, solve it: if those draws were the truth, arm {arm} would be best.",
        f"phase 3, pull arm {arm}: it pays {reward:g}.",
        f"phase 4, update arm {arm}: {before[arm]} becomes {now[arm]}. No other changes.",
    ]
    pulls = np.bincount(run.actions[: None if phase >= 3 else -1], minlength=len(now))
    chances = ", ".join(f"{p:.0%}" for p in probability_best(now))
    headline = [
        f"Round {len(run.actions)} · {story[phase]}",
        f"Pulls so far: {', '.join(map(str, pulls))} · P(best): {chances}",
    ]
    return Picture(
        draw,
        "Each arm's belief in one round of Thompson sampling.",
        headline,
        len(now),
        left=0.5,
        gap=0.4,
    )
