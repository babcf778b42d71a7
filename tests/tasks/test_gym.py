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
    with pytest.raises(ValueError, match="publishes no table"):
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
    with pytest.warns(UserWarning, match="dropped"):
        assert mc.on_policy(doubled(max_episode_steps=1), episodes=9).unfinished == 9


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_continuous_spaces_are_refused(name):
    with pytest.raises(ValueError, match="env must have discrete"):
        made(name)
