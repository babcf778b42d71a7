"""One bandit problem with no agent: what its arms pay, and a person's game on it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.bandits import ArmSamples, Game, GaussianBandit, Problem, play_by_hand, sample_arms
from rlcore.bandits.interface import AnyAgent
from rlcore.estimates import Estimate, minus
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, SKY, family_styles, tint
from rlcore.plots.rivals import distinct


def testbed(problem: ArmSamples | Problem, *, seed: int = 0) -> Picture:
    """The distribution of each arm's rewards, from `sample_arms`. A problem and a `seed` are
    short for `sample_arms(problem, seed=seed)`."""
    allowed = "a result of sample_arms, or a bandit problem"
    _checks.instance("problem", problem, (ArmSamples, Problem), allowed)
    k = problem.k if isinstance(problem, Problem) else len(problem.q_star)
    _checks.at_most("the problem's k, for this picture,", k, 50)
    sample = sample_arms(problem, seed=seed) if isinstance(problem, Problem) else problem
    q_star, rewards = sample.q_star, sample.rewards

    def draw(ax: Axes) -> None:
        sns.violinplot(list(rewards), color=tint(SKY, 0.4), inner=None, linewidth=0.6, cut=0, ax=ax)
        marks.exact_levels(ax, range(k), q_star, "true value q*(a)")
        marks.key(ax, "distribution of rewards", color=tint(SKY, 0.3))
        marks.named_axis(ax, list(range(k)), "arm")
        ax.set_ylabel("reward")

    def numbers() -> pd.DataFrame:
        arm = np.repeat(np.arange(k), rewards.shape[1])
        return pd.DataFrame({"arm": arm, "q_star": q_star[arm], "reward": rewards.ravel()})

    return Picture(
        draw,
        f"A violin of rewards for each of {k} arms, around its true value.",
        [f"Arm {q_star.argmax()} is best, with q* = {q_star.max():.2f}."],
        numbers=numbers,
    )


def casino(
    problem: Game | GaussianBandit,
    pulls: Sequence[int] = (),
    *,
    rivals: Sequence[AnyAgent] = (),
    reveal: bool = False,
    seed: int = 0,
) -> Picture:
    """A game from `play_by_hand`. `reveal` adds q*, and the rivals' scores on these arms.
    A problem, `pulls`, `rivals` and `seed` are short for `play_by_hand` of them."""
    allowed = "a result of play_by_hand, or a GaussianBandit"
    _checks.instance("problem", problem, (Game, GaussianBandit), allowed)
    reveal = _checks.flag("reveal", reveal)
    if isinstance(problem, GaussianBandit):
        return _game(play_by_hand(problem, pulls, rivals=rivals, seed=seed), reveal)
    if np.size(pulls) or rivals:
        raise ValueError("pulls and rivals must be left out for a game that is already played")
    return _game(problem, reveal)


def _game(game: Game, reveal: bool) -> Picture:
    arms, rewards, q_star, problem = game.actions, game.rewards, game.q_star, game.problem
    n, t = len(arms), np.arange(len(arms) + 1)
    results = game.rivals if reveal else []
    names = distinct(f"{result.agent.label}, on average" for result in results)
    totals = {"you": np.cumsum([0.0, *rewards])}
    totals |= {"best possible": t * q_star.max()} if reveal else {}
    totals |= {a: np.cumsum([0.0, *r.reward.mean]) for a, r in zip(names, results, strict=True)}
    looks = family_styles(["you", *(result.agent.family for result in results)])[1:]

    def draw(machines: Axes, score: Axes) -> None:
        spread = (t[:n] * 0.618 % 1 - 0.5) * 0.4
        machines.plot(arms + spread, rewards, "o", color=SKY, markersize=5, label="a reward")
        if not (n or reveal):
            machines.text(problem.k / 2 - 0.5, problem.mean, "no pulls yet", ha="center")
        tried = np.unique(arms)
        averages = [rewards[arms == arm].mean() for arm in tried]
        machines.plot(tried, averages, "D", color=BLUE, markersize=8, label="your average Q(a)")
        marks.named_axis(machines, list(range(problem.k)), "arm")
        seen = np.append(rewards, q_star if reveal else [])  # The limits must not give q* away.
        usual = problem.mean + 2.5 * (problem.spread + problem.noise) * np.array([-1, 1])
        machines.set(ylim=marks.widened(usual, seen), ylabel="reward")
        score.plot(t, totals["you"], color=INK, linewidth=2.2, marker=".", label="you")
        if reveal:
            marks.exact_levels(machines, range(problem.k), q_star, "true q*(a), and best possible")
            marks.exact_line(score, t, totals["best possible"])
        for name, look in zip(names, looks, strict=True):
            score.plot(t, totals[name], markevery=[-1], label=name, **look)
        every = np.concatenate(list(totals.values()))
        limits = -marks.round_up(max(10, -every.min())), marks.round_up(max(30, every.max()))
        score.set(xlim=(0, 30 * max(1, -(-n // 30))), ylim=limits)
        score.set(xlabel="pulls", ylabel="total reward")
        marks.few_ticks(machines, score)

    def numbers() -> pd.DataFrame:
        table = pd.concat(
            pd.DataFrame({"player": name, "pull": t[1:], "total": total[1:]})
            for name, total in totals.items()
        ).reset_index(drop=True)
        yours = {"arm": pd.array(arms, dtype="Int64"), "reward": rewards}
        return table.join(pd.DataFrame(yours | ({"q_star": q_star[arms]} if reveal else {})))

    headline = [f"You: {rewards.sum():z.1f} in {n} pull{'s' * (n > 1)}." if n else "Pull an arm."]
    if reveal:
        headline[0] += f" Arm {q_star.argmax()} is best: always pulling it earns "
        headline[0] += f"{q_star.max():z.2f} a pull, so {n * q_star.max():z.1f}, on average."
    for result in results:
        total, tries = Estimate.of(n * result.run_rewards), len(result.run_rewards)
        headline.append(f"{result.agent.label}: {total}, over {tries:,} tries at these arms")
    description = "The rewards seen from each arm, and the total so far."
    return Picture(draw, description, list(map(minus, headline)), 2, numbers=numbers)
