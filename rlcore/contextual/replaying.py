"""Judging an agent on a log, by replay (Li, Chu, Langford & Wang, 2011)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from rlcore import _checks, _progress
from rlcore.bandits import interface
from rlcore.batch import Floats, Ints, generator
from rlcore.contextual.agents import PerContext, Supervised
from rlcore.contextual.columns import Column
from rlcore.contextual.log import Log
from rlcore.estimates import Estimate

FALSE_ALARMS = 1 / 2000  # At most this share of random logs is refused.


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Estimate):
    """The mean reward over the rows that matched. `sem` is the error of this one run."""

    matched: int
    rewards: Floats
    agent: interface.Agent  # the copy that played
    rows_per_arm: int  # how many rows of each arm it was shown

    def __repr__(self) -> str:
        return (
            f"{super().__repr__()} a step, over {self.matched:,} matched rows.\n"
            "This assumes that the log's arms were chosen at random, with fixed probabilities.\n"
            "The ± leaves out how differently an agent may learn from another log.\n"
            f"It used {self.rows_per_arm:,} rows of each arm, as many as the rarest arm has."
        )


def replay(log: Log, agent: interface.AnyAgent, *, seed: int | None = 0) -> Replay:
    """Show the agent rows of the log, and keep those in which it chooses as the log did.

    That is a fair run if the log's arms were chosen at random, with fixed probabilities. These need
    not be equal: equally many rows of each arm are drawn, and shown in a random order. A log is
    refused if one of its columns shows that the arms were not chosen in that way.
    """
    _checks.instance("log", log, Log, "a Log(frame, arm=..., reward=...)")
    interface.check_agent(agent)
    if isinstance(agent, Supervised):
        raise TypeError("agent must be a bandit agent, not Supervised: a log holds no labels")
    k, clues, features = len(log.arms), 0, len(log.features)
    contexts: interface.Context | None = log.contexts
    if isinstance(agent, PerContext) and contexts is not None:  # Each different row is one clue.
        distinct, clue = np.unique(contexts, axis=0, return_inverse=True)
        contexts, clues, features = clue.ravel(), len(distinct), 0
    interface.check_work("rows", len(log), [agent], k, clues, features)
    rarest, size = min(log.counts.items(), key=lambda item: item[1])
    if size < min(5, len(log) / 200):
        raise ValueError(
            f"replay uses equally many rows of each arm, but the arm {rarest!r} has only {size} of "
            f"{len(log):,}. Correct its name if that is misspelt, or leave its rows out"
        )
    _check_randomness(log)

    rng = generator(seed)
    rows = _balanced_rows(log, size, rng)
    player = interface.started(agent, interface.Setting(k, 1, rng, clues, features))
    matched = []
    with _progress.progress(len(rows), "row") as report:
        for done, row in enumerate(rows):
            report(done)
            if contexts is not None:
                player.observe(contexts[[row]])
            actions = interface.checked_choice(player, k, 1)
            if actions[0] == log.actions[row]:  # The log has no reward for any other arm.
                matched.append(row)
                player.update(actions, log.rewards[[row]])
    if not matched:
        raise ValueError(f"log must be longer: the agent matched none of {len(rows):,} rows")
    rewards = log.rewards[matched]
    score = Estimate.of(rewards)
    sem = score.sem if np.ptp(rewards) > 0 else np.nan  # Equal rewards do not show their spread.
    return Replay(score.mean, sem, len(rewards), rewards, player, size)


def _balanced_rows(log: Log, size: int, rng: np.random.Generator) -> Ints:
    """So many rows of each arm, in a random order. Sorting first removes the frame's own order."""
    keys = [log.rewards] if log.contexts is None else [log.rewards, *log.contexts.T]
    rows = rng.permutation(np.lexsort([*keys, log.actions]))
    earlier_rows_of_arm = pd.Series(rows).groupby(log.actions[rows]).cumcount().to_numpy()
    return rng.permutation(rows[earlier_rows_of_arm < size])


def _check_randomness(log: Log) -> None:
    """Refuse a log in which an arm is too frequent in some group of rows: Fisher's exact test,
    with Bonferroni's correction for the number of columns, groups and arms."""
    for name, column in log.other_columns.items():
        table = scipy.stats.contingency.crosstab(_groups(column), log.actions).count
        in_group, of_arm = table.sum(axis=1, keepdims=True), table.sum(axis=0)
        p_values = scipy.stats.hypergeom.sf(table - 1, len(log), in_group, of_arm)
        if p_values.min() * p_values.size * log.other_columns.shape[1] <= FALSE_ALARMS:
            raise ValueError(
                f"replay cannot give a fair score, because in this log the arm depends on "
                f"{name!r}. Use a log, or a part of this one, in which the arms were chosen at "
                f"random. Only if {name!r} is a result of the choice, and was not known before "
                f"it, leave it out: Log(frame.drop(columns=[{name!r}]), …)"
            )


def _groups(column: Column) -> Ints:
    """Text with at most 100 values has a group for each. Any other column is cut into quarters."""
    if column.dtype.kind not in "biufmM":
        column = column.astype(str)
        if column.nunique() <= 100:
            return pd.factorize(column, use_na_sentinel=False)[0]
    return np.ceil(4 * column.rank(pct=True).fillna(0).to_numpy(dtype=float)).astype(np.intp)
