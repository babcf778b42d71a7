"""Gymnasium's environments as tasks. Gymnasium is an optional extra."""

import copy
import math
from itertools import product
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episodes
from rlcore.tasks.tabular import TabularTask
from rlcore.tasks.task import (
    CUT,
    END,
    MAX_PAIRS,
    EndlessError,
    Model,
    Task,
    endless,
    follow,
    thresholds,
)

# These change neither the states, the actions nor the rewards.
_HARMLESS = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}


def from_gymnasium(env: Any) -> Task:
    """An environment whose observations are Discrete, or a Tuple of Discrete, and whose actions
    are.

    If it publishes its table (FrozenLake, CliffWalking, Taxi), the task is that table: sampling is
    fast, `exact` works, and no time limit applies. Any other is stepped, on a copy.
    """
    import gymnasium

    _checks.instance("env", env, gymnasium.Env, 'an environment, as from gymnasium.make("…")')

    def members(space: Any, what: str) -> range:
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise ValueError(
                f"env must have discrete {what}, not {_checks.brief(space)}: a table has no room "
                "for continuous ones"
            )
        return range(int(space.start), int(space.start + space.n))

    space, actions = env.observation_space, members(env.action_space, "actions")
    several = isinstance(space, gymnasium.spaces.Tuple)
    parts = [members(part, "observations") for part in (space if several else [space])]
    _checks.at_most("states × actions", math.prod(map(len, parts)) * len(actions), MAX_PAIRS)
    states = tuple(product(*parts) if several else parts[0])

    if not _table_is_whole_truth(env):
        return SteppedTask(env, states, tuple(actions))
    rules, odds = env.unwrapped.P, env.unwrapped.initial_state_distrib
    table = {
        state: {
            action: [(p, None if end else after, r) for p, after, r, end in rules[state][action]]
            for action in actions
        }
        for state in states
    }
    return TabularTask(table, start=dict(zip(states, odds, strict=True)))


def _table_is_whole_truth(env: Any) -> bool:
    """The table `P` knows nothing of wrappers, or of Taxi's fickle passenger."""
    while env is not env.unwrapped:
        if type(env).__name__ not in _HARMLESS:
            return False
        env = env.env
    published = hasattr(env, "P") and hasattr(env, "initial_state_distrib")
    return published and not getattr(env, "fickle_passenger", False)


class SteppedTask(Task):
    """An environment that can only be reset and stepped."""

    def __init__(self, env: Any, states: tuple[Any, ...], actions: tuple[int, ...]) -> None:
        self._env, self.states, self.actions = copy.deepcopy(env), states, actions
        self.allowed = np.ones((len(states), len(actions)), dtype=bool)

    @property
    def model(self) -> Model:
        raise ValueError(
            "task must have a model for exact values, but this environment publishes no table "
            "that holds all its rules, so it can only be stepped. mc.predict and mc.on_policy work"
        )

    def _step(self, state: int, action: int) -> tuple[int, float]:
        seen, reward, terminated, truncated, _ = self._env.step(self.actions[action])
        after = END if terminated else CUT if truncated else self.state(seen)
        if not math.isfinite(reward):
            raise ValueError(f"the environment's rewards must be finite, not {reward}")
        return after, float(reward)

    def play(
        self,
        policy: Floats,
        count: int,
        rng: np.random.Generator,
        max_steps: int,
        *,
        first: tuple[Ints, Ints | None] | None = None,
        drop: bool = False,
    ) -> Episodes:
        if first is not None:
            raise ValueError(
                "task must be able to start in any state, for exploring starts or a given start, "
                "but this environment can only be reset and stepped. mc.on_policy works"
            )
        self._env.reset(seed=int(rng.integers(2**32)))
        limits, kept = thresholds(policy), []
        for _ in range(count):
            start = self.state(self._env.reset()[0])
            steps, state = follow(self._step, limits, rng, start, None, max_steps)
            if state == END:
                kept.append(steps)
            elif state == CUT and not drop:
                raise EndlessError(
                    f"the environment's time limit cut an episode after {len(steps):,} steps. "
                    "Monte Carlo needs whole ones: use gymnasium.make(…, max_episode_steps=-1)"
                )
            elif not drop:
                raise endless(self, state, max_steps)
        S, A, R = np.reshape([step for steps in kept for step in steps], (-1, 3)).T
        lengths = np.array([len(steps) for steps in kept], dtype=np.intp)
        return Episodes(
            self,
            S.astype(np.intp),
            A.astype(np.intp),
            R,
            lengths,
            np.zeros(len(kept)),
            count - len(kept),
        )
