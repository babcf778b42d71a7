import tracemalloc
from collections import defaultdict
from functools import partial

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import Blackjack, RandomWalk, TabularTask, Treatment
from tests.support import assert_near, assert_standard

GAME, WALK = Blackjack(), RandomWalk(5, 1)


def loop(stay, pay=1.0):
    return TabularTask({"s": {"go": [(stay, "s", pay), (1 - stay, None, pay)]}}, start="s")


def test_first_and_every_visit_on_one_episode():
    seed = next(
        s for s in range(99) if len(mc.sample(loop(0.5), [[1]], episodes=1, seed=s)[0]) == 2
    )
    values = [
        mc.predict(loop(0.5), [[1]], episodes=1, visit=v, seed=seed).v[0]
        for v in ("first", "every")
    ]
    assert values == [2, 1.5]


@pytest.mark.parametrize("visit", ["first", "every"])
@pytest.mark.parametrize("alpha", [None, 0.1, 1])
def test_it_is_the_pseudocode_on_the_same_episodes(visit, alpha):
    policy, V, N = WALK.leaning(0.6), defaultdict(float), defaultdict(int)
    for episode in mc.sample(WALK, policy, episodes=300):
        met = set()
        for t, (S, A, _) in enumerate(episode):
            G = sum(0.9**k * R for k, (_, _, R) in enumerate(episode[t:]))
            for key in (S, (S, A)):
                if visit == "every" or key not in met:
                    N[key] += 1
                    V[key] += (alpha or 1 / N[key]) * (G - V[key])
                met.add(key)
    estimate = mc.predict(WALK, policy, episodes=300, visit=visit, alpha=alpha, discount=0.9)
    for key, value in V.items():
        found = (
            (estimate.q, estimate.q_visits)
            if isinstance(key, tuple)
            else (estimate.v, estimate.visits)
        )
        assert (found[0][key], found[1][key]) == (pytest.approx(value), N[key])


@pytest.mark.parametrize("naturals", [False, True])
def test_blackjacks_errors_are_the_size_that_sem_says(naturals):
    game = Blackjack(naturals)
    truth, estimate = (
        exact.evaluate(game, game.stick_on(20)),
        mc.predict(game, game.stick_on(20), episodes=500_000),
    )
    assert_standard((estimate.v - truth.v) / estimate.sem)
    assert_near(estimate.start_value, truth.start_value)


@pytest.mark.parametrize(
    "options",
    [
        {"visit": "every"},
        pytest.param({"alpha": 0.02}, marks=pytest.mark.full),
        pytest.param({"alpha": 0.02, "discount": 0.9}, marks=pytest.mark.full),
    ],
    ids=str,
)
def test_errors_are_honest_on_a_task_with_loops(options):
    truth = exact.evaluate(WALK, WALK.leaning(0.6), discount=options.get("discount", 1))
    runs = [
        mc.predict(WALK, WALK.leaning(0.6), episodes=600, seed=s, **options) for s in range(300)
    ]
    assert_standard([(run.v[2] - truth.v[2]) / run.sem[2] for run in runs])


def test_what_was_seldom_or_never_seen_is_unknown():
    estimate = mc.predict(GAME, GAME.stick_on(20), episodes=2000)
    assert (np.isnan(estimate.v) == (estimate.visits == 0)).all()
    assert np.isnan(estimate.sem[estimate.visits < 30]).all()
    assert (estimate.sem[estimate.visits >= 30] > 0).all()
    assert (np.isnan(estimate.q) == (estimate.q_visits == 0)).all()
    assert np.isnan(mc.predict(loop(0.99), [[1]], episodes=3, visit="every").sem[0])


@pytest.mark.parametrize("episodes", [100, 300, 350, 500, 2000])
def test_error_bars_cover_the_truth_when_rewards_are_rare(episodes):
    """The chance is that of FrozenLake's goal under the uniform policy."""
    rare = TabularTask({"s": {"go": [(0.0139, None, 1), (0.9861, None, 0)]}}, start="s")
    found = [mc.predict(rare, [[1]], episodes=episodes, seed=s).start_value for s in range(300)]
    assert all(np.isnan(estimate.sem) == (estimate.mean == 0) for estimate in found)
    known = [estimate for estimate in found if estimate.mean > 0]
    covered = np.mean([abs(estimate.mean - 0.0139) < 2 * estimate.sem for estimate in known])
    assert covered > 0.9545 - 2 * (0.9545 * 0.0455 / len(known)) ** 0.5


@pytest.mark.parametrize("task", [Treatment(), WALK], ids=["without loops", "with loops"])
def test_the_error_is_that_of_the_first_visit_returns(task):
    sizes = {"episodes": 500, "discount": 0.9}
    table = mc.sample(task, task.uniform_policy(), episodes=500).table(0.9, names=False)
    estimate = mc.predict(task, task.uniform_policy(), **sizes)
    for state, G in table.drop_duplicates(["episode", "state"]).groupby("state")["return"]:
        d = G - G.mean()
        rare = (d**3).sum() / (d**2).sum()
        assert estimate.visits[state] == len(G)
        assert estimate.sem[state] == pytest.approx(np.hypot(G.sem(), 3**0.5 * rare / len(G)))


def test_large_rewards_cost_no_precision():
    def sem(pay):
        task = TabularTask({"s": {"go": [(0.5, None, pay), (0.5, None, pay + 1)]}}, start="s")
        return mc.predict(task, [[1]], episodes=1000).sem[0]

    assert sem(1e9) == pytest.approx(sem(0))


def test_exploring_starts_give_every_pair_and_do_not_bias_v():
    truth = exact.evaluate(GAME, GAME.stick_on(20))
    estimate = mc.predict(GAME, GAME.stick_on(20), episodes=500_000, exploring_starts=True)
    varied = estimate.q_sem > 0
    assert_standard((estimate.q - truth.q)[varied] / estimate.q_sem[varied])
    seen = estimate.sem > 0
    assert_standard((estimate.v - truth.v)[seen] / estimate.sem[seen])


def test_repetitions_are_independent_and_unbiased():
    runs = mc.repeat(loop(0.9), [[1]], episodes=20, repetitions=50_000)
    assert runs.episodes[[0, -1]].tolist() == [1, 20]
    for n, v in zip(runs.episodes, runs.v[:, :, 0], strict=True):
        assert_near(Estimate.of(v), 10)
        assert_near(Estimate.of((v - 10) ** 2), 90 / n)


@pytest.mark.parametrize("options", [{}, {"visit": "every"}, {"alpha": 0.1}], ids=str)
def test_recording_fewer_states_changes_no_estimate(options):
    repeat = partial(mc.repeat, WALK, WALK.uniform_policy(), episodes=20, repetitions=9, **options)
    every, some = repeat(), repeat(states=[3, 1])
    np.testing.assert_allclose(some.v, every.v[:, :, [3, 1]], atol=1e-12)
    np.testing.assert_allclose(some.of(1), every.v[:, :, 1], atol=1e-12)
    with pytest.raises(ValueError, match=r"state must be a recorded one, \[3, 1\], not 2"):
        some.of(2)


@pytest.mark.parametrize("states", [2, [], [1, 1], [-1], [5], ["a"]], ids=repr)
def test_states_to_record_are_checked(states):
    with pytest.raises((TypeError, ValueError), match="states must"):
        mc.repeat(WALK, WALK.uniform_policy(), episodes=1, repetitions=1, states=states)


@pytest.mark.parametrize("weighted", [False, True])
def test_off_policy_is_the_formula_on_the_same_episodes(weighted):
    target, behaviour, rows = WALK.leaning(0.7), WALK.leaning(0.4), []
    for episode in mc.sample(WALK, behaviour, episodes=200):
        ratios = [target[S, A] / behaviour[S, A] for S, A, _ in episode]
        rows.append((np.prod(ratios), episode[-1][2]))
    rho, G = np.transpose(rows)
    estimate = mc.off_policy(WALK, target, behaviour, episodes=200, weighted=weighted)
    expected = rho @ G / (rho.sum() if weighted else 200)
    assert [estimate.v[2], estimate.start_value.mean] == pytest.approx([expected] * 2)


@pytest.mark.parametrize("weighted", [False, True])
def test_off_policy_converges(weighted):
    task = Treatment()
    best = exact.solve(task)
    estimate = mc.off_policy(
        task, best.policy, task.uniform_policy(), episodes=100_000, weighted=weighted
    )
    assert (abs(estimate.v - best.v) < 4 * estimate.sem).all()
    assert (abs(estimate.q - best.q) < 4 * estimate.q_sem).all()


def test_the_behaviour_must_cover_the_target():
    with pytest.raises(
        ValueError, match=r"never takes the target's action 'stick' in the state \(17,"
    ):
        mc.off_policy(GAME, GAME.stick_on(17), GAME.stick_on(20), episodes=1)


def test_an_endless_policy_is_reported():
    with pytest.raises(ValueError, match=r"max_steps=100,000 .* state 's'"):
        mc.predict(loop(1), [[1]], episodes=10**6)


def test_memory_does_not_grow_with_episodes():
    peaks = []
    for episodes in (50_000, 500_000):
        tracemalloc.start()
        mc.predict(GAME, GAME.stick_on(20), episodes=episodes)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [("episodes", 0), ("episodes", 10**12), ("visit", "last"), ("alpha", 0), ("start", 200)],
)
def test_bad_arguments(name, value):
    with pytest.raises(ValueError, match=f"{name}.* must be"):
        mc.predict(GAME, GAME.stick_on(20), **{"episodes": 1, name: value})


def test_the_error_of_a_constant_step_comes_from_the_weights_of_the_returns():
    coin = TabularTask({"s": {"go": [(0.5, None, -1), (0.5, None, 1)]}}, start="s")
    returns = mc.sample(coin, [[1]], episodes=40).rewards
    weights = 0.05 * 0.95 ** np.arange(40)[::-1]
    estimate = mc.predict(coin, [[1]], episodes=40, alpha=0.05)
    assert estimate.v[0] == pytest.approx(weights @ returns)
    d = returns - returns.mean()
    variance = returns.var(ddof=1) + 3 * ((d**3).sum() / (d**2).sum()) ** 2 / 40
    noise, bias = variance**0.5 * np.linalg.norm(weights), 0.95**40 * returns.mean()
    assert estimate.sem[0] == pytest.approx(np.hypot(noise, bias))
