"""One bandit problem, or one run on it, in close-up. Arms count from 0, as in code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import GaussianBandit, Problem, SimpleAgent, Trace, simulate, trace
from rlcore.bandits.interface import AnyAgent
from rlcore.bandits.simulation import set_up
from rlcore.estimates import Estimate
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, PURPLE, SKY, family_styles, style, tint


@dataclass
class _Script(SimpleAgent):
    """Pulls the arms that it is told to."""

    pulls: Sequence[int]

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.t = 0

    def choose(self) -> int:
        return self.pulls[self.t]

    def update(self, action: int, reward: float) -> None:
        self.t += 1


def testbed(problem: Problem, *, seed: int = 0) -> Picture:
    """The distribution of rewards of each arm of one problem, from 2000 pulls of each."""
    one, _ = set_up(problem, _Script([]), 1, seed)
    _checks.at_most("k, for this picture,", one.k, 50)
    q_star = one.q_star[:, 0]
    rewards = [one.pull(np.full(2000, arm), np.full(2000, q)) for arm, q in enumerate(q_star)]

    def draw(ax: Axes) -> None:
        sns.violinplot(rewards, color=tint(SKY, 0.4), inner=None, linewidth=0.6, cut=0, ax=ax)
        marks.exact_levels(ax, range(one.k), q_star, "true value q*(a)")
        marks.key(ax, "distribution of rewards", color=tint(SKY, 0.3))
        marks.named_axis(ax, list(range(one.k)), "arm")
        ax.set_ylabel("reward")

    return Picture(
        draw,
        f"A violin of rewards for each of {one.k} arms, around its true value.",
        [f"Arm {q_star.argmax()} is best, with q* = {q_star.max():.2f}."],
    )


def casino(
    problem: GaussianBandit,
    pulls: Sequence[int],
    *,
    rivals: Sequence[AnyAgent],
    reveal: bool,
    seed: int = 0,
) -> Picture:
    """A person's pulls on one problem. `reveal` adds q*, and the rivals' scores on these arms."""
    n = len(pulls)
    played = trace(problem, _Script(pulls or [0]), steps=max(n, 1), seed=seed)
    arms, rewards, q_star = played.actions[:n], played.rewards[:n], played.q_star[0]
    same_arms = GaussianBandit(values=q_star, noise=problem.noise)
    shown = rivals if reveal and n else []
    results = [simulate(same_arms, rival, steps=n, seed=seed) for rival in shown]
    t = np.arange(len(rewards) + 1)
    end = 30 * max(1, -(-n // 30))

    def draw(machines: Axes, score: Axes) -> None:
        spread = (t[: len(arms)] * 0.618 % 1 - 0.5) * 0.4
        machines.plot(arms + spread, rewards, "o", color=SKY, markersize=5, label="a reward")
        if not n:
            machines.text(problem.k / 2 - 0.5, problem.mean + 1, "no pulls yet", ha="center")
        tried = np.unique(arms)
        averages = [rewards[arms == arm].mean() for arm in tried]
        machines.plot(tried, averages, "D", color=BLUE, markersize=8, label="your average Q(a)")
        marks.named_axis(machines, list(range(problem.k)), "arm")
        reach = 2.5 * problem.spread + 2.5 * problem.noise
        machines.set(ylim=(problem.mean - reach, problem.mean + reach), ylabel="reward")
        totals = [np.cumsum([0, *rewards])]
        score.plot(t, totals[0], color=INK, linewidth=2.2, marker=".", label="you")
        if reveal:
            marks.exact_levels(machines, range(problem.k), q_star, "true q*(a), and best possible")
            totals.append(t * q_star.max())
            marks.exact_line(score, t, totals[-1])
        for result, look in zip(results, family_styles(r.family for r in shown), strict=True):
            totals.append(np.cumsum([0, *result.reward.mean]))
            label = f"{result.agent.label}, on average"
            score.plot(t[: len(totals[-1])], totals[-1], markevery=[-1], label=label, **look)
        every = np.concatenate(totals)
        limits = -marks.round_up(max(10, -every.min())), marks.round_up(max(30, every.max()))
        score.set(xlim=(0, end), ylim=limits, xlabel="pulls", ylabel="total reward")

    headline = [f"You: {rewards.sum():z.1f} in {n} pulls." if n else "Pull an arm."]
    if reveal:
        headline[0] += f" Arm {q_star.argmax()} is best: always pulling it earns "
        headline[0] += f"{q_star.max():z.2f} a pull, so {n * q_star.max():z.1f}, on average."
    for result in results:
        total = Estimate.of(n * result.run_rewards)
        headline.append(f"{result.agent.label}: {total}, over 2,000 tries at these arms")
    return Picture(draw, "The rewards seen from each arm, and the total so far.", headline, 2)


def estimates(runs: dict[str, Trace], *, of: str = "values") -> Picture:
    """A panel for each run: every arm's estimate Q(a) over time, against its true value.
    With of="policy", its probability π(a) in place of Q(a)."""
    _checks.one_of("of", of, ("values", "policy"))
    reach = np.concatenate([a for run in runs.values() for a in (run.memory[of], run.q_star)])

    def draw(*axes: Axes) -> None:
        for ax, (name, run) in zip(axes, runs.items(), strict=True):
            t = np.arange(1, len(run.actions) + 1)
            for arm, learned in enumerate(run.memory[of].T):
                marks.curve(ax, t, learned, label=f"arm {arm}", linewidth=1.8, **style(arm))
                if of == "values":
                    marks.exact_line(ax, t, run.q_star[:, arm], color=style(arm)["color"], zorder=2)
            if of == "values":
                marks.exact_line(ax, [], [], "true value q*(a)")
                ax.set(ylim=marks.round_out(reach.min(), reach.max()), ylabel="estimate Q(a)")
            else:
                marks.percent_axis(ax, "probability π(a)")
            ax.set(xlim=(0, max(2, len(t))), xlabel="step", title=name)

    pulls = {n: np.bincount(r.actions, minlength=r.q_star.shape[1]) for n, r in runs.items()}
    return Picture(
        draw,
        f"Each arm's {'estimate' if of == 'values' else 'probability'} during a single run.",
        [f"{name}: pulls of each arm {', '.join(map(str, pulls[name]))}" for name in runs],
        panels=len(runs),
    )


def bounds(run: Trace) -> Picture:
    """UCB at the last step of a run: each arm's estimate, its bonus, and the arm that wins."""
    values, bonus, counts = (run.memory[name][-1] for name in ("values", "bonus", "counts"))
    t, arms, chosen = len(run.actions), np.arange(len(values)), run.actions[-1]
    low, high = run.q_star[-1].min() - 2, run.q_star[-1].max() + 6
    tops = np.minimum(values + bonus, high - 0.35)

    def draw(ax: Axes) -> None:
        colours = [PURPLE if arm == chosen else tint(PURPLE, 0.6) for arm in arms]
        ax.bar(arms, tops - values, 0.5, values, color=colours, linewidth=0)
        ax.plot(arms, values, "D", color=INK, markersize=6, label="estimate Q(a)", zorder=5)
        marks.key(ax, "bonus", color=tint(PURPLE, 0.6))
        ax.plot(chosen, tops[chosen], "*", color=INK, markersize=15, label="the arm pulled")
        marks.exact_levels(ax, arms, run.q_star[-1], "true value q*(a)")
        for arm, n in enumerate(counts):
            ax.text(arm, low + 0.15, f"N = {n:.0f}" if n else "untried", ha="center", fontsize=10)
        marks.named_axis(ax, list(arms), "arm")
        ax.set(ylim=(low, high), ylabel="estimate + bonus")

    why = "it is untried, so its bonus is infinite"
    if counts[chosen]:
        why = f"its estimate {values[chosen]:z.2f} + bonus {bonus[chosen]:.2f} is the highest"
    return Picture(
        draw,
        "Each arm's estimate with its bonus stacked on top, at one step of one run.",
        [f"Step {t}: UCB pulls arm {chosen}; {why}. The best arm is {run.q_star[-1].argmax()}."],
    )
