from functools import partial

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.montecarlo import batches, runner
from rlcore.tasks import (
    Blackjack,
    Grid,
    RandomWalk,
    RiskyGrid,
    TabularTask,
    Treatment,
    from_gymnasium,
    sampling,
)
from tests.support import assert_frequencies, assert_near, over_seeds, recorded

GAME = Blackjack()
BEST = exact.solve(GAME).start_value
ONE_LOOP = TabularTask({"s": {"bump": [(1, "s", -1)], "exit": [(1, None, -1)]}}, start="s")
CONTROL = [mc.ExploringStarts(), mc.OnPolicy(0.3), mc.OffPolicy(0.3)]


def values(task, policies, discount=1):
    return np.array([exact.evaluate(task, p, discount=discount).start_value for p in policies])


def loss(learned):
    return BEST - exact.evaluate(GAME, learned.greedy).start_value


@pytest.mark.parametrize("alpha", [None, 0.2])
def test_on_policy_with_batch_1_is_the_pseudocode(alpha, monkeypatch):
    walk = RandomWalk(5, 2)
    played = recorded(walk, monkeypatch)
    learned = mc.on_policy(walk, epsilon=0.3, episodes=200, alpha=alpha, discount=0.9, batch=1)
    Q, N, policy = np.zeros((5, 2)), np.zeros((5, 2)), walk.uniform_policy()
    for followed, (episode,) in played:
        assert followed == pytest.approx(policy)
        pairs = [(S, A) for S, A, _ in episode]
        for pair in set(pairs):  # (s, a) and then (s, b) are both first visits.
            G = sum(0.9**k * R for k, (_, _, R) in enumerate(episode[pairs.index(pair) :]))
            N[pair] += 1
            Q[pair] += (alpha or 1 / N[pair]) * (G - Q[pair])
        for S, _ in pairs:
            best = np.isclose(Q[S], Q[S].max(), rtol=0, atol=1e-13)
            policy[S] = 0.3 / 2 + 0.7 * best / best.sum()
    assert len(played) == 200
    assert np.nan_to_num(learned.q) == pytest.approx(Q)
    assert learned.policy == pytest.approx(policy)


def test_exploring_starts_are_uniform_and_the_first_policy_is_used(monkeypatch):
    grid = RiskyGrid()
    played, first = recorded(grid, monkeypatch), np.tile([0, 0, 1.0], (10, 1))
    mc.exploring_starts(grid, first, episodes=30_000, batch=30_000)
    ((followed, batch),) = played
    assert (followed == first).all()
    assert_frequencies((batch.states * 3 + batch.actions)[batch.t == 0], [1 / 30] * 30)
    assert (batch.actions[batch.t > 0] == 2).all()


@pytest.mark.parametrize("discount", [1, 0.9])
def test_off_policy_with_batch_1_is_the_pseudocode(discount, monkeypatch):
    walk = RandomWalk(5, 2)
    played = recorded(walk, monkeypatch)
    runs = mc.learn(walk, mc.OffPolicy(0.4), episodes=300, discount=discount, batch=1)
    Q, C, target = np.zeros((5, 2)), np.zeros((5, 2)), walk.uniform_policy()
    for b, (episode,) in played:
        assert b == pytest.approx(0.2 + 0.6 * target)
        G, W = 0, 1
        for S, A, R in reversed(episode):
            G = discount * G + R
            C[S, A] += W
            Q[S, A] += W / C[S, A] * (G - Q[S, A])
            best = (C[S] > 0) & (Q[S] == Q[S][C[S] > 0].max())
            target[S] = best / best.sum()
            if target[S, A] == 0:
                break
            W = W * target[S, A] / b[S, A]
    assert len(played) == 300
    assert np.nan_to_num(runs.q[0]) == pytest.approx(Q)
    assert (runs.greedy[0] == target).all()


@over_seeds
def test_off_policy_learns_the_optimal_values_and_on_policy_the_soft_ones(seed):
    task = Treatment()
    for learner, truth in [
        (mc.OffPolicy(0.5), exact.solve(task)),
        (mc.OnPolicy(0.5), exact.solve(task, epsilon=0.5)),
    ]:
        q = mc.learn(task, learner, episodes=20_000, runs=20, seed=seed).q
        for state, action in np.ndindex(truth.q.shape):
            assert_near(Estimate.of(q[:, state, action]), truth.q[state, action])


def assert_equivalent(first, second, margin):
    """The whole interval of their difference, two standard errors wide, is within the margin."""
    gap = Estimate(first.mean - second.mean, np.hypot(first.sem, second.sem))
    assert abs(gap.mean) + 2 * gap.sem < margin, f"they differ by {gap}, not under {margin:.2g}"


@pytest.mark.parametrize(
    ("learner", "runs"),
    [
        (mc.OnPolicy(0.1), 4000),
        pytest.param(mc.ExploringStarts(), 4000, marks=pytest.mark.full),
        pytest.param(mc.OnPolicy(0.2, alpha=0.1), 4000, marks=pytest.mark.full),
        pytest.param(mc.OffPolicy(0.1), 20_000, marks=pytest.mark.full),
    ],
    ids=lambda value: getattr(value, "label", None),
)
def test_the_default_batch_earns_within_3_percent_of_batch_1(learner, runs, monkeypatch):
    learn = partial(mc.learn, RiskyGrid(), learner, episodes=300)

    def by_default():
        """A call with very many runs has smaller batches, to save memory. So we make many calls."""
        calls = [learn(runs=100, seed=seed).run_returns for seed in range(1, 1 + runs // 100)]
        return Estimate.of(np.concatenate(calls))

    single = learn(runs=runs, batch=1).mean_return
    assert_equivalent(by_default(), single, 0.03 * abs(single.mean))
    monkeypatch.setattr(runner, "SHARE", 1.0)  # A batch that is too large would be noticed.
    with pytest.raises(AssertionError):
        assert_equivalent(by_default(), single, 0.03 * abs(single.mean))


@pytest.mark.full
@pytest.mark.parametrize("episodes", [300, 3000])
@pytest.mark.parametrize("learner", [mc.ExploringStarts(), mc.OnPolicy()], ids=["starts", "soft"])
def test_on_blackjack_the_default_batch_ends_within_a_cent_of_batch_1(learner, episodes):
    default, single = (
        values(GAME, mc.learn(GAME, learner, episodes=episodes, runs=300, batch=batch).greedy)
        for batch in (None, 1)
    )
    assert_equivalent(Estimate.of(default), Estimate.of(single), 0.01)


def test_exploring_starts_find_the_optimal_strategy():
    runs = mc.learn(GAME, mc.ExploringStarts(GAME.stick_on(20)), episodes=500_000, runs=20)
    losses = Estimate.of(BEST - values(GAME, runs.greedy))
    assert losses.mean + 2 * losses.sem < 0.002
    assert loss(mc.exploring_starts(GAME, GAME.stick_on(20), episodes=5_000_000)) < 0.0005


def test_epsilon_decays_by_a_constant_factor_and_progress_is_recorded():
    history = mc.on_policy(RiskyGrid(), epsilon=0.8, final_epsilon=0.2, episodes=1000).history
    assert history.episodes[[0, -1]].tolist() == [0, 1000]
    epsilon = 0.8 * 0.25 ** (history.episodes[:, None, None, None] / 1000)
    assert history.policy == pytest.approx(epsilon / 3 + (1 - epsilon) * history.greedy)


def test_cut_episodes_are_learned_from_counted_and_reported_once():
    table = {"trap": {"wait": [(1, "trap", 5)]}, "s": {"wait": [(0.5, "trap", 5), (0.5, None, 1)]}}
    with pytest.warns(UserWarning, match="cut short by max_steps=50 ") as caught:
        learned = mc.on_policy(TabularTask(table, start="s"), episodes=2000, max_steps=50)
    assert [warning.filename for warning in caught] == [__file__]
    cut = learned.unfinished
    assert learned.visits.tolist() == [[cut], [2000]]
    assert learned.q[:, 0] == pytest.approx([5 * 49, (250 * cut + 2000 - cut) / 2000])


TRAP = TabularTask({"s": {"stay": [(1, "s", -1)]}}, start="s")


@pytest.mark.parametrize("learner", CONTROL, ids=lambda learner: learner.label)
def test_a_task_that_never_ends_is_refused(learner):
    with pytest.raises(ValueError, match=r"max_steps=100,000 steps, and was in the state 's'"):
        mc.learn(TRAP, learner, episodes=100)


def test_with_a_discount_a_task_need_not_end():
    with pytest.warns(UserWarning, match="100 of 100 episodes were cut short"):
        assert mc.on_policy(TRAP, episodes=100, discount=0.9).q == pytest.approx(-10)


def near_or_far(near, far):
    """The action "near" ends the episode at once, and "far" leads to state 1 of the table `far`."""
    first = {"near": [(1, None, near)], "far": [(1, 1, 0)]}
    return TabularTask({0: first} | far, start=0)


def corridor(reward):
    return {s: {"far": [(1, s + 1 if s < 1500 else None, reward)]} for s in range(1, 1501)}


@pytest.mark.parametrize(("sign", "best"), [(-1, "near"), (1, "far")])
@pytest.mark.parametrize("learner", [mc.OnPolicy(0.5), mc.OffPolicy(0.5)], ids=["on", "off"])
def test_an_episode_that_is_only_long_is_not_cut(learner, sign, best):
    task = near_or_far(sign * 1200, corridor(sign))
    runs = mc.learn(task, learner, episodes=20)
    assert runs.unfinished == 0
    assert runs.q[0, 0] == pytest.approx([sign * 1200, sign * 1500])
    assert task.actions[runs.greedy[0, 0].argmax()] == best


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_the_limit_grows_until_long_episodes_in_few_states_are_whole():
    slow = {1: {"far": [(1 - 1 / 1500, 1, -1), (1 / 1500, None, -1)]}}
    runs = mc.learn(near_or_far(-1200, slow), mc.OnPolicy(1), episodes=600)
    assert runs.greedy[0, 0].tolist() == [1, 0]
    visits = runs.q_visits[:, 0, 1].sum()  # A geometric length's standard deviation is its mean.
    assert_near(Estimate(runs.q[:, 0, 1].mean(), 1500 / visits**0.5), -1500)


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_costly_exit_is_preferred_to_a_loop_without_end():
    task = TabularTask({"s": {"bump": [(1, "s", -1)], "exit": [(1, None, -1200)]}}, start="s")
    runs = mc.learn(task, mc.ExploringStarts(), episodes=50, runs=10)
    assert (runs.greedy == [[0, 1]]).all()


def test_off_policy_control_refuses_an_episode_that_is_cut():
    with pytest.raises(ValueError, match="max_steps=100 "):
        mc.learn(near_or_far(-2000, corridor(-1)), mc.OffPolicy(1), episodes=50, max_steps=100)


def test_an_environments_time_limit_is_a_rule_that_does_not_grow():
    gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=1)
    task = from_gymnasium(gymnasium.wrappers.TransformReward(lake, lambda reward: reward - 1))
    with pytest.warns(UserWarning, match="500 of 500 .* max_steps=1,000 or the environment's"):
        assert mc.on_policy(task, episodes=500).q[0] == pytest.approx(-1)
    with pytest.raises(ValueError, match="time limit"):
        mc.learn(task, mc.OffPolicy(), episodes=1)


def test_too_many_endless_steps_at_once_are_refused(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_CUT_STEPS", 10_000)
    with pytest.raises(ValueError, match="Lower max_steps or batch"):
        mc.on_policy(ONE_LOOP, [[1, 0]], epsilon=0, episodes=1000, batch=1000)


@pytest.mark.filterwarnings("ignore:.*cut short")
@pytest.mark.parametrize("batch", [None, 1])
@pytest.mark.parametrize("learner", CONTROL, ids=lambda learner: learner.label)
def test_control_leaves_an_action_that_loops(learner, batch):
    runs = mc.learn(ONE_LOOP, learner, episodes=100, runs=20, batch=batch)
    assert (runs.greedy == [[0, 1]]).all()


@pytest.mark.filterwarnings("ignore:.*cut short")
@over_seeds
def test_exploring_starts_solve_the_books_gridworld(seed):
    task = Grid(["G...", "....", "....", "...G"])
    discounted, plain = (
        mc.learn(task, mc.ExploringStarts(), episodes=5000, runs=5, discount=discount, seed=seed)
        for discount in (0.9, 1)
    )
    assert values(task, discounted.greedy, 0.9) == pytest.approx([-1.874] * 5, abs=0.0005)
    assert np.isfinite(values(task, plain.greedy)).all()  # An endless policy would raise.
    front = mc.exploring_starts(task, episodes=5000, discount=0.9, seed=seed)
    assert values(task, [front.greedy], 0.9) == pytest.approx([-1.874], abs=0.0005)


def test_improve():
    q = [[1, 3, 3], [np.nan, -1, -2], [np.nan] * 3]
    assert mc.improve(q, epsilon=0.3) == pytest.approx(
        np.array([[0.1, 0.45, 0.45], [0, 0.85, 0.15], [1 / 3] * 3])
    )


@pytest.mark.parametrize(
    ("name", "value"), [("epsilon", 2), ("final_epsilon", 0), ("batch", 0), ("alpha", 2)]
)
def test_bad_arguments(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        mc.on_policy(GAME, episodes=1, **{name: value})


def test_off_policy_values_are_those_of_the_target_and_not_of_the_behaviour():
    task = TabularTask({"s": {"poor": [(1, None, 0)], "rich": [(1, None, 1)]}}, start="s")
    runs = mc.learn(task, mc.OffPolicy(0.5), episodes=100, runs=1)
    assert runs.policy.tolist() == [[[0.25, 0.75]]]
    assert (runs.target.tolist(), runs.v.tolist()) == ([[[0, 1]]], [[1]])


def test_first_visits_are_the_same_when_found_by_sorting(monkeypatch):
    def q():
        return mc.learn(RandomWalk(5, 2), mc.OnPolicy(0.3), episodes=300, runs=2).q

    by_table = q()
    monkeypatch.setattr(batches, "MAX_SCRATCH", 0)
    np.testing.assert_array_equal(q(), by_table)
