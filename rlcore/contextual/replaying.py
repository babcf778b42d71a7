"""Judging an agent on a log, by replay (Li, Chu, Langford & Wang, 2011)."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats

from rlcore import _checks, _progress
from rlcore.bandits.interface import (
    Agent,
    AnyAgent,
    Context,
    Setting,
    check_agent,
    check_work,
    checked_choice,
    started,
)
from rlcore.batch import Floats, generator
from rlcore.contextual.linear import Supervised
from rlcore.contextual.log import Log
from rlcore.contextual.per_context import PerContext
from rlcore.estimates import Estimate

PLAINLY = 1e-5  # A uniformly random log fails each check this rarely.


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Estimate):
    """The mean reward over the rows that matched.

    `sem` treats those rewards as independent. So it is the error of what this one run earned, and
    leaves out how differently another run might have learned.
    """

    matched: int
    rewards: Floats
    agent: Agent  # the copy that played

    def __repr__(self) -> str:
        return (
            f"{super().__repr__()} a step, over {self.matched:,} matched rows "
            "(± leaves out how differently an agent may learn from another log)"
        )


def replay(log: Log, agent: AnyAgent, *, seed: int | None = 0) -> Replay:
    """Show the agent the rows in order, and keep those in which it chooses as the log did.

    That is a fair run of about rows / k steps, but only if the log's arms were chosen uniformly at
    random. There is a warning when they plainly were not.
    """
    _checks.instance("log", log, Log, "a Log(frame, arm=..., reward=...)")
    check_agent(agent)
    if isinstance(agent, Supervised):
        raise TypeError("agent must be a bandit agent, not Supervised: a log holds no labels")
    k, clues, features = len(log.arms), 0, len(log.features)
    contexts: Context | None = log.contexts
    if isinstance(agent, PerContext) and contexts is not None:
        distinct, clue = np.unique(contexts, axis=0, return_inverse=True)
        contexts, clues, features = clue.ravel(), len(distinct), 0
    check_work("rows", len(log), [agent], k, clues, features)
    if flaw := _flaw(log):
        warnings.warn(
            f"replay needs a uniformly random log, but {flaw}. The result may be far off. "
            f"Rows of each arm: {dict(list(log.counts.items())[:20])}",
            stacklevel=2,
        )

    player = started(agent, Setting(k, 1, generator(seed), clues, features))
    matches = np.zeros(len(log), dtype=bool)
    with _progress.progress(len(log), "row") as report:
        for row in range(len(log)):
            report(row)
            if contexts is not None:
                player.observe(contexts[row : row + 1].copy())
            actions = checked_choice(player, k, 1)
            # The log knows the reward of its own choice alone. Any other row never happened.
            if actions[0] == log.actions[row]:
                matches[row] = True
                player.update(actions, log.rewards[row : row + 1].copy())
    rewards = log.rewards[matches]
    if len(rewards) == 0:
        raise ValueError(f"log must be longer: the agent matched none of its {len(log)} rows")
    score = Estimate.of(rewards)
    sem = score.sem
    if len(rewards) > 1 and np.ptp(rewards) == 0:
        # No click in 300 rows does not show that there are none: take the error that there would
        # be with the log's lowest and highest rewards among them. With no spread it is unknown.
        ends = [log.rewards.min(), log.rewards.max()]
        sem = Estimate.of(np.append(rewards, ends)).sem if ends[0] < ends[1] else np.nan
    return Replay(score.mean, sem, len(rewards), rewards, player)


def _flaw(log: Log) -> str | None:
    counts, n, k = np.bincount(log.actions), len(log), len(log.arms)
    if k == 1:
        return None
    for name, x in zip(log.features, () if log.contexts is None else log.contexts.T, strict=True):
        # If the arm ignores x, the arms' mean ranks differ by chance alone (Kruskal–Wallis).
        ranks = stats.rankdata(x) - (n + 1) / 2
        between = (np.bincount(log.actions, ranks) ** 2 / counts).sum()
        if between > ranks.var() * stats.chi2.isf(PLAINLY / len(log.features), k - 1):
            return f"the arm depends on {name!r}"
    if stats.chisquare(counts).pvalue < PLAINLY:
        return "the arms' counts differ by more than chance"
    stretches = np.diff(np.flatnonzero(np.diff(log.actions, prepend=-1, append=-1)))
    # By chance a stretch has k / (k − 1) rows on average, and reaches L rows once in k^(L − 1).
    too_many_repeats = stats.binom.sf(n - len(stretches) - 1, n - 1, 1 / k) < PLAINLY
    mostly_long = too_many_repeats and stretches.mean() > 1.5 * k / (k - 1)
    if mostly_long or (stretches.max() - 1) * np.log(k) > np.log(n / PLAINLY):
        return (
            f"the same arm comes in long stretches, of up to {stretches.max():,} rows "
            "(if the rows were sorted, shuffle them)"
        )
    return None
