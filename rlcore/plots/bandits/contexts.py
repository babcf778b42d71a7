"""What a contextual agent has learned in one run, beside the truth."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.bandits.interface import Setting, started
from rlcore.batch import Floats, generator, random_argmax
from rlcore.contextual import ColourBandit, LinearBandit, LinearThompson, LinUCB, PerContext
from rlcore.contextual.ridge import RidgeAgent
from rlcore.estimates import Estimate, minus
from rlcore.plots.bandits.one_run import TRACES, after, check_trace, regrets
from rlcore.plots.drawing import marks, theme
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.tables import long_form
from rlcore.plots.drawing.theme import INK, style, tint
from rlcore.plots.rivals import named
from rlcore.plots.words import counted, listed

COLOURS = ("red", "green", "blue", "yellow", "purple", "orange", "grey", "pink")
LIGHTS = ("#d62728", *(getattr(theme, name.upper()) for name in COLOURS[1:]))


def colour_tables(run: Trace) -> Picture:
    """The true and the learned value of each arm for each colour, with a box on each row's best."""
    allowed = "PerContext(EpsilonGreedy()) or PerContext(UCB()) on a ColourBandit"
    check_trace(run, PerContext, allowed, ColourBandit)
    problem: Any = run.problem
    _checks.at_most("the number of colours in this picture", problem.clues, len(COLOURS))
    if "Q" not in run.memory:
        raise TypeError(f"run must be played by {allowed}, not by “{run.label}”")
    truth, learned = problem.table[..., 0].T, run.agent.memory()["Q"][..., 0].T
    table = long_form("colour", "arm", q_star=truth, estimate=learned)
    table["colour"] = np.take(COLOURS, table["colour"])
    steps = counted(len(run.actions), "step")
    panels = {"true values q*(x, a)": truth, f"estimates Q(x, a) after {steps}": learned.copy()}

    def draw(*axes: Axes) -> None:
        for ax, (title, values) in zip(axes, panels.items(), strict=True):
            # A row has the colour of its light, which is stronger where the value is higher.
            paleness = np.interp(values, (-2, 2), (0.95, 0.35))
            cells = [[to_rgb(tint(LIGHTS[x], p)) for p in row] for x, row in enumerate(paleness)]
            ax.imshow(cells, aspect="auto", interpolation="nearest")
            for (row, arm), value in np.ndenumerate(values):
                ax.text(arm, row, minus(f"{value:z.1f}"), size=14, ha="center", va="center")
            rows, best = np.arange(len(values)), values.argmax(axis=1)
            ax.bar(best, 0.88, 0.92, rows - 0.44, fill=False, edgecolor=INK, linewidth=2.5)
            ax.scatter(np.full(len(rows), -0.85), rows, 250, LIGHTS[: len(rows)], clip_on=False)
            ax.set_yticks(rows, COLOURS[: len(rows)])
            ax.set(title=title, xlabel="arm", xticks=range(values.shape[1]), frame_on=False)
            ax.set(xlim=(-1.2, values.shape[1] - 0.5), ylim=(len(rows) - 0.5, -0.5))
            ax.grid(False)

    right = (truth.argmax(axis=1) == learned.argmax(axis=1)).sum()
    headline = (
        f"The arm with the highest estimate is the best arm for {right} of {len(truth)} colours."
    )
    return Picture(draw, "Tables of values by colour and arm.", headline, panels=2, data=table)


def credit(run: Trace) -> Picture:
    """Each arm's learned weights, with two posterior standard deviations, and the true ones."""
    check_trace(run, RidgeAgent, "a ridge agent such as LinUCB on a LinearBandit", LinearBandit)
    agent: Any = run.agent
    problem: Any = run.problem
    k, features, irrelevant = problem.k, problem.features, problem.irrelevant
    _checks.at_most("the number of arms in this picture", k, 20)
    truth, (learned, widths) = problem.weights[..., 0], agent.predict(np.eye(features))
    sd, pulls = problem.noise * widths, np.bincount(run.actions, minlength=k)
    table = long_form("arm", "feature", weight=learned, sd=sd, true_weight=truth)
    limits = marks.widened((-3, 3), truth, learned - 2 * sd, learned + 2 * sd)

    def draw(*axes: Axes) -> None:
        for arm, ax in enumerate(axes):
            x, weight, margin = np.arange(features), learned[arm], 2 * sd[arm]
            ax.vlines(x, weight - margin, weight + margin, style(arm)["color"], linewidth=2)
            ax.plot(x, weight, linestyle="none", markersize=7, **style(arm))
            marks.exact_levels(ax, x, truth[arm], "true weight")
            if irrelevant:
                edges = [features - irrelevant - 0.5, features]
                marks.band(ax, edges, *limits, color="#bbbbbb", label="irrelevant features")
            marks.named_axis(ax, list(x), "feature", most=max(1, 30 // k))
            ax.set(ylim=limits, title=f"arm {arm}, N = {pulls[arm]:,}" if k <= 5 else f"arm {arm}")
            ax.tick_params(labelleft=arm == 0)
        axes[0].set_ylabel("weight")
        marks.key(
            axes[0], "learned weight ± 2 standard deviations", color=INK, marker="o", markersize=7
        )

    steps, error = counted(len(run.actions), "step"), np.sqrt(np.mean((learned - truth) ** 2))
    headline = f"After {steps}, the typical error of a weight (root mean square) is {error:.2f}."
    description = "Learned and true weights of each arm."
    return Picture(draw, description, headline, k, gap=0.3 if k <= 5 else 0.1, data=table)


def _linear_run(run: Trace, features: int, argument: str = "run") -> tuple[Any, Floats]:
    """The agent of a run that has so many features, and the true weights of each arm."""
    allowed = f"LinUCB or LinearThompson on a LinearBandit with {features} features"
    check_trace(run, (LinUCB, LinearThompson), allowed, LinearBandit, argument)
    problem: Any = run.problem
    if problem.features != features:
        raise ValueError(f"{argument} must be played by {allowed}, not {problem.features}")
    return run.agent, problem.weights[..., 0]


def _at_step(run: Trace, step: int) -> tuple[Any, str, pd.DataFrame]:
    """LinUCB as it was when it chose at this step, and that choice in words and in numbers."""
    check_trace(run, LinUCB, "LinUCB, when a step is given", LinearBandit)
    t = _checks.count("step", step, len(run.actions)) - 1
    agent: Any = started(run.agent, Setting(k=run.problem.k, runs=1, rng=generator(0), features=2))
    contexts = np.asarray(run.contexts)
    for i in range(t):
        agent.update_regression(run.actions[[i]], contexts[[i]], run.rewards[[i]])
    x, arm, scores = contexts[t], run.actions[t], run.memory["scores"][t]
    Q, width = (column[:, 0] for column in agent.predict(x))
    parts = zip(Q, width, scores, strict=True)
    sums = [f"{q:z.2f} + {agent.c:g} × {w:.2f} = {score:z.2f}" for q, w, score in parts]
    new = [f"{q:z.2f}" for q in after(run, "weights", t) @ x]
    columns = {"estimate + c × width = score": sums, "estimate after the reward": new}
    numbers = pd.DataFrame(columns, [f"arm {a}" for a in range(len(Q))])
    why = "wins a tie for" if (scores == scores[arm]).sum() > 1 else "has"
    words = f"At step {step}, x = {x[1]:z.2f}. Arm {arm} {why} the highest score, so it is pulled, "
    words += f"and the reward is {run.rewards[t]:z.2f}."
    return agent, minus(words), numbers.map(minus)


def bands(run: Trace, *, step: int | None = None) -> Picture:
    """For contexts (1, x): each arm's estimate ± c widths, its data, and which edge is highest.
    With `step`, LinUCB's choice at that step, counted from 1. Otherwise, the end of the run."""
    agent, weights = _linear_run(run, features=2)
    steps, regret, summary = counted(len(run.actions), "step"), regrets(run).sum(), None
    headline = f"After {steps} of this one run, “{run.label}” has a regret of {regret:,.1f}."
    if step is not None:
        agent, headline, summary = _at_step(run, step)
    x = np.linspace(-1, 1, 101)
    contexts = np.column_stack([np.ones_like(x), x])
    Q, width = agent.predict(contexts)
    upper, truth = Q + agent.c * width, weights @ contexts.T
    table = long_form("arm", "x", estimate=Q, width=width, upper=upper, q_star=truth)
    table["x"] = x[table["x"]]
    seen = np.asarray(run.contexts)[:step, 1]
    actions, rewards = run.actions[:step], run.rewards[:step]
    scores = run.memory["scores"] if step else truth  # All steps count, so the axis holds still.
    low, high = marks.widened((-3.2, 4.4), run.rewards, Q, truth, scores)
    strip = (high - low) / 6  # the room below the data, for the policy
    highest = random_argmax(upper, generator(0))

    def draw(ax: Axes) -> None:
        for arm in range(len(Q)):
            look, pulled, lower = style(arm), actions == arm, 2 * Q[arm] - upper[arm]
            marks.curve(ax, x, Q[arm], linewidth=3, markevery=[0, -1], label=f"arm {arm}", **look)
            marks.band(ax, x, lower, upper[arm], color=look["color"], alpha=0.1)
            for edge, thickness in (upper[arm], 1.2), (lower, 0.5):
                ax.plot(x, edge, color=look["color"], linewidth=thickness, gid=marks.MAY_LEAVE)
            size = 6 if len(seen) <= 100 else 2.5
            ax.plot(seen[pulled], rewards[pulled], linestyle="", markersize=size, alpha=0.6, **look)
            marks.exact_line(ax, x, truth[arm], color=look["color"])
            wins = x[highest == arm][::2]
            ax.plot(wins, np.full(len(wins), low - 0.7 * strip), linestyle="", **look)
        marks.exact_line(ax, [], [], "true q*(x, a)")
        if step:
            ax.vlines(seen[-1], low, high, INK, linewidth=1)
            for arm, score in enumerate(scores[step - 1]):
                ax.plot(seen[-1], score, markersize=10, markeredgecolor=INK, **style(arm))
            star: Any = {"marker": "*", "markersize": 24, "fillstyle": "none", "linestyle": ""}
            ax.plot(seen[-1], rewards[-1], label="the new reward", color=INK, **star)
        ax.text(-0.99, low - 0.4 * strip, "the arm with the highest upper edge:", size=11)
        ax.set_yticks(MaxNLocator(5, steps=[1, 2, 5], prune="both").tick_values(low, high))
        ax.set(xlim=(-1, 1), ylim=(low - strip, high), xlabel="context x", ylabel="reward")

    description = "Each arm's fitted line and band over the context."
    return Picture(draw, description, headline, height=4, summary=summary, data=table)


def regions(runs: Sequence[Trace]) -> Picture:
    """For contexts (1, x₁, x₂): the best arm at each point, and the one that each agent pulls."""
    traces = named("runs", runs, Trace, TRACES, most=10)
    agents, weights = zip(*(_linear_run(run, 3, "runs") for run in traces.values()), strict=True)
    if not all(np.array_equal(other, weights[0]) for other in weights):
        raise ValueError("runs must all be on one problem: give them the same problem and seed")
    size, k = 60, len(weights[0])
    x1, x2 = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, size)] * 2))
    contexts = np.column_stack([np.ones_like(x1), x1, x2])
    best = (weights[0] @ contexts.T).argmax(axis=0)
    maps, shares = {"the best policy": best}, {}
    for name, agent in zip(traces, agents, strict=True):
        rng = generator(0)
        maps[name] = random_argmax(agent.scores_for(*agent.predict(contexts), rng), rng)
        shares[name] = f"{np.mean(maps[name] == best):.0%}"
    parts = [pd.DataFrame({"policy": n, "x1": x1, "x2": x2, "arm": a}) for n, a in maps.items()]
    table = pd.concat(parts, ignore_index=True)
    shades = np.array([to_rgb(tint(style(arm)["color"], 0.45)) for arm in range(k)])
    marked = np.arange(size**2).reshape(size, size)[5::10, 5::10].ravel()  # points with a marker

    def draw(*axes: Axes) -> None:
        for ax, (name, arms) in zip(axes, maps.items(), strict=True):
            marks.tiles(ax, shades[arms].reshape(size, size, 3), (-1, 1, -1, 1))
            for arm in range(k):
                own = marked[arms[marked] == arm]
                ax.plot(x1[own], x2[own], linestyle="", ms=5, label=f"arm {arm}", **style(arm))
            ax.set(xlabel="x₁", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
            ax.set_title(name, pad=11)
        axes[0].set_ylabel("x₂")

    each = listed([f"{share} for “{name}”" for name, share in shares.items()])
    headline = f"The share of the square in which the best arm is pulled is {each}."
    totals = {name: f"{regrets(run).sum():,.1f}" for name, run in traces.items()}
    summary = pd.DataFrame({"regret in this run": totals})
    description = "Which arm is pulled where, over two features."
    return Picture(draw, description, headline, len(maps), gap=0.5, summary=summary, data=table)


def images(rows: Mapping[str, Floats], *, titles: Iterable[object]) -> Picture:
    """Rows of square images, such as digits or the weights that read them. Each array has one
    flattened image in each row. Blue is positive and red is negative."""
    rows = named("rows", rows, np.ndarray, "a dict of arrays by name", most=50)
    _checks.instance("titles", titles, Iterable, "a list with a title for each image in a row")
    names = [str(title) for title in titles]
    _checks.count("the number of titles", len(names), 50)
    rows = {name: _checks.numbers("rows", flat[: len(names)]) for name, flat in rows.items()}
    parts = [long_form("image", "pixel", value=flat).assign(row=n) for n, flat in rows.items()]
    table = pd.concat(parts, ignore_index=True)
    table["image"] = np.take(names, table["image"])
    labels = [textwrap.fill(name, 12) for name in rows]

    def draw(ax: Axes) -> None:
        for y, flat in enumerate(rows.values()):
            side = math.isqrt(flat.shape[1])
            darkest = float(np.quantile(abs(flat), 0.99) or abs(flat).max() or 1)
            for x, image in enumerate(flat.reshape(len(flat), side, side)):
                place = x - 0.45, x + 0.45, y + 0.45, y - 0.45
                ax.imshow(image, "RdBu", vmin=-darkest, vmax=darkest, extent=place)
        ax.set_xticks(range(len(names)), names)
        ax.set_yticks(range(len(labels)), labels)
        ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(labels) - 0.5, -0.5), frame_on=False)
        ax.tick_params(labeltop=True, labelbottom=False)
        ax.grid(False)

    description = f"Small images, in rows: {', '.join(rows)}."
    headline = "A darker pixel has a larger value."
    if (table["value"] < 0).any():
        headline = "Blue pixels are positive, and red pixels are negative."
    return Picture(draw, description, headline, height=0.95 + 0.8 * len(rows), left=1.3, data=table)


def replays(outcomes: Mapping[str, Estimate], *, online: Estimate) -> Picture:
    """What replay reports from each log, against what the agent earns when it really plays."""
    outcomes = named("outcomes", outcomes, Estimate, "a dict of results of replay", most=20)
    _checks.instance("online", online, Estimate, "an Estimate, such as simulate(…).mean_reward")
    scores = [(name, one.mean, one.sem) for name, one in [("online", online), *outcomes.items()]]
    table = pd.DataFrame(scores, columns=["source", "reward", "sem"])

    def draw(ax: Axes) -> None:
        (_, truth, truth_sem), *logs = table.itertuples(index=False)
        for index, (_, reward, sem) in enumerate(logs):
            ax.vlines(index, reward - 2 * sem, reward + 2 * sem, style(index)["color"], linewidth=3)
            ax.plot(index, reward, markersize=10, **style(index))
        ends = [-0.6, len(logs) - 0.4]
        marks.exact_line(ax, ends, truth, "what the agent really earns")
        marks.band(ax, ends, truth - 2 * truth_sem, truth + 2 * truth_sem, color=INK)
        marks.named_axis(ax, [name for name, _, _ in logs], "")
        ax.set_ylabel("average reward")

    rewards = [Estimate(one.mean, one.sem) for one in outcomes.values()]
    summary = pd.DataFrame({"average reward by replay": rewards}, list(outcomes))
    headline = f"When the agent really plays, it earns an average reward of {online}."
    description = "Replay's estimate from each log, and the truth."
    return Picture(draw, description, headline, height=3, summary=summary, data=table)
