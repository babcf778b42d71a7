"""Lesson 04's claims, and its plain loops against the fast versions."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import RandomWalk, Treatment
from tests.support import assert_near, assert_positive, definitions, over_seeds, quoted

says = quoted(4)
WALK = RandomWalk()
FAIR = WALK.uniform_policy()
LESSON = definitions(4)
LESSON.update(walk=WALK, fair=FAIR)


def test_the_plain_loops_equal_the_fast_versions():
    walk = RandomWalk(20, 3)
    policy, waves = walk.uniform_policy(), mc.fourier(walk, 4)
    episodes = mc.sample(walk, policy, episodes=100)
    fast = mc.predict(walk, policy, episodes=100, discount=0.9).v
    assert LESSON["first_visit_mc"](episodes, 20, 0.9) == pytest.approx(fast)
    fit = mc.gradient(walk, policy, waves, alpha=0.01, episodes=100, batch=1)
    assert LESSON["gradient_mc"](episodes, waves, 0.01) == pytest.approx(fit.weights)


def test_the_answer_key_solves_the_bellman_equations():
    says('"mild 2" with probability 0.3 and to "severe 2" with 0.7', "Only the values of round 3")
    task = Treatment()
    policy, s = task.uniform_policy(), task.state
    plain, discounted, myopic = (exact.evaluate(task, policy, discount=g) for g in (1, 0.9, 0))
    for key, gamma in (plain, 1), (discounted, 0.9):
        assert key.v == pytest.approx((policy * key.q).sum(axis=1))
        later = 0.3 * key.v[s("mild 2")] + 0.7 * key.v[s("severe 2")]
        assert key.q[s("severe 1"), task.actions.index("gentle")] == pytest.approx(gamma * later)
    assert set(np.flatnonzero(np.isclose(plain.v, myopic.v))) == {s("mild 3"), s("severe 3")}


@over_seeds
def test_the_hardest_state(seed):
    says('"Severe 2" and "severe 3"', "ten times shorter")
    task = Treatment()
    few, many = (
        mc.predict(task, task.uniform_policy(), episodes=n, seed=seed).sem for n in (10**4, 10**6)
    )
    assert set(many.argsort()[-2:]) == {task.state("severe 2"), task.state("severe 3")}
    assert few / many == pytest.approx(10, rel=0.1)


@over_seeds
def test_the_cost_of_one_state(seed):
    says("the same 10,000 steps, and its error is about the same", "a hundred times as many doors")
    mazes = [LESSON["maze"](width, np.random.default_rng(seed)) for width in (10, 1000)]
    narrow, wide = (
        mc.predict(task, task.uniform_policy(), episodes=1000, seed=seed) for task in mazes
    )
    assert mazes[1].n_states == 100 * mazes[0].n_states
    assert narrow.steps == wide.steps == 10_000
    assert 0.7 < narrow.start_value.sem / wide.start_value.sem < 1.4


@over_seeds
def test_the_visit_rules(seed):
    says(
        "it says 5.5 on average", "every-visit has the smaller error", "Later first-visit is ahead"
    )
    sizes = {"episodes": 100, "runs": 3000, "seed": seed}
    first, every = (
        mc.learn(LESSON["loop"](0.9), rule([[1]]), **sizes).history.v[1:, :, 0]
        for rule in (mc.FirstVisit, mc.EveryVisit)
    )
    assert_near(Estimate.of(first[0]), 10)
    assert_near(Estimate.of(every[0]), 5.5)
    assert abs(every[-1].mean() - 10) < 4.5 / 20
    assert_positive((first[0] - 10) ** 2 - (every[0] - 10) ** 2)
    assert_positive((every[-1] - 10) ** 2 - (first[-1] - 10) ** 2)


@over_seeds
@pytest.mark.parametrize("alpha", [0.02, 0.3])
def test_the_noise_floor(alpha, seed):
    says(r"\sigma\sqrt{\alpha/(2-\alpha)}")
    learner = mc.FirstVisit([[1]], alpha=alpha)
    runs = mc.learn(LESSON["loop"](0.75), learner, episodes=600, runs=500, seed=seed)
    assert_near(Estimate.of((runs.v[:, 0] - 4) ** 2), 12 * alpha / (2 - alpha))


@over_seeds
def test_a_tenth_of_the_step(seed):
    says("Only about three times lower", "so ten times as many")
    large, small = (
        mc.learn(LESSON["loop"](0.75), mc.FirstVisit([[1]], alpha), episodes=n, runs=300, seed=seed)
        for alpha, n in [(0.05, 120), (0.005, 1200)]
    )
    high, low = (Estimate.of((runs.v[:, 0] - 4) ** 2) for runs in (large, small))
    assert_near(high, 10 * low.mean, truth_sem=10 * low.sem)
    for runs, alpha in (large, 0.05), (small, 0.005):
        index = np.searchsorted(runs.history.episodes, 1 / alpha)
        climbed = 1 - (1 - alpha) ** runs.history.episodes[index]
        assert_near(Estimate.of(runs.history.v[index, :, 0]), 4 * climbed)


@over_seeds
def test_where_the_fit_is_good(seed):
    says("nearer to the truth at its *inner* end", "the fit there is poor")
    truth, groups = exact.evaluate(WALK, FAIR), mc.aggregation(WALK, 10)
    misses = abs(truth.best_fit(groups) - truth.v)
    assert misses[[99, 900, 0, 999]] == pytest.approx([0.07, 0.07, 0.09, 0.09], abs=0.01)

    leaning = exact.evaluate(WALK, WALK.leaning(0.6))
    fit = mc.gradient(WALK, WALK.leaning(0.6), groups, alpha=2e-4, episodes=10_000, seed=seed)
    assert (leaning.v > truth.v).all()
    assert abs(fit.v - leaning.v)[:100].mean() > 3 * leaning.msve(fit.v) ** 0.5


def late_errors(features, alpha, episodes, seed):
    """Of each of eight runs. The error jumps about, so this is its mean over the last third."""
    truth, learner = exact.evaluate(WALK, FAIR), mc.Gradient(FAIR, features, alpha)
    past = mc.learn(WALK, learner, episodes=episodes, runs=8, seed=seed).history
    late = past.v[past.episodes > episodes * 2 / 3]
    return np.sqrt((late - truth.v) ** 2 @ truth.visit_share).mean(axis=0)


@over_seeds
def test_many_groups_or_a_small_step_learn_slowly(seed):
    says("α trades speed against noise", "learn more slowly")
    ten, thirty = mc.aggregation(WALK, 10), mc.aggregation(WALK, 30)
    assert_positive(late_errors(thirty, 2e-4, 2000, seed) - late_errors(ten, 2e-4, 2000, seed))
    assert_positive(late_errors(ten, 2e-5, 5000, seed) - late_errors(ten, 2e-4, 5000, seed))


@pytest.mark.full
@over_seeds
def test_the_waves_and_the_net_want_a_smaller_step(seed):
    says("want a smaller α")
    for features in mc.fourier(WALK, 10), mc.NeuralNet(np.linspace(-1, 1, 1000), 10):
        large, small = (late_errors(features, alpha, 10_000, seed) for alpha in (2e-4, 2e-5))
        assert_positive(large - small)


@pytest.mark.full
@over_seeds
def test_any_regressor_finds_the_slope(seed):
    says("All three regressors find the slope")
    (X, rows), truth = LESSON["pairs"](200, seed), exact.evaluate(WALK, FAIR)
    net = MLPRegressor(hidden_layer_sizes=[20], random_state=0)
    for model in LinearRegression(), net, KNeighborsRegressor(200):
        v = model.fit(X, rows["return"]).predict(np.arange(1000)[:, None] / 500 - 1)
        assert truth.msve(v) < truth.msve(np.zeros(1000)) / 4


@over_seeds
@pytest.mark.parametrize(("episodes", "quoted_errors"), [(10, (0.033, 0.38)), (100, (0.011, 0.12))])
def test_iid_error_bars_are_far_too_narrow(episodes, quoted_errors, seed):
    says("ten times too narrow or more", "claims 0.011, and the true error is about 0.12")
    played = mc.sample(WALK, FAIR, episodes=300 * episodes, seed=seed)
    sets = np.split(played.returns(), np.cumsum(played.lengths)[episodes - 1 : -1 : episodes])
    claimed, true = (
        Estimate.of([Estimate.of(G).sem for G in sets]),
        np.std([G.mean() for G in sets]),
    )
    assert true > 10 * claimed.mean
    assert_near(claimed, quoted_errors[0], rounding=0.0005)
    assert_near(Estimate(true, true / np.sqrt(2 * len(sets))), quoted_errors[1], rounding=0.005)


@pytest.mark.full
@over_seeds
def test_a_split_by_row_misleads_with_few_episodes(seed):
    says("clearly smaller error", "nearly agree")

    def gaps(episodes, sets):
        error, seeds = LESSON["test_error"], range(1000 * seed, 1000 * seed + sets)
        return np.array([error(episodes, s, True) - error(episodes, s, False) for s in seeds])

    few = gaps(10, 100)
    assert_positive(few - 0.1)
    assert gaps(100, 40).mean() < few.mean() / 3
