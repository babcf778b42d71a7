"""Lesson 04's claims, and its plain loops against the fast versions."""

from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.exercises import prediction as answers
from rlcore.tasks import RandomWalk, Treatment
from rlcore.tasks.task import END
from tests.support import (
    LESSONS,
    assert_near,
    assert_positive,
    code_of,
    definitions,
    lesson,
    over_seeds,
    quoted,
)

says = quoted(4)
WALK = RandomWalk()
FAIR = WALK.uniform_policy()
ILLNESS = Treatment()
COIN = ILLNESS.uniform_policy()
TRUTH = exact.evaluate(ILLNESS, COIN)
LESSON = definitions(4)
LESSON.update(walk=WALK, fair=FAIR)


def after_cell(containing, **given):
    """The names that exist once this cell of the lesson has run."""
    code = [cell.source for cell in lesson(4).cells if cell.cell_type == "code"]
    (source,) = (source for source in code if containing in source)
    exec(source, names := LESSON | given)
    return names


def test_the_plain_loops_equal_the_fast_versions():
    names = after_cell("N[S] += 1", treatment=ILLNESS, coin_flip=COIN, truth=TRUTH)
    assert names["V"] == pytest.approx(mc.predict(ILLNESS, COIN, episodes=1000).v)
    fit = mc.gradient(WALK, FAIR, mc.aggregation(WALK, 5), alpha=3e-4, episodes=2000, batch=1)
    assert after_cell("theta[group]")["theta"] == pytest.approx(fit.weights)


def test_the_table_of_rules_is_the_model():
    model = ILLNESS.model
    for illness, drug in product(["mild", "severe"], ILLNESS.actions):
        rows = model.pair == 2 * ILLNESS.state(f"{illness} 1") + ILLNESS.actions.index(drug)
        nexts = END, ILLNESS.state("mild 2"), ILLNESS.state("severe 2")
        shares = [f"{model.probability[rows & (model.next == s)].sum():.0%}" for s in nexts]
        says(f"| {illness} | {drug} | {' | '.join(shares)} |")


def test_the_worked_numbers():
    says("= 6.1", "-2, 0, 10], 0.9)", "= 0.26", "= 0.43", '`{"a": 6, "b": 5}`', "0.25 × 8 = 6")
    assert answers.returns([-2, 0, 10], 0.9) == pytest.approx([6.1, 9, 10])
    assert answers.returns([4, 0, 8], 0.5)[0] == 6
    assert answers.first_visit([[("a", 1), ("b", 2), ("a", 3)]]) == {"a": 6, "b": 5}
    theta = answers.gradient_step(np.array([0.2, 0.4]), np.array([1, 0.5]), 1, 0.1)
    assert theta == pytest.approx([0.26, 0.43])
    says("the job lasts 8 months", "/ 8 = 4.5")
    for visit, estimate in ("first", 8), ("every", 4.5):
        result = mc.predict(LESSON["loop"](0.75), [[1]], episodes=1, visit=visit, seed=1)
        assert result.v == pytest.approx([estimate])


def test_the_end_of_the_run_that_is_watched():
    """The text describes the run with which the lab opens."""
    says("After 14 patients", "it is 7.1, and the exact value is 6.9", "average of 10 returns")
    says("only 4 returns", "none of these patients", "is −9.5, and the exact value is 1.6")
    patients = mc.sample(ILLNESS, COIN, episodes=30)
    assert 2 * patients.lengths[:14].sum() == 60
    shown = plots.update(patients, TRUTH, step=60).table().round(1)
    assert shown[["estimate", "exact"]][:2].to_numpy().tolist() == [[7.1, 6.9], [-9.5, 1.6]]
    says("slider position 32", "were 0, 0 and −5", "from 8 to −5, and becomes 5.4")
    texts = [
        text.get_text() for text in plots.update(patients, TRUTH, step=32).figure().axes[0].texts
    ]
    assert "V(mild 1) ← 8.00 + 1/5 × (−5 − 8.00) = 5.40" in texts
    assert [text for text in texts if "R =" in text] == [f"gentle\nR = {R}" for R in (0, 0, "−5")]
    severe = [episode for episode in patients[:14] if episode[0][0] == ILLNESS.state("severe 1")]
    assert len(severe) == 4
    assert all(episode[-1][2] < 0 for episode in severe)


def test_the_exact_answer_solves_the_bellman_equations():
    says('"mild 2" with probability 0.3 and to "severe 2" with probability 0.7')
    says("are 5.65 and −1.66", "= 0.53", "only the values of round 3")
    assert [*TRUTH.v[2:4], TRUTH.q[1, 0]] == pytest.approx([5.65, -1.66, 0.53], abs=0.005)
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
    says("always uses 10,000 doors", "stays about the same", "a hundred times as many doors")
    buildings = [LESSON["building"](width, np.random.default_rng(seed)) for width in (10, 1000)]
    narrow, wide = (
        mc.predict(task, task.uniform_policy(), episodes=1000, seed=seed) for task in buildings
    )
    assert buildings[1].n_states == 100 * buildings[0].n_states
    assert narrow.steps == wide.steps == 10_000
    assert 0.7 < narrow.start_value.sem / wide.start_value.sem < 1.4


@over_seeds
def test_the_visit_rules(seed):
    says("mean estimate is 5.5", "every-visit has the smaller", "first-visit has the smaller")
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
def test_first_visit_opens_on_the_exact_value(seed):
    says("First-visit is unbiased from the first episode")
    assert "min(runs, 40_000)" in code_of(LESSONS[3])
    runs = mc.learn(LESSON["loop"](0.9), mc.FirstVisit([[1]]), episodes=3, runs=40_000, seed=seed)
    for estimates in runs.history.v[1:, :, 0]:
        assert_near(mean := Estimate.of(estimates), 10)
        assert mean.sem < 0.05


@over_seeds
@pytest.mark.parametrize("alpha", [0.02, 0.3])
def test_the_noise_floor(alpha, seed):
    says(r"\sigma\sqrt{\alpha/(2-\alpha)}")
    learner = mc.FirstVisit([[1]], alpha=alpha)
    runs = mc.learn(LESSON["loop"](0.75), learner, episodes=600, runs=500, seed=seed)
    assert_near(Estimate.of((runs.v[:, 0] - 4) ** 2), 12 * alpha / (2 - alpha))


@over_seeds
def test_a_tenth_of_the_step(seed):
    says("only about three times lower", "needs ten times as many episodes")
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
    says("0.07 at the edge nearer to state 500, and 0.09", "the fit is poor")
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
    says("With a very small α, learning is slow", "learn more slowly")
    ten, thirty = mc.aggregation(WALK, 10), mc.aggregation(WALK, 30)
    assert_positive(late_errors(thirty, 2e-4, 2000, seed) - late_errors(ten, 2e-4, 2000, seed))
    assert_positive(late_errors(ten, 2e-5, 5000, seed) - late_errors(ten, 2e-4, 5000, seed))


@pytest.mark.full
@over_seeds
def test_the_waves_and_the_net_need_a_smaller_step(seed):
    says("need a smaller α")
    for features in mc.fourier(WALK, 10), mc.NeuralNet(np.linspace(-1, 1, 1000), 10):
        large, small = (late_errors(features, alpha, 10_000, seed) for alpha in (2e-4, 2e-5))
        assert_positive(large - small)


@pytest.mark.full
@over_seeds
def test_any_regressor_finds_the_slope(seed):
    says("All three follow the rise of the exact values")
    (X, rows), truth = LESSON["pairs"](200, seed), exact.evaluate(WALK, FAIR)
    net = MLPRegressor(hidden_layer_sizes=[20], random_state=0)
    for model in LinearRegression(), net, KNeighborsRegressor(200):
        v = model.fit(X, rows["return"]).predict(np.arange(1000)[:, None] / 500 - 1)
        assert truth.msve(v) < truth.msve(np.zeros(1000)) / 4


@over_seeds
@pytest.mark.parametrize(("episodes", "quoted_errors"), [(10, (0.033, 0.38)), (100, (0.011, 0.12))])
def test_iid_error_bars_are_far_too_narrow(episodes, quoted_errors, seed):
    says("at least ten times as large", "gives 0.011, and the true standard error is about 0.12")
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
