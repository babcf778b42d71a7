"""What a contextual agent has learned in one run, beside the truth."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.batch import Floats, generator, random_argmax
from rlcore.contextual import ColourBandit, LinearBandit, PerContext, Replay
from rlcore.contextual.linear import RidgeAgent, UncertainAgent
from rlcore.estimates import Estimate
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, style, tint

COLOURS = ("red", "green", "blue", "yellow", "purple", "orange", "grey", "pink")


def _cast(run: Trace, agent: type, problem: type) -> tuple[Any, Any]:
    _checks.instance("run", run, Trace, "a result of trace")
    _checks.instance("the run's agent", run.agent, agent, f"a {agent.__name__}")
    _checks.instance("the run's problem", run.problem, problem, f"a {problem.__name__}")
    return run.agent, run.problem


def colour_tables(run: Trace) -> Picture:
    """The true and the learned value of each arm for each colour, with each row's best boxed."""
    agent, problem = _cast(run, PerContext, ColourBandit)
    _checks.at_most("colours, for this picture,", problem.clues, len(COLOURS))
    truth, learned = problem.table[..., 0].T, agent.tables["values"][..., 0].T
    titles = "true values q*(x, a)", f"estimates Q(x, a) after {len(run.actions):,} steps"

    def draw(*axes: Axes) -> None:
        for ax, table, title in zip(axes, (truth, learned), titles, strict=True):
            sns.heatmap(
                table, vmin=-2, vmax=5, cmap="Greys", annot=True, fmt="z.1f", cbar=False, ax=ax
            )
            ax.set_yticks(np.arange(len(table)) + 0.5, COLOURS[: len(table)], rotation=0)
            ax.set(title=title, xlabel="arm")
            for row, arm in enumerate(table.argmax(axis=1)):
                ax.bar(arm + 0.5, 0.88, 0.92, row + 0.06, fill=False, edgecolor=INK, linewidth=2.5)

    right = (truth.argmax(axis=1) == learned.argmax(axis=1)).sum()
    headline = f"The greedy arm (boxed) is the best one for {right} of {len(truth)} colours."
    return Picture(draw, "Tables of values by colour and arm.", [headline], 2)


def credit(run: Trace) -> Picture:
    """Each arm's learned weights, with two posterior standard deviations, and the true ones."""
    agent, problem = _cast(run, RidgeAgent, LinearBandit)
    truth, feature = problem.weights[..., 0], np.arange(problem.features)
    learned, widths = agent.predict(np.eye(problem.features))
    pulls = np.bincount(run.actions, minlength=problem.k)

    def draw(*axes: Axes) -> None:
        for arm, ax in enumerate(axes):
            margin = 2 * problem.noise * widths[arm]
            ax.vlines(
                feature, learned[arm] - margin, learned[arm] + margin, style(arm)["color"], lw=2
            )
            ax.plot(feature, learned[arm], linestyle="none", markersize=7, **style(arm))
            marks.exact_levels(ax, feature, truth[arm], "true weight")
            if problem.irrelevant:
                edges = [problem.features - problem.irrelevant - 0.5, problem.features]
                marks.band(ax, edges, -3, 3, color="#bbbbbb", label="irrelevant features")
            marks.named_axis(ax, list(feature), "feature")
            ax.set(
                ylim=(-3, 3),
                ylabel="" if arm else "weight",
                title=f"arm {arm}, N = {pulls[arm]:,}",
            )
        marks.key(axes[0], "learned weight ± 2 sd", color=INK, marker="o", markersize=7)

    error = np.sqrt(np.mean((learned - truth) ** 2))
    headline = (
        f"After {len(run.actions):,} steps the weights are off by {error:.2f} (root mean square)."
    )
    return Picture(draw, "Learned and true weights of each arm.", [headline], problem.k, gap=0.5)


def _steps_and_regret(name: str, run: Trace) -> str:
    steps = np.arange(len(run.actions))
    regret = (run.q_star.max(axis=1) - run.q_star[steps, run.actions]).sum()
    return f"{name}: regret {regret:.1f} at step {len(steps):,} of this one run"


def bands(run: Trace) -> Picture:
    """For contexts (1, x): each arm's estimate ± c widths, its data, and which edge is highest."""
    agent, problem = _cast(run, UncertainAgent, LinearBandit)
    x = np.linspace(-1, 1, 101)
    contexts = np.column_stack([np.ones_like(x), x])
    values, widths = agent.predict(contexts)
    truth, upper = problem.weights[..., 0] @ contexts.T, values + agent.c * widths
    seen = np.asarray(run.contexts)[:, 1]

    def draw(ax: Axes) -> None:
        for arm in range(problem.k):
            look, pulled = style(arm), run.actions == arm
            marks.curve(
                ax, x, values[arm], linewidth=2, markevery=[0, -1], label=f"arm {arm}", **look
            )
            marks.band(ax, x, 2 * values[arm] - upper[arm], upper[arm], color=look["color"])
            ax.plot(seen[pulled], run.rewards[pulled], linestyle="none", ms=3, alpha=0.5, **look)
            marks.exact_line(ax, x, truth[arm], color=look["color"])
            wins = upper.argmax(axis=0) == arm
            ax.plot(x[wins][::2], np.full(wins.sum(), -3.25)[::2], linestyle="none", ms=6, **look)
        marks.exact_line(ax, [], [], "true q*(x, a)")
        ax.text(-0.99, -2.95, "the arm with the highest upper edge:", size=10)
        ax.set(xlim=(-1, 1), ylim=(-3.5, 3.5), xlabel="context x", ylabel="reward")

    headline = [_steps_and_regret(agent.label, run)]
    return Picture(draw, "Each arm's fitted line and band over the context.", headline, height=4)


def regions(runs: Sequence[Trace]) -> Picture:
    """For contexts (1, x₁, x₂): the best arm at each point, and the one that each agent pulls."""
    side = np.linspace(-1, 1, 60)
    contexts = np.array([np.ones(60**2), *(axis.ravel() for axis in np.meshgrid(side, side))]).T
    _, problem = _cast(runs[0], UncertainAgent, LinearBandit)
    best = (problem.weights[..., 0] @ contexts.T).argmax(axis=0)
    maps, headline = [("the best policy", best)], []
    for run in runs:
        (agent, _), rng = _cast(run, UncertainAgent, LinearBandit), generator(0)
        chosen = random_argmax(agent.score(*agent.predict(contexts), rng), rng)
        maps.append((agent.label, chosen))
        right = f"on the best arm in {np.mean(chosen == best):.0%} of the square"
        headline.append(f"{_steps_and_regret(agent.label, run)} · {right}")
    shades = np.array([to_rgb(tint(style(arm)["color"], 0.45)) for arm in range(problem.k)])

    def draw(*axes: Axes) -> None:
        for index, (ax, (title, arms)) in enumerate(zip(axes, maps, strict=True)):
            marks.tiles(ax, shades[arms].reshape(60, 60, 3), (-1, 1, -1, 1))
            sparse = np.arange(60**2).reshape(60, 60)[5::10, 5::10].ravel()
            for arm in range(problem.k):
                own = contexts[sparse[arms[sparse] == arm], 1:].T
                ax.plot(*own, linestyle="none", ms=5, label=f"arm {arm}", **style(arm))
            ax.set(title=title, xlabel="x₁", ylabel="" if index else "x₂")
            ax.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])

    return Picture(
        draw, "Which arm is pulled where, over two features.", headline, len(maps), gap=0.5
    )


def images(rows: Mapping[str, Floats], *, titles: Sequence[object]) -> Picture:
    """Rows of square images, such as digits or the weights that read them. Each array has one
    flattened image in each row. Blue is positive and red negative."""

    def draw(*axes: Axes) -> None:
        for row, (name, flat) in enumerate(rows.items()):
            side, reach = round(flat.shape[1] ** 0.5), float(np.quantile(abs(flat), 0.99))
            for column, title in enumerate(titles):
                ax = axes[row * len(titles) + column]
                ax.imshow(flat[column].reshape(side, side), "RdBu", vmin=-reach, vmax=reach)
                ax.set_axis_off()
                if row == 0:
                    ax.set_title(str(title))
                if column == 0:
                    ax.text(-1.5, side / 2 - 0.5, name, ha="right", va="center", size=11)

    description = f"Small images, in rows: {', '.join(rows)}."
    height = 0.35 + 1.05 * len(rows)
    return Picture(draw, description, (), len(titles), len(rows), height, left=1.3, gap=0.08)


def replays(outcomes: Mapping[str, Replay], *, online: Estimate) -> Picture:
    """What replay reports from each log, against what the agent earns when it really plays."""

    def draw(ax: Axes) -> None:
        for index, outcome in enumerate(outcomes.values()):
            ax.vlines(index, *marks.two_errors(outcome), style(index)["color"], linewidth=3)
            ax.plot(index, outcome.mean, markersize=10, **style(index))
        ends = [-0.6, len(outcomes) - 0.4]
        marks.exact_line(ax, ends, online.mean, "the agent, online")
        marks.band(ax, ends, *marks.two_errors(online), color=INK)
        marks.named_axis(ax, list(outcomes), "")
        ax.set_ylabel("mean reward")

    headline = [f"online: {online} a step", *(f"{name}: {o}" for name, o in outcomes.items())]
    return Picture(draw, "Replay's estimate from each log, and the truth.", headline, height=3)
