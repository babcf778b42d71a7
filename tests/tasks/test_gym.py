# ruff: noqa: NPY002 (an environment may use the global generator)
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import MethodType

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.tasks import Blackjack, TabularTask, from_gymnasium
from tests.support import assert_near

gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")


def made(name, **options):
    return from_gymnasium(gymnasium.make(name, **options))


def newest(name):
    return max(key for key in gymnasium.registry if key.startswith(f"{name}-v"))


def test_frozen_lake():
    lake = made("FrozenLake-v1")
    assert exact.evaluate(lake, lake.uniform_policy()).start_value == pytest.approx(
        0.013940, abs=5e-7
    )
    assert exact.solve(lake, discount=0.99).start_value == pytest.approx(0.542026, abs=5e-7)
    best = exact.solve(lake)
    assert best.start_value == pytest.approx(0.823529, abs=5e-7)
    assert_near(mc.predict(lake, best.policy, episodes=20_000).start_value, 0.823529)  # It ends.
    with pytest.raises(ValueError, match="never ends"):
        exact.evaluate(lake, np.tile([0, 0, 0, 1], (16, 1)))


@pytest.mark.parametrize("seed", range(3))
def test_on_policy_control_learns_frozen_lake(seed):
    lake = made("FrozenLake-v1")
    learned = mc.on_policy(lake, epsilon=0.2, episodes=100_000, discount=0.99, seed=seed)
    assert exact.evaluate(lake, learned.greedy, discount=0.99).start_value > 0.9 * 0.542026


def test_other_published_tables():
    assert exact.solve(made(newest("CliffWalking"))).start_value == pytest.approx(-13)
    assert exact.solve(made(newest("Taxi"))).start_value == pytest.approx(7.93, abs=0.005)


@pytest.mark.full
def test_gymnasiums_blackjack_agrees_with_our_exact_value():
    theirs, ours = made("Blackjack-v1"), Blackjack(naturals=True)
    policy = np.array([[total >= 17, total < 17] for total, _, _ in theirs.states])
    estimate, truth = (
        mc.predict(theirs, policy, episodes=200_000),
        exact.evaluate(ours, ours.stick_on(17)),
    )
    assert_near(estimate.start_value, truth.start_value)
    s = theirs.state((16, 10, 0))
    assert abs(estimate.v[s] - truth.v[ours.state(16, 10)]) < 4 * estimate.sem[s]


def test_a_stepped_task_is_repeatable_and_explains_its_limits():
    task = made("Blackjack-v1")
    one, again = (mc.on_policy(task, episodes=300).q for _ in range(2))
    assert np.array_equal(one, again, equal_nan=True)
    with pytest.raises(ValueError, match="a table needs"):
        exact.solve(task)
    with pytest.raises(ValueError, match="can only be reset and stepped"):
        mc.exploring_starts(task, episodes=1)


def test_a_wrapped_environment_is_stepped_and_a_cut_episode_never_counts():
    def doubled(**options):
        lake = gymnasium.make("FrozenLake-v1", is_slippery=False, **options)
        return from_gymnasium(gymnasium.wrappers.TransformReward(lake, lambda r: 2 * r))

    best = exact.solve(made("FrozenLake-v1", is_slippery=False)).policy
    assert not isinstance(doubled(), TabularTask)
    assert mc.predict(doubled(), best, episodes=2).start_value.mean == 2
    with pytest.raises(ValueError, match="time limit"):
        mc.predict(doubled(max_episode_steps=3), best, episodes=2)
    with pytest.warns(UserWarning, match="cut short"):
        assert mc.on_policy(doubled(max_episode_steps=1), episodes=9).unfinished == 9


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_continuous_spaces_are_refused(name):
    with pytest.raises(ValueError, match="env must have discrete"):
        made(name)


def frozen_lake_class():
    return type(gymnasium.make("FrozenLake-v1").unwrapped)


def one_less(result):
    return result[0], result[1] - 1, *result[2:]


def costly_lakes():
    class Costly(frozen_lake_class()):
        def step(self, action):
            return one_less(super().step(action))

    class TimeLimit(gymnasium.RewardWrapper):  # It only has the name of a harmless wrapper.
        def reward(self, reward):
            return reward - 1

    bound, plain = (gymnasium.make("FrozenLake-v1", is_slippery=False) for _ in range(2))
    bound.step = MethodType(lambda self, action: one_less(self.env.step(action)), bound)
    return [Costly(is_slippery=False), bound, TimeLimit(plain)]


@pytest.mark.parametrize("inner", [False, True])
def test_a_plain_function_assigned_as_step_is_refused(inner):
    env = gymnasium.make("FrozenLake-v1")
    patched = env.unwrapped if inner else env
    patched.step = lambda action, step=patched.step: one_less(step(action))
    with pytest.raises(ValueError, match=r"gymnasium\.Wrapper, or in a subclass"):
        from_gymnasium(env)


@pytest.mark.parametrize("env", costly_lakes(), ids=["subclass", "method", "namesake"])
def test_a_table_is_not_trusted_once_step_is_overridden(env):
    best = exact.solve(made("FrozenLake-v1", is_slippery=False), discount=0.9).policy
    env.reset(seed=0)
    env.step(1)
    assert mc.predict(from_gymnasium(env), best, episodes=3).start_value.mean == -5
    assert env.unwrapped.s == 4


def test_nor_once_reset_is_but_other_subclasses_keep_it():
    class Late(frozen_lake_class()):
        def reset(self, **options):
            super().reset(**options)
            self.s = 14
            return 14, {}

    class Small(frozen_lake_class()):
        def __init__(self):
            super().__init__(desc=["SG"], is_slippery=False)

    late = from_gymnasium(Late())
    assert late.episode(late.uniform_policy(), 0)[0][0] == 14
    assert exact.solve(from_gymnasium(Small())).start_value == 1


class Echo(gymnasium.Env):
    """It shows a random observation, and ends with a reward that identifies the observation."""

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return np.array(self.seen) if np.isscalar(self.seen) else self.seen, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.seen, np.array(self.code(self.seen)), np.True_, np.False_, {}

    def code(self, seen):
        flat = gymnasium.spaces.flatten(self.observation_space, seen)
        return flat @ 5.0 ** np.arange(len(flat))


spaces = gymnasium.spaces


@pytest.mark.parametrize(
    ("space", "size", "first"),
    [
        (spaces.Discrete(3, start=-1), 3, -1),
        (spaces.MultiDiscrete([2, 2]), 4, (0, 0)),
        (spaces.MultiDiscrete([[2, 1], [1, 3]], start=[[5, 0], [0, 1]]), 6, (5, 0, 0, 1)),
        (spaces.MultiBinary(3), 8, (0, 0, 0)),
        (spaces.Box(1, 3, (2,), int), 9, (1, 1)),
        (spaces.Dict(b=spaces.Discrete(2, start=7), a=spaces.MultiBinary(1)), 4, ((0,), 7)),
        (spaces.Tuple([spaces.Discrete(2), spaces.Tuple([spaces.Discrete(3)])]), 6, (0, (0,))),
    ],
)
def test_every_finite_space(space, size, first):
    env = Echo(space, space)
    task = from_gymnasium(env)
    assert (task.n_states, task.n_actions, task.states[0]) == (size, size, first)
    v = mc.predict(task, task.uniform_policy(), episodes=200).v
    assert len(set(v.round(6))) == size
    for seed in range(10):
        seen, _ = env.reset(seed=seed)
        assert v[task.state(seen)] == pytest.approx(env.code(seen))


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(0, 255, (84, 84), np.uint8), "at most 2,000,000"),
        (spaces.MultiBinary(40), "at most 2,000,000"),
        (spaces.Box(-np.inf, np.inf, (1,), int), "at most 2,000,000"),
        (spaces.Discrete(1_500_000), "at most 2,000,000"),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 1)), "discrete observations"),
        (spaces.Text(3), "discrete observations"),
    ],
)
def test_spaces_that_no_table_holds(space, message):
    with pytest.raises(ValueError, match=message):
        from_gymnasium(Echo(space, spaces.Discrete(2)))


def test_playing_leaves_a_stepped_task_as_it_was():
    task = made("Blackjack-v1")
    task.state((16, 10, 0))
    before = pickle.dumps(task)
    task.episode(task.uniform_policy(), 0)
    assert pickle.dumps(task) == before


def test_threads_may_play_one_stepped_task_at_once():
    task = from_gymnasium(costly_lakes()[0])

    def values(seed):
        return mc.predict(task, task.uniform_policy(), episodes=500, seed=seed).v

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(values, range(3)))
    assert np.array_equal(together, [values(seed) for seed in range(3)], equal_nan=True)


def test_a_time_limit_that_the_user_set_is_not_dropped():
    best = exact.solve(made("FrozenLake-v1")).policy
    registered = gymnasium.envs.registration.EnvSpec(
        "ShortLake-v0", frozen_lake_class(), max_episode_steps=10
    )
    for task in (
        made("FrozenLake-v1", max_episode_steps=10),
        made(registered),
        from_gymnasium(gymnasium.wrappers.TimeLimit(gymnasium.make("FrozenLake-v1"), 10)),
    ):
        with pytest.raises(ValueError, match="lacks the time limit of 10 steps"):
            exact.solve(task)
        with pytest.raises(ValueError, match="time limit cut an episode after 10 steps"):
            mc.predict(task, best, episodes=100)
    unlimited = made("FrozenLake-v1", max_episode_steps=-1)
    assert exact.solve(unlimited).start_value == pytest.approx(0.823529, abs=5e-7)
    assert exact.solve(made("FrozenLake8x8-v1")).start_value == pytest.approx(1)


class OneStep(gymnasium.Env):
    """An episode is one step, whose reward is `self.draw()`."""

    def __init__(self, **attributes):
        self.observation_space, self.action_space = spaces.Discrete(1), spaces.Discrete(2)
        vars(self).update(attributes)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.made_in_reset = np.random.default_rng(seed)
        return 0, {}

    def step(self, action):
        return 0, self.draw(self), True, False, {}


@pytest.mark.parametrize(
    "draw",
    [
        lambda env: np.random.random(),
        lambda env: random.random(),
        lambda env: env.rng.random(),
        lambda env: env.np_random.random(),
        lambda env: env.action_space.sample(),
        lambda env: env.made_in_reset.random(),
    ],
    ids=["np.random", "random", "own", "np_random", "space", "made in reset"],
)
def test_the_seed_decides_whichever_generator_an_environment_uses(draw):
    def rewards(seed):
        task = from_gymnasium(OneStep(draw=draw, rng=np.random.default_rng()))
        rng = np.random.default_rng(seed)
        return [task.episode(task.uniform_policy(), rng)[0][2] for _ in range(20)]

    before = pickle.dumps((np.random.get_state(), random.getstate()))
    assert rewards(1) == rewards(1) != rewards(2)
    assert len(set(rewards(1))) > 1  # Each call gets new numbers.
    assert pickle.dumps((np.random.get_state(), random.getstate())) == before


def test_an_environment_that_cannot_be_copied_is_explained():
    with pytest.raises(TypeError, match=r"pygame clock.*in its render method"):
        from_gymnasium(OneStep(clock=threading.Lock()))


def test_a_stepped_environment_is_not_rendered():
    task = from_gymnasium(OneStep(render_mode="human", draw=lambda env: env.render_mode is None))
    assert task.episode(task.uniform_policy(), 0)[0][2] == 1


@pytest.mark.parametrize(
    "methods",
    [
        {"reset": lambda self: 0},
        {"reset": lambda self, seed=None, options=None: 0},
        {"step": lambda self, action: (0, 1.0, True, {})},
    ],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_the_old_gym_interface_gets_one_message_with_all_the_changes(methods, wrapped):
    env = type("Old", (OneStep,), methods)()
    if wrapped:
        env = gymnasium.wrappers.TimeLimit(env, 5)
    with pytest.raises(TypeError, match=r"reset\(seed.*terminated, truncated.*old package gym"):
        from_gymnasium(env)


def test_an_environment_may_refuse_an_action_that_the_policy_never_takes():
    class Strict(OneStep):
        def step(self, action):
            if action == 0:
                raise ValueError("illegal")
            return 0, 3.0, True, False, {}

    assert from_gymnasium(Strict()).episode([[0, 1]], 0) == [(0, 1, 3.0)]


def test_a_table_may_keep_its_start_probabilities_in_isd():
    class Table(gymnasium.Env):
        observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)

        def __init__(self):
            self.P = {0: {0: [(1.0, 1, 2.0, False)]}, 1: {0: [(1.0, 1, 4.0, True)]}}

        def reset(self, *, seed=None, options=None):
            return 0, {}

    env = Table()
    with pytest.raises(ValueError, match="a start in initial_state_distrib or isd"):
        exact.solve(from_gymnasium(env))
    env.isd = [0.5, 0.5]
    assert exact.solve(from_gymnasium(env)).start_value == pytest.approx(5)
