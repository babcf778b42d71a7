"""One step of one run of a bandit agent, with the arithmetic of its update."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import GradientBandit, Trace
from rlcore.batch import softmax
from rlcore.estimates import minus
from rlcore.plots.bandits import one_run
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREEN, GREY, INK, ORANGE, tint
from rlcore.plots.rivals import named, styles_of
from rlcore.plots.words import listed, term


def pulls(runs: Trace | Sequence[Trace] | Mapping[str, Trace], *, step: int) -> Picture:
    """Greedy or ε-greedy agents at one step, counted from 1: the arm, the reward and the update.
    A pull explores if another arm had a higher estimate."""
    runs = named("runs", runs, Trace, one_run.TRACES, most=2)
    t = one_run.check_step(runs, step) - 1
    parts, summary, choices, limits = [], {}, {}, list[float]()
    for name, run in runs.items():
        A, old, arms = run.actions[t], run.memory["Q"][t], np.arange(run.problem.k)
        _checks.at_most("the number of arms in this picture", len(arms), 5)
        rows = pd.DataFrame({"run": name, "arm": arms, "pulled": arms == A, "before": old})
        parts.append(rows.assign(after=one_run.after(run, "Q", t), q_star=run.q_star[t]))
        kind = "exploits" if old[A] == old.max() else "explores"
        choices[name] = f"{kind} ({one_run.arm_labels(run.problem)[A]})"
        summary[name] = {
            "reward": minus(f"{run.rewards[t]:z.2f}"),
            "update": one_run.update_in_numbers(run, t),
            "total reward": minus(f"{run.rewards[: t + 1].sum():z.2f}"),
        }
        limits += marks.extent(run.rewards, run.memory["Q"], run.q_star)
    colours = [style["color"] for style in styles_of(runs).values()]

    def draw(*axes: Axes) -> None:
        for ax, (name, run), rows, colour in zip(axes, runs.items(), parts, colours, strict=True):
            actions, rewards, A = run.actions[: t + 1], run.rewards[: t + 1], run.actions[t]
            x = actions - 0.3 + 0.06 * np.cos(2.4 * np.arange(t + 1))  # beside the estimate
            ax.plot(x[:t], rewards[:t], "o", color=tint(GREY, 0.3), ms=4, label="earlier rewards")
            ax.plot(x[t], rewards[t], "*", color=ORANGE, mec=INK, ms=18, label="new reward")
            ax.plot(A, rows["before"][A], "D", color=INK, mfc="white", ms=10, label="old estimate")
            ax.vlines(A, rows["before"][A], rows["after"][A], colour, linewidth=2.5, zorder=1)
            ax.plot(rows["arm"], rows["after"], "D", color=colour, ms=10, label="estimate Q")
            marks.exact_levels(ax, rows["arm"], rows["q_star"], "true value q*")
            one_run.slot_machines(ax, run.problem, actions, rewards, marks.extent(limits))
            ax.set_title(f"{name} {choices[name]}", size=14)
            ax.set_xlabel(summary[name]["update"], size=12, weight="bold")
        axes[0].set_ylabel("reward")

    return Picture(
        draw,
        "For each agent, the rewards and the estimate of each arm, at one step of one run.",
        f"At step {step:,}, {listed([f'“{name}” {choice}' for name, choice in choices.items()])}.",
        panels=len(runs),
        height=3.9,
        gap=0.6,
        summary=pd.DataFrame.from_dict(summary, "index"),
        data=pd.concat(parts, ignore_index=True),
    )


def preferences(run: Trace, *, step: int) -> Picture:
    """The gradient bandit at one step, counted from 1: each arm's preference H and probability π,
    before and after the update."""
    one_run.check_trace(run, GradientBandit, "GradientBandit")
    t = _checks.count("step", step, len(run.actions)) - 1
    _checks.at_most("the number of arms in this picture", run.problem.k, 5)
    names, arms = one_run.arm_labels(run.problem), np.arange(run.problem.k)
    A, R, baseline = run.actions[t], run.rewards[t], float(one_run.after(run, "R_bar", t))
    old, pi, new = run.memory["H"][t], run.memory["pi"][t], one_run.after(run, "H", t)
    table = pd.DataFrame({"arm": arms, "pulled": arms == A, "H_before": old, "H_after": new})
    table = table.assign(pi_before=pi, pi_after=softmax(new[:, None])[:, 0])
    reach = marks.round_up(1.3 * max(abs(run.memory["H"]).max(), abs(new).max()))
    change = f"{vars(run.agent)['alpha']:g} × ({R:z.2f} − {term(f'{baseline:z.2f}')})"
    updates = [
        minus(f"H ← {old[a]:z.2f} + {change} × ({int(a == A)} − {pi[a]:.2f}) = {new[a]:z.2f}")
        for a in arms
    ]

    def draw(left: Axes, right: Axes) -> None:
        colours = [GREEN if arm == A else tint(GREEN, 0.6) for arm in arms]
        marks.key(left, "the arm pulled", color=GREEN)
        marks.key(left, "the other arms", color=tint(GREEN, 0.6))
        for ax, name, form in (left, "H", "z.2f"), (right, "pi", ".0%"):
            before, after = table[f"{name}_before"], table[f"{name}_after"]
            ax.bar(arms, after, 0.6, color=colours)
            ax.hlines(before, arms - 0.38, arms + 0.38, INK, label="before this step")
            marks.named_axis(ax, names, "")
            for arm, number in enumerate(after):
                text = minus(f"{number:{form}}")
                ax.text(arm, 0.93, text, transform=ax.get_xaxis_transform(), ha="center", size=14)
        left.set(ylim=(-reach, reach), ylabel="preference H")
        marks.percent_axis(right, "probability π")
        right.set(ylim=(0, 1.15), yticks=[0, 0.25, 0.5, 0.75, 1])

    effect = "rises" if new[A] > old[A] else "falls"
    if new[A] == old[A]:
        effect = "does not change"
    headline = (
        f"At step {step:,}, {names[A]} pays {R:z.2f} and the baseline is {baseline:z.2f}, "
        f"so the preference for {names[A]} {effect}."
    )
    description = "Each arm's preference and probability, at one step of one run."
    summary = pd.DataFrame({"update": updates}, names)
    return Picture(draw, description, minus(headline), panels=2, summary=summary, data=table)
