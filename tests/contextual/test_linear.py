import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from rlcore.bandits import UCB, GaussianBandit, Setting, parameter_study, simulate, trace
from rlcore.contextual import (
    ClassificationBandit,
    ColourBandit,
    LinearBandit,
    LinearEpsilonGreedy,
    LinearGradient,
    LinearSoftmax,
    LinearThompson,
    LinUCB,
    Log,
    Supervised,
    replay,
)
from rlcore.estimates import Estimate
from tests.support import assert_beats, assert_frequencies, assert_near, stretch

AGENTS = [
    LinUCB(),
    LinearThompson(),
    LinearEpsilonGreedy(),
    LinearSoftmax(),
    LinearGradient(),
    Supervised(),
]


def shown(agent, x, runs=1):
    agent.observe(np.tile(x, (runs, 1)))
    return agent.choose()


def taught(agent, k, X, arms, rewards, runs=1):
    agent.start(Setting(k, runs, np.random.default_rng(0), features=X.shape[1]))
    for x, arm, reward in zip(X, arms, rewards, strict=True):
        shown(agent, x, runs)
        agent.update(np.full(runs, arm), np.full(runs, reward))
    return agent


def history(n, k=3, d=4):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)), rng.integers(k, size=n), rng.normal(size=n)


def direct(X, arms, rewards, ridge, x, k=3):
    """Each arm's mean and standard deviation at x, from the textbook's formulas."""
    rows = []
    for own in (arms == arm for arm in range(k)):
        A = ridge * np.eye(len(x)) + X[own].T @ X[own]
        rows.append((x @ np.linalg.solve(A, X[own].T @ rewards[own]), x @ np.linalg.solve(A, x)))
    means, variances = np.transpose(rows)
    return means, np.sqrt(variances)


@pytest.mark.parametrize(("ridge", "score"), [(1, 10), (4, 5)])
def test_the_score_with_no_data(ridge, score):
    agent = taught(LinUCB(c=2, ridge=ridge), 3, *history(0, d=2))
    shown(agent, [3.0, 4.0])
    assert agent.scores == pytest.approx(score)


@pytest.mark.parametrize("scale", [pytest.param(1, marks=pytest.mark.full), 1e6])
def test_many_updates_equal_the_direct_solution(scale):
    X, arms, rewards = history(10_000)
    X = np.column_stack([X[:, :3], scale * X[:, 3], np.ones(len(X)), X[:, 0]])  # constant, repeated
    agent = taught(LinUCB(c=1.5, ridge=0.3), 3, X, arms, rewards)
    shown(agent, X[0])
    means, widths = direct(X, arms, rewards, 0.3, X[0])
    assert agent.scores[:, 0] == pytest.approx(means + 1.5 * widths, rel=1e-6)
    assert np.ravel(agent.predict(X[:1])) == pytest.approx([*means, *widths], rel=1e-6)


def test_scores_equal_mabwisers():
    mab = pytest.importorskip("mabwiser.mab", reason="MABWiser is not installed")
    X, arms, rewards = history(200)
    theirs = mab.MAB([0, 1, 2], mab.LearningPolicy.LinUCB(alpha=0.7, l2_lambda=1))
    theirs.fit(arms, rewards, X)
    ours = taught(LinUCB(c=0.7), 3, X, arms, rewards)
    for x in X[:5] + 1:
        shown(ours, x)
        assert ours.scores[:, 0] == pytest.approx(list(theirs.predict_expectations([x]).values()))


def test_thompsons_scores_have_the_posteriors_mean_and_variance():
    agent, x = taught(LinearThompson(c=0.5, ridge=2), 3, *history(12), runs=20_000), np.arange(4.0)
    shown(agent, x, 20_000)
    for scores, mean, width in zip(agent.scores, *direct(*history(12), 2, x), strict=True):
        assert_near(Estimate.of(scores), mean)
        assert_near(Estimate.of((scores - mean) ** 2), (0.5 * width) ** 2)
    # The arms' posteriors are independent, so their draws must be.
    luck = agent.scores - agent.scores.mean(axis=1, keepdims=True)
    assert_near(Estimate.of(luck[0] * luck[1]), 0)


def test_epsilon_greedy_and_softmax_choose_from_the_ridge_estimates():
    x = np.arange(4.0)
    means, _ = direct(*history(12), 1, x)
    greedy = taught(LinearEpsilonGreedy(0.3), 3, *history(12), runs=20_000)
    assert_frequencies(shown(greedy, x, 20_000), 0.1 + 0.7 * (means == means.max()))
    soft = taught(LinearSoftmax(2), 3, *history(12), runs=20_000)
    assert_frequencies(shown(soft, x, 20_000), np.exp(means / 2) / np.exp(means / 2).sum())


def test_the_linear_gradient_step():
    X = np.array([[1.0, 1.0], [2.0, -1.0]])
    agent = taught(LinearGradient(0.5), 4, X, [0, 1], [1.0, 5.0])
    assert agent.weights[..., 0] == pytest.approx(
        0.5 * (5 - 3) * np.outer(np.eye(4)[1] - 0.25, X[1])
    )


def test_the_supervised_learner_is_ridge_regression_on_all_labels():
    run = trace(LinearBandit(k=3, features=2), Supervised(ridge=2), steps=30)
    fit = np.linalg.solve(
        2 * np.eye(2) + run.contexts.T @ run.contexts, run.contexts.T @ run.q_star
    )
    assert run.agent.weights[..., 0] == pytest.approx(fit.T)


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.label)
@pytest.mark.parametrize(
    "problem", [LinearBandit(k=3, features=4), ColourBandit()], ids=["x", "clue"]
)
def test_each_agent_beats_a_blind_one(problem, agent):
    assert_beats(*(simulate(problem, a, steps=400, runs=60) for a in (agent, UCB())))


@pytest.mark.parametrize(
    ("c", "overall", "late"), [(0, 0.72, 0.93), (0.25, 0.862, 0.94), (1, 0.793, 0.91)]
)
@pytest.mark.full
def test_the_digits(c, overall, late):
    X, y = load_digits(return_X_y=True)
    result = simulate(ClassificationBandit(X / 16, y), LinUCB(c), steps=len(y), runs=40)
    assert_near(result.mean_reward, overall, truth_sem=result.mean_reward.sem, rounding=0.0005)
    early = simulate(ClassificationBandit(X / 16, y), LinUCB(c), steps=len(y) - 300, runs=40)
    last = Estimate.of((len(y) * result.run_rewards - (len(y) - 300) * early.run_rewards) / 300)
    assert last.mean == pytest.approx(stretch(result.reward, -300).mean)
    assert_near(last, late, truth_sem=last.sem, rounding=0.005)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LinUCB(ridge=0), r"ridge must be a number in \(0,"),
        (lambda: LinearSoftmax(ridge=-1), "ridge must be"),
        (lambda: LinearThompson(c=-1), "c must be"),
        (lambda: simulate(GaussianBandit(), LinUCB()), "problem must have a context for LinUCB"),
        (lambda: simulate(LinearBandit(features=1000), LinUCB(), steps=1), "features² must be at"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "agent",
    [LinUCB(), LinearThompson(), LinearEpsilonGreedy(), LinearSoftmax(), Supervised()],
    ids=lambda agent: agent.label,
)
def test_days_of_work_are_refused_at_once(agent):
    for problem in LinearBandit(features=1000), ColourBandit(colours=1000):
        with pytest.raises(ValueError, match=r"runs × steps × .* must be at most"):
            simulate(problem, agent, steps=10**7, runs=10)


def test_the_work_of_a_study_a_trace_and_a_replay_is_counted_too():
    problem = LinearBandit(features=1000)
    with pytest.raises(ValueError, match=r"the 200,000,000 numbers .* must be at most"):
        parameter_study(problem, [LinUCB()] * 20, steps=1000, runs=10)
    with pytest.raises(ValueError, match=r"steps × the 10,000,000 numbers .* at most"):
        trace(problem, LinUCB(), steps=10**6)
    with pytest.raises(ValueError, match=r"steps × the 10,000 numbers .* at most"):
        simulate(problem, LinearGradient(), steps=10**7, runs=100)
    frame = pd.DataFrame({"arm": np.arange(3000), "won": 1})
    wide = pd.DataFrame(np.ones((3000, 350)))
    log = Log(frame.join(wide), arm="arm", reward="won", context=range(350))
    with pytest.raises(ValueError, match=r"rows × the .* numbers .* must be at most"):
        replay(log, LinUCB())


@pytest.mark.parametrize(
    ("agent", "name"), [(LinearSoftmax, "temperature"), (LinearGradient, "alpha")]
)
def test_a_temperature_or_a_step_size_of_0_is_refused(agent, name):
    with pytest.raises(ValueError, match=f"{name} must"):
        agent(**{name: 0})


def test_too_many_weights_are_refused():
    setting = Setting(k=10_000, runs=1000, rng=np.random.default_rng(0), features=6)
    with pytest.raises(ValueError, match="runs × k × features must be at most"):
        LinearGradient().start(setting)


def test_the_default_width_is_1():
    assert LinUCB().c == LinearThompson().c == 1
