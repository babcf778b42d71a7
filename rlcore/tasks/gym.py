"""Gymnasium's environments as tasks. Gymnasium is an optional extra."""

# ruff: noqa: NPY002 (an environment may use the global generator)

import inspect
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints, generator
from rlcore.copying import copy_for_run
from rlcore.tasks.episodes import Episodes
from rlcore.tasks.grid import FREE, GOAL, MOVES, PIT, START, Landings, Layout
from rlcore.tasks.sampling import endless, follow
from rlcore.tasks.tabular import Outcome, TabularTask
from rlcore.tasks.task import CUT, END, MAX_PAIRS, EndlessError, Model, Starts, Task

# These wrappers change neither the states, the actions nor the rewards.
_HARMLESS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics")
# The time limits that `gymnasium.make` adds unasked. They are not part of the task.
_DEFAULT_LIMITS = {"FrozenLake": 100, "FrozenLake8x8": 200, "Taxi": 200}
_RULES = ("step", "reset")
_API = (
    "a gymnasium.Env, whose reset(seed=None, options=None) returns (observation, info) and whose "
    "step(action) returns (observation, reward, terminated, truncated, info). An environment for "
    "the old package gym needs those three changes"
)


def from_gymnasium(env: Any) -> Task:
    """An environment with finitely many observations and actions, as a task.

    If it publishes a table that holds all its rules (FrozenLake, CliffWalking, Taxi), the task is
    that table: sampling is fast, `exact` works, and Gymnasium's default time limit does not apply.
    Any other is stepped, on a copy. An observation that is an array or a dict is named by a tuple.
    """
    import gymnasium

    allowed = f'an environment, as from gymnasium.make("…") (your own must be {_API})'
    _checks.instance("env", env, gymnasium.Env, allowed)
    if any(inspect.isfunction(vars(layer).get(r)) for layer in _layers(env) for r in _RULES):
        # Unlike a method, it could go on stepping the user's environment, and not our copy of it.
        raise ValueError(
            "env must have its class's own step and reset, but a function has been assigned to one "
            "of them: change the rules with a gymnasium.Wrapper, or in a subclass"
        )
    actions = _members(env.action_space, MAX_PAIRS)
    states = tuple(map(_name, _members(env.observation_space, MAX_PAIRS // len(actions))))
    task: Task
    if reason := _why_no_table(env):
        task = SteppedTask(env, states, actions, reason)
    else:
        P, start = env.unwrapped.P, np.ravel(_start_probabilities(env.unwrapped))
        table = {s: {a: [_outcome(*row) for row in P[s][a]] for a in actions} for s in states}
        task = TabularTask(table, start=dict(zip(states, start, strict=True)))
    task.places = _layout(env)
    return task


def _outcome(probability: Any, after: Any, reward: Any, terminated: bool) -> Outcome:
    return _name(probability), None if terminated else _name(after), _name(reward)


def _layers(env: Any) -> list[Any]:
    """The wrappers, from the outside in, and last the environment itself."""
    return [env] if env is env.unwrapped else [env, *_layers(env.env)]


def _start_probabilities(core: Any) -> Any:
    return getattr(core, "initial_state_distrib", getattr(core, "isd", None))


def _why_no_table(env: Any) -> str | None:
    """The reason why the table `P` is not a whole model of the environment, if there is one."""
    import gymnasium
    from gymnasium.spaces import Discrete, Tuple

    *wrappers, core = _layers(env)
    discrete = isinstance(env.observation_space, Discrete | Tuple) and env.action_space.shape == ()
    if not (discrete and hasattr(core, "P")) or _start_probabilities(core) is None:
        return "a table needs Discrete spaces, P, and a start in initial_state_distrib or isd"
    default = _DEFAULT_LIMITS.get(core.spec.name) if core.spec else None
    for wrapper in wrappers:
        if type(wrapper) not in [getattr(gymnasium.wrappers, name) for name in _HARMLESS]:
            return f"its table lacks the rules of the wrapper {type(wrapper).__name__}"
        if (limit := vars(wrapper).get("_max_episode_steps", default)) != default:
            return f"its table lacks the time limit of {limit} steps; max_episode_steps=-1 lifts it"
    classes = [kind for kind in type(core).__mro__ if kind is not gymnasium.Env]
    for rule in _RULES:
        if sum(rule in vars(owner) for owner in [*wrappers, core, *classes]) > 1:
            return f"its table lacks the rules of an overridden {rule}"
    if getattr(core, "fickle_passenger", False):
        return "its table lacks the fickle passenger"
    return None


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


def _members(space: Any, limit: int) -> Sequence[Any]:
    """Everything in a space, in the form that the environment uses."""
    from gymnasium import spaces

    name = _checks.brief(space)

    def combinations(parts: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
        if math.prod(map(len, parts)) > limit:
            raise ValueError(f"states × actions must be at most {MAX_PAIRS:,}, but env has {name}")
        return product(*parts)

    if isinstance(space, spaces.Dict):
        rows = combinations([_members(part, limit) for part in space.values()])
        return [dict(zip(space, row, strict=True)) for row in rows]
    if isinstance(space, spaces.Tuple):
        return list(combinations([_members(part, limit) for part in space]))
    bounds: tuple[Any, Any]  # the lowest and the highest value of each number in a member
    if isinstance(space, spaces.Discrete):
        bounds = space.start, space.start + (space.n - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        bounds = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        bounds = np.zeros(space.shape, int), np.ones(space.shape, int)
    elif isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub":
        bounds = space.low, space.high
    else:
        raise ValueError(
            "env must have discrete observations and actions (Discrete, MultiDiscrete, "
            f"MultiBinary, a Box of integers, or a Tuple or Dict of those), not {name}"
        )
    # The slice keeps a huge range short enough for `len`, and still too long to be accepted.
    pairs = zip(*(np.ravel(bound).tolist() for bound in bounds), strict=True)
    rows = combinations([range(low, high + 1)[: limit + 1] for low, high in pairs])
    if space.shape == ():
        return [number for (number,) in rows]
    return [np.array(row, space.dtype).reshape(space.shape) for row in rows]


def _name(member: Any) -> Any:
    """An observation or action as plain numbers and tuples, so that it can be a dict's key."""
    if isinstance(member, np.ndarray | np.generic):
        return tuple(member.ravel().tolist()) if member.ndim else member.item()
    if isinstance(member, dict):
        return tuple(_name(member[key]) for key in sorted(member, key=str))
    return tuple(map(_name, member)) if isinstance(member, tuple | list) else member


@contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """Seed `np.random` and `random`, which an environment may use, and then restore them."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _has_old_interface(core: Any, action: Any) -> bool:
    """Try one reset and one step, on a copy of an environment without its wrappers."""
    core = copy_for_run(core, generator(0))
    try:
        inspect.signature(core.reset).bind(seed=0)
    except TypeError:
        return True
    # Any other error is the environment's own: this action may be illegal in the first state.
    with _seeded_globals(0), suppress(Exception):
        first = core.reset(seed=0)
        has_info = isinstance(first, tuple | list) and isinstance(first[-1], dict)
        return not has_info or len(core.step(action)) == 4
    return False


class SteppedTask(Task):
    """An environment that can only be reset and stepped."""

    def __init__(self, env: Any, states: Sequence[Any], actions: Sequence[Any], why: str) -> None:
        self.states, self.actions, self._inputs = states, tuple(map(_name, actions)), actions
        self.allowed = np.ones((len(states), len(actions)), dtype=bool)
        self._limitation = f"this environment can only be reset and stepped, because {why}"
        try:
            self._env = copy_for_run(env, generator(0))
        except TypeError as error:
            raise TypeError(
                "env must be possible to copy, but it holds something like a window, a pygame "
                "clock or an open file. Create such parts in its render method, and pass a new "
                "environment that has not been rendered"
            ) from error
        self._env.unwrapped.render_mode = None  # Drawing every step would take hours.
        if _has_old_interface(self._env.unwrapped, actions[0]):
            raise TypeError(f"env must be {_API}")

    @property
    def model(self) -> Model:
        raise ValueError(
            f"task must have a model for exact values, but {self._limitation}. mc.predict and "
            "mc.on_policy need no model"
        )

    def state(self, name: Any) -> int:
        """The index of a state's name, or of an observation as the environment gives it."""
        return super().state(_name(name))

    def _step(self, env: Any, state: int, action: int) -> tuple[int, float]:
        seen, reward, terminated, truncated, _ = env.step(self._inputs[action])
        if not math.isfinite(reward):
            raise ValueError(f"the environment's rewards must be finite, not {reward}")
        if terminated:
            return END, float(reward)
        return CUT if truncated else self.state(seen), float(reward)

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
                f"but {self._limitation}. mc.on_policy needs neither"
            )
        episodes, cut = [], []
        env = copy_for_run(self._env, rng)  # for this call alone, so that the task stays as it is
        step, seeds = partial(self._step, env), rng.integers(2**32, size=2).tolist()
        with _seeded_globals(seeds[0]):
            env.unwrapped.action_space.seed(seeds[1])
            for run in np.repeat(np.arange(len(counts)), counts).tolist():
                # Each reset gets a seed, since it may make a new generator from its argument.
                start = self.state(env.reset(seed=int(rng.integers(2**32)))[0])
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
