"""One bandit problem: what its arms pay, a person's game on it, and one run of an agent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from rlcore import _checks
from rlcore.bandits import UCB, ArmSamples, EpsilonGreedy, Game, Problem, Trace
from rlcore.batch import Floats, Ints
from rlcore.estimates import Estimate, minus
from rlcore.plots.drawing import marks, theme
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.tables import long_form
from rlcore.plots.drawing.theme import BLUE, INK, PALETTE, PURPLE, RED, SKY, tint
from rlcore.plots.rivals import distinct, named, styles_of
from rlcore.plots.words import counted, listed, update_rule

TRACES = "a result of trace, or a list or dict of them"


def check_trace(
    run: Trace, agent: Any, allowed: str, problem: type = Problem, argument: str = "run"
) -> None:
    """The run must be played by this kind of agent, which `allowed` names, on such a problem."""
    allowed = f"a result of trace, played by {allowed}"
    _checks.instance(argument, run, Trace, allowed)
    if not isinstance(run.agent, agent) or not isinstance(run.problem, problem):
        played = f"“{run.label}” on a {type(run.problem).__name__}"
        raise TypeError(f"{argument} must be {allowed}, not by {played}")


def check_step(runs: Mapping[str, Trace], step: int) -> int:
    """A step that all the runs have, and at which `update_in_numbers` can describe them."""
    for run in runs.values():
        check_trace(run, EpsilonGreedy, "EpsilonGreedy", argument="each of runs")
    return _checks.count("step", step, min(len(run.actions) for run in runs.values()))


def arm_labels(problem: Problem) -> list[str]:
    return list(problem.arm_names) or [f"arm {arm}" for arm in range(problem.k)]


def _arm_axis(ax: Axes, problem: Problem) -> None:
    marks.named_axis(ax, list(problem.arm_names or range(problem.k)), "arm")


def after(run: Trace, name: str, t: int) -> Floats:
    """One of the agent's arrays after the update at index t."""
    last = t + 1 == len(run.actions)
    return np.array(run.agent.memory()[name][..., 0] if last else run.memory[name][t + 1])


def regrets(run: Trace) -> Floats:
    """How far each pull's true value is below the highest."""
    return np.asarray(run.q_star.max(axis=1) - run.q_star[range(len(run.actions)), run.actions])


def update_in_numbers(run: Trace, t: int) -> str:
    """The update that `EpsilonGreedy` makes at index t."""
    A, alpha = run.actions[t], vars(run.agent)["alpha"]
    old, new = run.memory["Q"][t, A], after(run, "Q", t)[A]
    size = f"1/{after(run, 'N', t)[A]:.0f}" if alpha is None else f"{alpha:g}"
    return update_rule("Q", old, size, f"{run.rewards[t]:z.2f}", new)


def slot_machines(
    ax: Axes, problem: Problem, actions: Ints, rewards: Floats, limits: tuple[float, float]
) -> None:
    """Set the y-axis, and draw a machine for each arm below its `limits`. A machine shows its
    last reward, and the lever of the one just pulled is down."""
    low, high = limits
    _arm_axis(ax, problem)
    ticks = [y for y in MaxNLocator(4, steps=[1, 2, 5]).tick_values(low, high) if low <= y <= high]
    ax.set(yticks=ticks, ylim=(low - 0.65 * (high - low), high + 0.08 * (high - low)))
    place: Any = {"transform": ax.get_xaxis_transform()}
    for arm in range(problem.k):
        paid, pulled = rewards[actions == arm], arm in actions[-1:]
        for half, bottom, height, colour in (
            (0.37, 0.0, 0.04, INK),  # the base
            (0.33, 0.04, 0.25, RED if pulled else tint(RED, 0.35)),  # the body
            (0.22, 0.29, 0.04, theme.YELLOW),  # the lamp
            (0.29, 0.15, 0.11, "white"),  # the window
            (0.14, 0.075, 0.03, INK),  # the tray for coins
        ):
            corner = arm - half, bottom
            ax.add_patch(Rectangle(corner, 2 * half, height, fc=colour, ec=INK, **place))
        knob = 0.06 if pulled else 0.3
        lever: Any = {"color": INK, "lw": 2, "marker": "o", "mfc": RED, "ms": 7, "markevery": [2]}
        ax.plot(arm + np.array([0.34, 0.43, 0.43]), [0.17, 0.17, knob], **lever, **place)
        if problem.k <= 5:
            shown = minus(f"{paid[-1]:z.2f}") if len(paid) else "7 7 7"
            ax.text(arm, 0.2, shown, ha="center", va="center", size=11, weight="bold", **place)


def testbed(samples: ArmSamples) -> Picture:
    """The distribution of each arm's rewards, from `sample_arms`."""
    import seaborn as sns  # It is slow to import, and no other picture needs it.

    _checks.instance("samples", samples, ArmSamples, "a result of sample_arms(problem)")
    q_star, k, problem = samples.q_star, len(samples.q_star), samples.problem
    _checks.at_most("the number of arms in this picture", k, 50)
    table = long_form("arm", "pull", reward=samples.rewards, q_star=q_star[:, None])

    def draw(ax: Axes) -> None:
        colour = tint(SKY, 0.4)
        look: Any = {"color": colour, "inner": None, "linewidth": 0.6, "cut": 0}
        sns.violinplot(table, x="arm", y="reward", ax=ax, **look)
        marks.exact_levels(ax, range(k), q_star, "true value q*(a)")
        marks.key(ax, "distribution of rewards", color=colour)
        _arm_axis(ax, problem)

    description = f"The distribution of rewards for each of {k} arms, around its true value."
    best = arm_labels(problem)[q_star.argmax()]
    headline = f"The highest true value is {q_star.max():z.2f}, for {best}."
    return Picture(draw, description, minus(headline), data=table)


def casino(game: Game, *, reveal: bool = False) -> Picture:
    """A game from `play_by_hand`. `reveal` adds q*, and the rivals' scores on these arms."""
    _checks.instance("game", game, Game, "a result of play_by_hand(problem, pulls)")
    _checks.flag("reveal", reveal)
    q_star, problem, n = game.q_star, game.problem, len(game.actions)
    results = game.rivals if reveal else []
    rivals = dict(zip(distinct(f"{r.label}, on average" for r in results), results, strict=True))
    _, *styles = styles_of({"you": game, **rivals}).values()
    rewards = {"you": game.rewards, **{name: result.reward.mean for name, result in rivals.items()}}
    if reveal:
        rewards["best possible"] = np.full(n, q_star.max())
    paid = np.array(list(rewards.values()))
    table = long_form("player", "pull", reward=paid, total=paid.cumsum(axis=1))
    table = table.assign(player=np.take(list(rewards), table["player"]), pull=table["pull"] + 1)
    table["arm"] = pd.Series(game.actions, dtype="Int64")  # Your rows are the first.
    table["q_star"] = pd.Series(q_star[game.actions]) if reveal else np.nan

    arms, yours = game.actions, game.rewards
    totals = {name: np.cumsum([0, *earned]) for name, earned in rewards.items()}

    def draw_machines(ax: Axes) -> None:
        sideways = (np.arange(n) * 0.618 % 1 - 0.5) * 0.4  # so that the dots do not hide each other
        ax.plot(arms + sideways, yours, "o", color=SKY, markersize=5, label="a reward")
        averages = pd.Series(yours).groupby(arms).mean()
        ax.plot(averages, "D", color=BLUE, markersize=8, label="your average")
        if reveal:
            marks.exact_levels(ax, range(problem.k), q_star, "true value q*(a), and best possible")
        elif n == 0:
            ax.text(0.5, 0.74, "Which machine pays most?", ha="center", transform=ax.transAxes)
        usual = problem.mean + 2 * (problem.spread + problem.noise) * np.array([-1, 1])
        # Before the reveal, the limits must not depend on q*.
        limits = marks.widened(usual, yours, q_star if reveal else [])
        slot_machines(ax, problem, arms, yours, limits)
        ax.set_ylabel("reward")

    def draw(machines: Axes, ax: Axes) -> None:
        draw_machines(machines)
        ax.plot(totals["you"], color=INK, linewidth=2.2, marker=".", label="you")
        for look in styles:
            ax.plot(totals[look["label"]], markevery=[-1], **look)
        if reveal:
            marks.exact_line(ax, range(n + 1), totals["best possible"])
        low, high = -marks.round_up(max(10, -table["total"].min())), max(30, table["total"].max())
        ax.set(xlim=(0, 30 * max(1, np.ceil(n / 30))), ylim=(low, marks.round_up(high)))
        ax.set(xlabel="pulls", ylabel="total reward")

    headline = f"You have earned {game.rewards.sum():z.1f} in {counted(n, 'pull')}"
    if reveal:
        best = arm_labels(problem)[q_star.argmax()]
        headline += f"; the highest true value is {q_star.max():z.2f}, for {best}"
    scores: dict[str, object] = {name: minus(f"{sums[-1]:z.1f}") for name, sums in totals.items()}
    scores |= {name: Estimate.of(n * result.run_rewards) for name, result in rivals.items()}
    return Picture(
        draw,
        "A slot machine for each arm, the rewards that it has paid, and the total so far.",
        minus(f"{headline}.") if n or reveal else "Pull an arm.",
        panels=(1.7, 1),
        height=4,
        summary=pd.DataFrame({"total reward": scores}) if rivals else None,
        data=table,
    )


def _arm_history(run: Trace, of: str, updated: bool) -> pd.DataFrame:
    """A row for each step and arm, with one of the agent's arrays before or after the update."""
    arrays = [key for key, array in run.memory.items() if array.shape == run.q_star.shape]
    values = run.memory[_checks.one_of("of", of, arrays)]
    if updated:
        values = np.vstack([values[1:], after(run, of, len(values) - 1)])
    pulled = run.actions[:, None] == np.arange(run.problem.k)
    rows = long_form("step", "arm", value=values, q_star=run.q_star, pulled=pulled)
    rows.loc[:, "step"] += 1
    return rows


def _share_of_best_pulls(runs: Mapping[str, Trace]) -> tuple[str, pd.DataFrame]:
    """The headline and the summary of whole runs."""
    shares, pulls = [], {}
    for name, run in runs.items():
        shares.append(f"{np.mean(regrets(run) == 0):.0%} for “{name}”")
        counts = np.bincount(run.actions, minlength=run.problem.k)
        if len(counts) <= len(PALETTE):  # More arms than colours are not named.
            arms = [f"pulls of {arm}" for arm in arm_labels(run.problem)]
            pulls[name] = pd.Series(counts, arms).map("{:,}".format)
    return f"The share of pulls that go to a best arm is {listed(shares)}.", pd.DataFrame(pulls).T


def estimates(
    runs: Trace | Sequence[Trace] | Mapping[str, Trace], *, of: str = "Q", step: int | None = None
) -> Picture:
    """A panel for each run: every arm's estimate Q(a) over time, against its true value. `of`
    names another of the agent's arrays, such as "pi" for the probability π(a). With a `step`, the
    runs of `EpsilonGreedy` are drawn only so far, with their rewards and that step's update."""
    runs = named("runs", runs, Trace, TRACES, most=10)
    _checks.instance("of", of, str, "the name of one of the agent's arrays")
    step = None if step is None else check_step(runs, step)
    if step and of != "Q":
        raise ValueError(f"of must be left out when step is given, not {of!r}")
    parts = [_arm_history(run, of, bool(step)).assign(run=name) for name, run in runs.items()]
    table = pd.concat(parts, ignore_index=True)
    labels = {name: arm_labels(run.problem) for name, run in runs.items()}
    rewards = {name: run.rewards for name, run in runs.items() if step}
    ends = {name: max(2, len(run.actions)) for name, run in runs.items()}
    subject, drawn = ("estimate Q(a)", ["value", "q_star"]) if of == "Q" else (of, ["value"])
    limits = marks.round_out(*marks.extent(table[drawn], *rewards.values()))
    headline, summary = _share_of_best_pulls(runs)
    if step:
        table = table[table["step"] <= step].reset_index(drop=True)
        updates = {name: update_in_numbers(run, step - 1) for name, run in runs.items()}
        last = table[table["pulled"] & (table["step"] == step)].set_index("run")
        gaps = [f"{gap:.2f} for “{name}”" for name, gap in abs(last.value - last.q_star).items()]
        headline = f"After step {step:,}, the distance from the true value is {listed(gaps)}."
        summary = pd.DataFrame({"update": updates})

    def draw(*axes: Axes) -> None:
        for ax, (name, arms) in zip(axes, labels.items(), strict=True):
            for arm, (_, own) in enumerate(table[table["run"] == name].groupby("arm")):
                label, look = arms[arm] if len(arms) <= len(PALETTE) else "", theme.style(arm)
                if step:
                    look["markevery"] = [-1]
                marks.curve(ax, own["step"], own["value"], label=label, linewidth=1.8, **look)
                if of == "Q":
                    colour = look["color"] if len(arms) > 1 else INK
                    marks.exact_line(ax, own["step"], own["q_star"], color=colour, zorder=2)
            if step:
                seen = rewards[name][:step]
                ax.plot(range(1, step + 1), seen, ".", color="0.75", zorder=1, label="a reward")
            ax.set(xlim=(0, ends[name]), xlabel="step", title=name)
        if of == "Q":
            marks.exact_line(axes[0], [], [], "true value q*(a)")
        axes[0].set(ylim=limits, ylabel=subject)
        for ax in axes[1:]:  # They keep one scale, even if a lab widens it for its pins.
            ax.sharey(axes[0])
            ax.tick_params(labelleft=False)

    description = f"Each arm's {subject} during a single run."
    return Picture(draw, description, headline, len(runs), gap=0.45, summary=summary, data=table)


def bounds(run: Trace) -> Picture:
    """UCB at the last step of a run: each arm's estimate, its bonus, and the arm that is pulled."""
    check_trace(run, UCB, "UCB")
    arms, chosen = np.arange(run.q_star.shape[1]), run.actions[-1]
    Q, N, bonus = (run.memory[name][-1] for name in ("Q", "N", "bonus"))
    table = pd.DataFrame({"arm": arms, "pulls": N.astype(int), "estimate": Q, "bonus": bonus})
    table = table.assign(q_star=run.q_star[-1].copy(), pulled=arms == chosen)
    names, t = list(run.problem.arm_names or arms), len(run.actions)

    def draw(ax: Axes) -> None:
        Q, q_star, scores = table["estimate"], table["q_star"], table["estimate"] + table["bonus"]
        low, high = marks.widened((q_star.min() - 1.5, q_star.max() + 4), Q, scores)
        room = (high - low) / 8  # for the counts below, and for an infinite bonus above
        tops = scores.clip(upper=high + 0.7 * room)
        colours = [PURPLE if arm == chosen else tint(PURPLE, 0.6) for arm in arms]
        ax.bar(arms, tops - Q, 0.5, Q, color=colours, linewidth=0)
        ax.plot(arms, Q, "D", color=INK, markersize=6, label="estimate Q(a)", zorder=5)
        marks.key(ax, "bonus", color=tint(PURPLE, 0.6))
        ax.plot(chosen, tops[chosen], "*", color=INK, markersize=15, label="the arm pulled")
        marks.exact_levels(ax, arms, q_star, "true value q*(a)")
        if len(arms) <= 12:
            for arm, n in enumerate(table["pulls"]):
                text = f"N = {n}" if n else "untried"
                ax.text(arm, low - 0.85 * room, text, ha="center", size=10)
        marks.named_axis(ax, names, "arm")
        ax.set(ylim=(low - room, high + room), ylabel="estimate + bonus")

    reason = "it is untried, so its bonus is infinite"
    if N[chosen]:
        score = f"{Q[chosen]:z.2f} + {vars(run.agent)['c']:g} × √(ln({t}) / {N[chosen]:.0f})"
        reason = f"its score is the highest: {minus(f'{score} = {Q[chosen] + bonus[chosen]:z.2f}')}"
    headline = f"At step {t:,}, UCB pulls {arm_labels(run.problem)[chosen]}, because {reason}."
    description = "Each arm's estimate with its bonus on top, at one step of one run."
    return Picture(draw, description, headline, data=table)
