"""What a contextual agent has learned in one run, beside the truth."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore import _checks
from rlcore.bandits import Trace
from rlcore.batch import Floats, generator, random_argmax
from rlcore.contextual import ColourBandit, LinearBandit, PerContext, Replay
from rlcore.contextual.linear import RidgeAgent, UncertainAgent
from rlcore.estimates import Estimate
from rlcore.plots.bandits.arguments import by_name, check_dict, tables
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, style, tint

COLOURS = ("red", "green", "blue", "yellow", "purple", "orange", "grey", "pink")

AGENTS: dict[type, str] = {
    PerContext: "PerContext(EpsilonGreedy()) or the like",
    RidgeAgent: "a ridge agent such as LinUCB or LinearEpsilonGreedy",
    UncertainAgent: "LinUCB or LinearThompson",
}


def _cast(
    run: Trace, agent: type, problem: type, features: int = 0, argument: str = "run"
) -> tuple[Any, Any]:
    """The run's agent and problem, which must be of these kinds."""
    sized = f" with {features} features" if features else ""
    allowed = f"a result of trace, played by {AGENTS[agent]} on a {problem.__name__}{sized}"
    _checks.instance(argument, run, Trace, allowed)
    suits = isinstance(run.agent, agent) and isinstance(run.problem, problem)
    if not suits or features not in (0, run.problem.features):
        raise (ValueError if suits else TypeError)(
            f"{argument} must be {allowed}, not by {run.agent.label} on a "
            f"{type(run.problem).__name__}" + f" with {run.problem.features}" * suits
        )
    return run.agent, run.problem


def _long(first: str, second: str, **arrays: Any) -> pd.DataFrame:
    """Arrays of one 2-D shape, with a row for each entry. The names are those of the two axes."""
    rows, columns = np.indices(np.shape(next(iter(arrays.values())))).reshape(2, -1)
    return pd.DataFrame(
        {first: rows, second: columns} | {n: np.ravel(a) for n, a in arrays.items()}
    )


def colour_tables(run: Trace) -> Picture:
    """The true and the learned value of each arm for each colour, with each row's best boxed."""
    agent, problem = _cast(run, PerContext, ColourBandit)
    _checks.at_most("the run's colours, for this picture,", problem.clues, len(COLOURS))
    if "values" not in agent.tables:
        raise TypeError(f"run must be played by an agent that keeps values, not by {agent.label}")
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

    def numbers() -> pd.DataFrame:
        table = _long("colour", "arm", q_star=truth, estimate=learned)
        return table.assign(colour=np.take(COLOURS, table["colour"]))

    right = (truth.argmax(axis=1) == learned.argmax(axis=1)).sum()
    headline = f"The greedy arm (boxed) is the best one for {right} of {len(truth)} colours."
    return Picture(draw, "Tables of values by colour and arm.", [headline], 2, numbers=numbers)


def credit(run: Trace) -> Picture:
    """Each arm's learned weights, with two posterior standard deviations, and the true ones."""
    agent, problem = _cast(run, RidgeAgent, LinearBandit)
    _checks.at_most("the run's k, for this picture,", problem.k, 20)
    truth, feature = problem.weights[..., 0], np.arange(problem.features)
    learned, widths = agent.predict(np.eye(problem.features))
    sd, pulls = problem.noise * widths, np.bincount(run.actions, minlength=problem.k)
    low, high = learned - 2 * sd, learned + 2 * sd
    limits, roomy = marks.widened((-3, 3), truth, low, high), problem.k <= 5

    def draw(*axes: Axes) -> None:
        for arm, ax in enumerate(axes):
            ax.vlines(feature, low[arm], high[arm], style(arm)["color"], lw=2)
            ax.plot(feature, learned[arm], linestyle="none", markersize=7, **style(arm))
            marks.exact_levels(ax, feature, truth[arm], "true weight")
            if problem.irrelevant:
                edges = [problem.features - problem.irrelevant - 0.5, problem.features]
                marks.band(ax, edges, *limits, color="#bbbbbb", label="irrelevant features")
            marks.named_axis(ax, list(feature), "feature", most=max(1, 30 // problem.k))
            title = f"arm {arm}" + f", N = {pulls[arm]:,}" * roomy
            ax.set(ylim=limits, ylabel="" if arm else "weight", title=title)
            ax.tick_params(labelleft=not arm)
        marks.key(axes[0], "learned weight ± 2 sd", color=INK, marker="o", markersize=7)
        marks.few_ticks(*axes)

    steps, error = len(run.actions), np.sqrt(np.mean((learned - truth) ** 2))
    return Picture(
        draw,
        "Learned and true weights of each arm.",
        [f"After {steps:,} steps the weights are off by {error:.2f} (root mean square)."],
        problem.k,
        gap=0.3 if roomy else 0.1,
        numbers=lambda: _long("arm", "feature", weight=learned, sd=sd, true_weight=truth),
    )


def _steps_and_regret(name: str, run: Trace) -> str:
    steps = np.arange(len(run.actions))
    regret = (run.q_star.max(axis=1) - run.q_star[steps, run.actions]).sum()
    return f"{name}: regret {regret:.1f} at step {len(steps):,} of this one run"


def bands(run: Trace) -> Picture:
    """For contexts (1, x): each arm's estimate ± c widths, its data, and which edge is highest."""
    agent, problem = _cast(run, UncertainAgent, LinearBandit, features=2)
    x = np.linspace(-1, 1, 101)
    contexts = np.column_stack([np.ones_like(x), x])
    values, widths = agent.predict(contexts)
    truth, upper = problem.weights[..., 0] @ contexts.T, values + agent.c * widths
    seen, actions, rewards = np.asarray(run.contexts)[:, 1], run.actions, run.rewards
    low, high = marks.widened((-2.8, 3.5), rewards, values, truth)
    strip = (high - low) / 9  # the room below the data, for the winners

    def draw(ax: Axes) -> None:
        for arm in range(problem.k):
            look, pulled = style(arm), actions == arm
            marks.curve(
                ax, x, values[arm], linewidth=2, markevery=[0, -1], label=f"arm {arm}", **look
            )
            marks.band(ax, x, 2 * values[arm] - upper[arm], upper[arm], color=look["color"])
            ax.plot(seen[pulled], rewards[pulled], linestyle="none", ms=3, alpha=0.5, **look)
            marks.exact_line(ax, x, truth[arm], color=look["color"])
            wins = upper.argmax(axis=0) == arm
            ax.plot(
                x[wins][::2], np.full(wins.sum(), low - 0.7 * strip)[::2], ls="none", ms=6, **look
            )
        marks.exact_line(ax, [], [], "true q*(x, a)")
        ax.text(-0.99, low - 0.3 * strip, "the arm with the highest upper edge:", size=10)
        ax.set(xlim=(-1, 1), ylim=(low - strip, high), xlabel="context x", ylabel="reward")
        marks.few_ticks(ax)

    def numbers() -> pd.DataFrame:
        table = _long("arm", "x", estimate=values, width=widths, upper=upper, q_star=truth)
        return table.assign(x=x[table["x"]])

    headline = [_steps_and_regret(agent.label, run)]
    description = "Each arm's fitted line and band over the context."
    return Picture(draw, description, headline, height=4, numbers=numbers)


def regions(runs: Sequence[Trace]) -> Picture:
    """For contexts (1, x₁, x₂): the best arm at each point, and the one that each agent pulls."""
    named = by_name("runs", runs, Trace, "trace")
    _checks.at_most("the number of runs in a picture", len(named), 10)
    casts = [_cast(run, UncertainAgent, LinearBandit, 3, "each of runs") for run in named.values()]
    problem = casts[0][1]
    if not all(np.array_equal(other.weights, problem.weights) for _, other in casts):
        raise ValueError("runs must all be on one problem: give them the same problem and seed")
    side = np.linspace(-1, 1, 60)
    contexts = np.array([np.ones(60**2), *(axis.ravel() for axis in np.meshgrid(side, side))]).T
    best = (problem.weights[..., 0] @ contexts.T).argmax(axis=0)
    maps, headline = [("the best policy", best)], []
    for (name, run), (agent, _) in zip(named.items(), casts, strict=True):
        rng = generator(0)
        chosen = random_argmax(agent.score(*agent.predict(contexts), rng), rng)
        maps.append((name, chosen))
        right = f"on the best arm in {np.mean(chosen == best):.0%} of the square"
        headline.append(f"{_steps_and_regret(name, run)} · {right}")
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

    def numbers() -> pd.DataFrame:
        place = {"x1": contexts[:, 1], "x2": contexts[:, 2]}
        parts = [pd.DataFrame({"policy": name, **place, "arm": arms}) for name, arms in maps]
        return pd.concat(parts, ignore_index=True)

    description = "Which arm is pulled where, over two features."
    return Picture(draw, description, headline, len(maps), gap=0.5, numbers=numbers)


def images(rows: Mapping[str, Floats], *, titles: Sequence[object]) -> Picture:
    """Rows of square images, such as digits or the weights that read them. Each array has one
    flattened image in each row. Blue is positive and red negative."""
    rows = tables("rows", rows, "(images, pixels)", 50)
    _checks.instance("titles", titles, Iterable, "a list with a title for each image in a row")
    names = [str(title) for title in titles]
    _checks.count("the number of titles", len(names), 50)
    for name, flat in rows.items():
        if len(flat) < len(names) or flat.shape[1] ** 0.5 % 1:
            raise ValueError(
                f"rows[{name!r}] must hold an image for each of the {len(names)} titles, with a "
                f"square number of pixels such as 64, not the shape {flat.shape}"
            )

    def draw(*axes: Axes) -> None:
        for row, (name, flat) in enumerate(rows.items()):
            side = round(flat.shape[1] ** 0.5)
            reach = float(np.quantile(abs(flat), 0.99) or abs(flat).max() or 1)
            for column, title in enumerate(names):
                ax = axes[row * len(names) + column]
                ax.imshow(flat[column].reshape(side, side), "RdBu", vmin=-reach, vmax=reach)
                ax.set_axis_off()
                if row == 0:
                    ax.set_title(title)
                if column == 0:
                    look: Any = {"ha": "right", "va": "center", "transform": ax.transAxes}
                    ax.text(-0.1, 0.5, textwrap.fill(name, 12), size=11, **look)

    def numbers() -> pd.DataFrame:
        parts = {n: _long("image", "pixel", value=flat[: len(names)]) for n, flat in rows.items()}
        table = pd.concat(parts, names=["row"]).reset_index("row").reset_index(drop=True)
        return table.assign(image=np.take(names, table["image"]))

    description = f"Small images, in rows: {', '.join(rows)}."
    shape = len(names), len(rows), 0.35 + 1.05 * len(rows)
    return Picture(draw, description, (), *shape, left=1.3, gap=0.08, numbers=numbers)


def replays(outcomes: Mapping[str, Replay], *, online: Estimate) -> Picture:
    """What replay reports from each log, against what the agent earns when it really plays."""
    check_dict("outcomes", outcomes, Estimate, "a result of replay", 20)
    _checks.instance("online", online, Estimate, "an Estimate, such as simulate(…).mean_reward")
    scores = {name: Estimate(outcome.mean, outcome.sem) for name, outcome in outcomes.items()}

    def draw(ax: Axes) -> None:
        for index, outcome in enumerate(scores.values()):
            ax.vlines(index, *marks.two_errors(outcome), style(index)["color"], linewidth=3)
            ax.plot(index, outcome.mean, markersize=10, **style(index))
        ends = [-0.6, len(scores) - 0.4]
        marks.exact_line(ax, ends, online.mean, "the agent, online")
        marks.band(ax, ends, *marks.two_errors(online), color=INK)
        marks.named_axis(ax, list(scores), "")
        ax.set_ylabel("mean reward")

    def numbers() -> pd.DataFrame:
        rows = [(str(name), e.mean, e.sem) for name, e in [("online", online), *scores.items()]]
        return pd.DataFrame(rows, columns=["source", "reward", "sem"])

    headline = [f"online: {online} a step", *(f"{name}: {o}" for name, o in outcomes.items())]
    description = "Replay's estimate from each log, and the truth."
    return Picture(draw, description, headline, height=3, numbers=numbers)
