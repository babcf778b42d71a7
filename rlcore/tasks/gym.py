"""Gymnasium's environments as tasks. Gymnasium is an optional extra."""

import copy
import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episodes
from rlcore.tasks.grid_layout import FREE, GOAL, MOVES, PIT, START, Landings, Layout
from rlcore.tasks.sampling import SampledTask, endless, follow
from rlcore.tasks.tabular import TabularTask
from rlcore.tasks.task import CUT, END, MAX_PAIRS, EndlessError, Model, Starts, Task

# These change neither the states, the actions nor the rewards.
_HARMLESS = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}
_RULES = ("step", "reset")


def from_gymnasium(env: Any) -> Task:
    """An environment whose observations and actions are finite: Discrete, MultiDiscrete,
    MultiBinary, a Box of integers, or a Tuple or Dict of those. An array is named by the tuple of
    its numbers, and a dict by the tuple of its values, in the order of their sorted keys.

    If it publishes its table (FrozenLake, CliffWalking, Taxi), and no wrapper or subclass changes
    the rules, the task is that table: sampling is fast, `exact` works, and no time limit applies.
    Any other is stepped, on a copy.
    """
    import gymnasium

    _checks.instance("env", env, gymnasium.Env, 'an environment, as from gymnasium.make("…")')
    if any(map(inspect.isfunction, _assigned(env))):
        # Unlike a method, it would go on stepping the user's environment, and not our copy of it.
        raise ValueError(
            "env must have its class's own step and reset, but a function has been assigned to one "
            "of them: change the rules with a gymnasium.Wrapper, or in a subclass"
        )
    pairs = _size(env.action_space, "actions") * _size(env.observation_space, "observations")
    if pairs > MAX_PAIRS:
        raise ValueError(f"states × actions must be at most {MAX_PAIRS:,}, not {pairs:,.10g}")
    states = tuple(map(_name, _members(env.observation_space)))
    actions = tuple(_members(env.action_space))

    task = (_tabular if _table_is_whole_truth(env) else SteppedTask)(env, states, actions)
    task.places = _layout(env)
    return task


def _tabular(env: Any, states: tuple[Any, ...], actions: tuple[int, ...]) -> Task:
    rules, odds = env.unwrapped.P, np.ravel(env.unwrapped.initial_state_distrib)
    table = {
        state: {
            action: [
                (_name(p), None if end else _name(after), _name(reward))
                for p, after, reward, end in rules[state][action]
            ]
            for action in actions
        }
        for state in states
    }
    return TabularTask(table, start=dict(zip(states, odds, strict=True)))


def _layout(env: Any) -> Layout | None:
    """The map of FrozenLake or CliffWalking, unless states or actions have been renamed."""
    from gymnasium import ActionWrapper, ObservationWrapper
    from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
    from gymnasium.spaces import Discrete

    core = env.unwrapped
    if isinstance(core, FrozenLakeEnv):
        letters, names = np.asarray(core.desc).astype(str), ("left", "down", "right", "up")
        terrain = np.where(np.isin(letters, [START, GOAL, PIT]), letters, FREE)
    elif isinstance(core, CliffWalkingEnv):
        terrain, names = np.where(core._cliff, PIT, FREE), ("up", "right", "down", "left")
        terrain.flat[int(core.start_state_index)], terrain[-1, -1] = START, GOAL
    else:
        return None
    renamed = any(isinstance(layer, ActionWrapper | ObservationWrapper) for layer in _layers(env))
    spaces = env.observation_space, env.action_space
    if renamed or spaces != (Discrete(terrain.size), Discrete(4)):
        return None

    places = {state: divmod(state, terrain.shape[1]) for state in range(terrain.size)}
    pits = [place for place in places.values() if terrain[place] == PIT]
    landings: Landings = {}
    for state, action in np.ndindex(terrain.size, 4):
        for chance, after, reward, end in core.P[state][action]:
            if chance and end:
                landings.setdefault((state, action, END), {})[places[after]] = reward
            elif chance and reward == -100 and isinstance(core, CliffWalkingEnv):
                # The table goes straight back to the start. The fall was into the nearest pit.
                landings[state, action, after] = {
                    min(pits, key=partial(math.dist, places[state])): reward
                }
    return Layout(terrain, places, np.array([MOVES[name] for name in names]), landings)


def _parts(space: Any) -> Sequence[Any] | None:
    from gymnasium.spaces import Dict, Tuple

    if isinstance(space, Dict):
        return list(space.values())
    return space.spaces if isinstance(space, Tuple) else None


def _ranges(space: Any, what: str = "") -> list[range]:
    """What each number in a member of a simple space can be."""
    from gymnasium import spaces

    low: Any
    high: Any
    if isinstance(space, spaces.Discrete):
        low, high = space.start, space.start + (space.n - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub":
        low, high = space.low, space.high
    else:
        raise ValueError(
            f"env must have discrete {what} (Discrete, MultiDiscrete, MultiBinary, a Box of "
            f"integers, or a Tuple or Dict of those), not {_checks.brief(space)}: a table has no "
            "room for continuous or endless ones"
        )
    return [range(int(a), int(b) + 1) for a, b in zip(np.ravel(low), np.ravel(high), strict=True)]


def _size(space: Any, what: str) -> float:
    if (parts := _parts(space)) is not None:
        return math.prod(_size(part, what) for part in parts)
    return math.prod(float(span.stop - span.start) for span in _ranges(space, what))


def _members(space: Any) -> Iterable[Any]:
    """Everything in a space, in the form that the environment uses."""
    if (parts := _parts(space)) is not None:
        members = product(*map(_members, parts))
        if isinstance(space, Mapping):
            return (dict(zip(space, member, strict=True)) for member in members)
        return members
    if space.shape == ():
        return _ranges(space)[0]
    return (np.array(row, space.dtype).reshape(space.shape) for row in product(*_ranges(space)))


def _name(member: Any) -> Any:
    """The same in plain numbers and tuples, which can be looked up."""
    if isinstance(member, np.ndarray | np.generic):
        return tuple(member.ravel().tolist()) if member.ndim else member.item()
    if isinstance(member, dict):
        return tuple(_name(member[key]) for key in sorted(member, key=str))
    return tuple(map(_name, member)) if isinstance(member, tuple | list) else member


def _layers(env: Any) -> list[Any]:
    """The wrappers, from the outside in, and last the environment itself."""
    return [env] if env is env.unwrapped else [env, *_layers(env.env)]


def _assigned(env: Any) -> list[Any]:
    """What has been assigned to an instance, as by `env.step = …`."""
    return [vars(layer)[rule] for layer in _layers(env) for rule in _RULES if rule in vars(layer)]


def _table_is_whole_truth(env: Any) -> bool:
    """The table `P` knows nothing of wrappers, of an overridden `step` or `reset`, or of Taxi's
    fickle passenger."""
    import gymnasium

    *wrappers, core = _layers(env)
    harmless = {getattr(gymnasium.wrappers, name) for name in _HARMLESS}
    authors = [kind for kind in type(core).__mro__ if kind is not gymnasium.Env]
    return (
        hasattr(core, "P")
        and hasattr(core, "initial_state_distrib")
        and isinstance(env.observation_space, gymnasium.spaces.Discrete | gymnasium.spaces.Tuple)
        and isinstance(env.action_space, gymnasium.spaces.Discrete)
        and all(type(wrapper) in harmless for wrapper in wrappers)
        and all(sum(rule in vars(kind) for kind in authors) <= 1 for rule in _RULES)
        and not _assigned(env)
        and not getattr(core, "fickle_passenger", False)
    )


class SteppedTask(SampledTask):
    """An environment that can only be reset and stepped."""

    def __init__(self, env: Any, states: tuple[Any, ...], actions: tuple[Any, ...]) -> None:
        self._env = copy.deepcopy(env)
        self.states, self.actions, self._inputs = states, tuple(map(_name, actions)), actions
        self.allowed = np.ones((len(states), len(actions)), dtype=bool)

    @property
    def model(self) -> Model:
        raise ValueError(
            "task must have a model for exact values, but this environment publishes no table "
            "that holds all its rules, so it can only be stepped. mc.predict and mc.on_policy work"
        )

    def state(self, name: Any) -> int:
        """The index of a state's name, or of an observation as the environment gives it."""
        try:
            return self._index[name]
        except (KeyError, TypeError):
            return super().state(_name(name))

    def _step(self, env: Any, state: int, action: int) -> tuple[int, float]:
        seen, reward, terminated, truncated, _ = env.step(self._inputs[action])
        after = END if terminated else CUT if truncated else self.state(seen)
        if not math.isfinite(reward):
            raise ValueError(f"the environment's rewards must be finite, not {reward}")
        return after, float(reward)

    def play_runs(
        self,
        policies: Floats,
        counts: Ints,
        rng: np.random.Generator,
        max_steps: int,
        first: Starts | None,
        keep_cut: bool,
    ) -> Episodes:
        if first is not None:
            raise ValueError(
                "task must be able to start in any state, for exploring starts or a given start, "
                "but this environment can only be reset and stepped. mc.on_policy works"
            )
        episodes, cut = [], []
        env = copy.deepcopy(self._env)  # for this call alone, so that the task stays as it is
        env.reset(seed=int(rng.integers(2**32)))
        step = partial(self._step, env)
        for run in np.repeat(np.arange(len(counts)), counts).tolist():
            start = self.state(env.reset()[0])
            steps, state = follow(step, policies[run], rng, start, None, max_steps)
            if state == CUT and not keep_cut:
                raise EndlessError(
                    f"the environment's time limit cut an episode after {len(steps):,} steps. "
                    "Monte Carlo needs whole ones: use gymnasium.make(…, max_episode_steps=-1)"
                )
            if state != END and not keep_cut:
                raise endless(self, state, max_steps)
            episodes.append(steps)
            cut.append(state != END)
        return Episodes.of(self, episodes, np.zeros(len(cut)), np.array(cut) if any(cut) else None)
