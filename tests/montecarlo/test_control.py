import warnings

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import Blackjack, RandomWalk, RiskyGrid, TabularTask
from tests.support import assert_frequencies, assert_near, recorded
from tests.test_exact import waiting

GAME = Blackjack()
BEST = exact.solve(GAME).start_value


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


@pytest.mark.parametrize("episodes", [300, 3000])
@pytest.mark.parametrize("learn", [mc.exploring_starts, mc.on_policy])
def test_the_default_batch_learns_as_well_as_batch_1(learn, episodes):
    default, single = (
        Estimate.of([loss(learn(GAME, episodes=episodes, batch=batch, seed=s)) for s in range(25)])
        for batch in (None, 1)
    )
    assert_near(default, single.mean, truth_sem=single.sem)


def test_exploring_starts_find_the_optimal_strategy():
    losses = [
        loss(mc.exploring_starts(GAME, GAME.stick_on(20), episodes=500_000, seed=s))
        for s in range(20)
    ]
    assert np.mean(losses) + 2 * Estimate.of(losses).sem < 0.002
    assert loss(mc.exploring_starts(GAME, GAME.stick_on(20), episodes=5_000_000)) < 0.0005


def test_epsilon_decays_by_a_constant_factor_and_progress_is_recorded():
    history = mc.on_policy(RiskyGrid(), epsilon=0.8, final_epsilon=0.2, episodes=1000).history
    assert [history[0].episodes, history[-1].episodes] == [0, 1000]
    for snapshot in history:
        assert snapshot.epsilon == pytest.approx(0.8 * 0.25 ** (snapshot.episodes / 1000))
        assert snapshot.policy == pytest.approx(
            snapshot.epsilon / 3 + (1 - snapshot.epsilon) * snapshot.greedy
        )


def test_endless_episodes_are_dropped_counted_and_reported_once():
    table = {"trap": {"wait": [(1, "trap", 5)]}, "s": {"wait": [(0.5, "trap", 5), (0.5, None, 1)]}}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        learned = mc.on_policy(TabularTask(table, start="s"), episodes=2000, max_steps=50)
    assert len(caught) == 1
    assert learned.unfinished + learned.visits.sum() == 2000
    assert np.array_equal(learned.q, [[np.nan], [1]], equal_nan=True)


def test_a_policy_that_never_ends_does_not_hang_control():
    with pytest.warns(UserWarning, match="dropped"):
        assert mc.on_policy(waiting(0), [[1, 0]], epsilon=0, episodes=1000).unfinished == 1000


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
