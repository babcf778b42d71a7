"""Lesson 03's claims, and its plain loop against the fast agent."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from rlcore import batch
from rlcore.bandits import EpsilonGreedy, simulate, trace
from rlcore.batch import random_argmax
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
    PerContext,
    Supervised,
    replay,
)
from rlcore.estimates import Estimate
from tests.contextual.test_replay import LINES, logged
from tests.support import (
    assert_above,
    assert_beats,
    assert_near,
    assert_positive,
    assert_same_means,
    definitions,
    over_seeds,
    quoted,
    stretch,
)

says = quoted(3)


def test_the_plain_loop_learns_what_the_fast_agent_does():
    loop, rng = definitions(3)["linucb"], np.random.default_rng(0)
    slow = []
    for _ in range(600):
        arms = rng.permutation(3)  # The loop gives ties to its first arm.
        A, b = loop(
            lambda: np.array([1, rng.uniform(-1, 1)]),
            lambda x, arm, arms=arms: rng.normal(LINES.fixed[arms[arm]] @ x),
            *(3, 2, 30, 1.5, 2),
        )
        slow.append(np.linalg.solve(A, b[:, :, None])[arms.argsort()])
    fast = simulate(LINES, LinUCB(1.5, 2), steps=30, runs=10_000).agent.weights
    assert_same_means(slow, np.moveaxis(fast, -1, 0))


@over_seeds
def test_clues(seed):
    says("about twice as much", "even at reliability 0.2", "the best arm less often")

    def both(**problem):
        agents = PerContext(EpsilonGreedy()), EpsilonGreedy()
        return [simulate(ColourBandit(**problem), a, runs=400, seed=seed) for a in agents]

    looking, blind = both()
    assert round(looking.mean_reward.mean / blind.mean_reward.mean) == 2
    for reliability in (0, 0.2):
        assert_beats(*both(reliability=reliability)[::-1])
    many = both(colours=50)
    assert_beats(*many)
    assert_above(looking.optimal[-1], many[0].optimal[-1])


@over_seeds
def test_false_credit_fades(seed):
    says("More steps bring these weights close to 0", "weights of the relevant features too")

    def sizes(steps, ridge):
        problem, agent = LinearBandit(3, 6, irrelevant=3), LinearEpsilonGreedy(0.1, ridge)
        weights = abs(simulate(problem, agent, steps=steps, runs=100, seed=seed).agent.weights)
        return np.array([weights[:, :3].mean(axis=(0, 1)), weights[:, 3:].mean(axis=(0, 1))])

    early = sizes(100, 1)
    assert_positive(early[1] - 3 * sizes(2000, 1)[1])
    for shrinkage in early - sizes(100, 100):
        assert_positive(shrinkage)


def last_policies(result):
    """q* in 500 contexts, (k, contexts, runs), and the arms that a greedy agent ends by pulling."""
    x = np.random.default_rng(0).uniform(-1, 1, (500, 3))
    if result.problem.intercept:
        x[:, 0] = 1
    return x @ result.problem.weights, (x @ result.agent.weights).argmax(axis=0)


def given_up(result):
    """The runs in which an arm that is best in a tenth of the contexts looks best in none."""
    q, chosen = last_policies(result)
    best, pulled = (np.eye(5)[arms].mean(axis=0) for arms in (q.argmax(axis=0), chosen))
    return ((best > 0.1) & (pulled == 0)).any(axis=1)


def badly_stuck(result):
    """The runs that end by losing over 0.2 a step: twice what softmax loses, learning included."""
    q, chosen = last_policies(result)
    return (q.max(axis=0) - np.choose(chosen, q)).mean(axis=0) > 0.2


def assert_ratio(larger, smaller, ratio, rounding):
    """Of the final regrets."""
    top, bottom = larger.regret[-1], smaller.regret[-1]
    assert_near(
        top, ratio * bottom.mean, truth_sem=ratio * bottom.sem, rounding=rounding * bottom.mean
    )


@over_seeds
def test_exploring_pays_with_an_intercept(seed):
    def play(agent):
        return simulate(LinearBandit(k=5, features=3, intercept=True), agent, runs=200, seed=seed)

    says(
        "In many runs greedy stops pulling a good arm",
        "about half the regret",
        "gradient bandit at any α",
    )
    greedy, softmax = play(LinearEpsilonGreedy(0)), play(LinearSoftmax(0.2))
    assert_positive(given_up(greedy) - 0.3)
    assert_positive(badly_stuck(greedy) - 0.1)
    assert_beats(softmax, greedy)
    assert_ratio(greedy, softmax, 2, rounding=0.2)
    for alpha in (0.1, 0.3, 0.5, 1, 3):
        assert_beats(softmax, play(LinearGradient(alpha)))

    says("about 60 and Thompson's about 80", "about three times LinUCB's, and keeps growing")
    ucb, sampling = play(LinUCB()), play(LinearThompson())
    assert_near(ucb.regret[-1], 60, rounding=5)
    assert_near(sampling.regret[-1], 80, rounding=5)
    assert_beats(sampling, greedy)
    assert_ratio(greedy, ucb, 3, rounding=0.5)

    def second_half(result):  # Its error is at most that of the whole.
        return Estimate(result.regret[-1].mean - result.regret[499].mean, result.regret[-1].sem)

    for growing in greedy, play(LinearEpsilonGreedy(0.05)):
        for flat in ucb, sampling:
            assert_above(second_half(growing), second_half(flat))

    says("sampling's regret grows more", "even higher than greedy's", "agents learn more slowly")
    wide, noisy = play(LinUCB(4)), play(LinearThompson(4))
    assert_positive(wide.run_rewards - ucb.run_rewards - (noisy.run_rewards - sampling.run_rewards))
    assert_beats(greedy, noisy)
    assert_beats(ucb, play(LinUCB(ridge=100)))
    assert_beats(sampling, play(LinearThompson(ridge=100)))


@over_seeds
def test_with_no_intercept_the_contexts_explore(seed):
    says("greedy has the lowest regret", "seldom keeps a very poor policy")
    agents = LinearEpsilonGreedy(0), LinearEpsilonGreedy(0.05), LinearSoftmax(), LinearGradient()
    greedy, *explorers = (simulate(LinearBandit(5, 3), a, runs=600, seed=seed) for a in agents)
    for explorer in explorers:
        assert_beats(greedy, explorer)
    many = simulate(LinearBandit(5, 3), agents[0], runs=8000, seed=seed)  # A rare event needs more.
    assert_positive(0.05 - badly_stuck(many))


@over_seeds
def test_bands_are_narrow_where_an_arm_is_best(seed):
    says("where that arm is best")
    agent = simulate(LINES, LinUCB(2), steps=1000, runs=30, seed=seed).agent
    widths = np.array([agent.predict([[1, -0.7], [1, 0.7]], run)[1] for run in range(30)])
    assert_positive(widths[:, 0, 1] - 2 * widths[:, 0, 0])
    assert_positive(widths[:, 2, 0] - 2 * widths[:, 2, 1])


@over_seeds
def test_where_the_maps_are_speckled(seed):
    says("mixed near the borders", "only where scores are equal, as in the first few steps")
    weights = np.array([[0, 1.5, 0.5], [0, -1, 1.5], [0, -0.5, -1.5], [0.6, 0, 0]])
    plane, rng = LinearBandit(weights=weights, intercept=True), np.random.default_rng(seed)
    x = np.column_stack([np.ones(1000), rng.uniform(-1, 1, (1000, 2))])
    second, first = np.sort(weights @ x.T, axis=0)[-2:]

    def speckles(agent, steps):
        """For each of 20 runs, the points at which two draws of the map differ."""
        agent = simulate(plane, agent, steps=steps, runs=20, seed=seed).agent
        for run in range(20):
            maps = [
                random_argmax(agent.scores_for(*agent.predict(x, run), rng), rng) for _ in range(2)
            ]
            yield maps[0] != maps[1]

    early, late = (
        np.array([(first - second)[where].mean() for where in speckles(LinearThompson(), steps)])
        for steps in (30, 1000)
    )
    assert_positive(early - 2 * late)
    assert_positive([where.mean() for where in speckles(LinUCB(), 1)])
    assert not np.any(list(speckles(LinUCB(), 30)))


@over_seeds
def test_linucb_can_drop_an_arm(seed):
    says("in some runs even at $c = 1$, and in most at $c = 0$")

    def dropped(c):
        early, late = (
            simulate(LINES, LinUCB(c), steps=n, runs=400, seed=seed) for n in (200, 1000)
        )
        return (early.agent.weights == late.agent.weights).all(axis=1).any(axis=0)

    assert_positive(dropped(1) - 0.05)
    assert_positive(dropped(0) - 0.5)


@over_seeds
def test_the_digits(seed):
    says("about 91%", "right 86%", "about 100 more", "about 94%", "about 72%", "84%")
    says("LinUCB is a little worse", "only about a third of the time")
    X, y = load_digits(return_X_y=True)

    def play(agent, share, rounding=0.005):
        result = simulate(ClassificationBandit(X / 16, y), agent, steps=len(y), runs=10, seed=seed)
        assert_near(result.mean_reward, share, rounding=rounding)
        return result

    told, ucb = play(Supervised(), 0.91), play(LinUCB(0.25), 0.86)
    assert_near(Estimate.of(len(y) * (told.run_rewards - ucb.run_rewards)), 100, rounding=5)
    for result in (told, ucb):
        late = Estimate(stretch(result.reward, -300).mean, (0.94 * 0.06 / 3000) ** 0.5)
        assert_near(late, 0.94, rounding=0.005)
    pictures = ucb.agent.weights.reshape(10, 8, 8, -1)
    assert abs(pictures[:, :, 0]).mean() < abs(pictures).mean() / 10
    assert_positive(-pictures[0, 3:5, 3:5].mean(axis=(0, 1)))
    play(LinearEpsilonGreedy(0.05), 0.72)
    play(LinearEpsilonGreedy(0), 0.72)
    play(LinearThompson(0.1), 0.84)
    play(LinearThompson(1), 1 / 3, rounding=0.02)
    assert_beats(ucb, play(LinUCB(1), 0.8))


@over_seeds
def test_a_good_agents_log_flatters_a_useless_agent(seed):
    says("looks about as good as the agent that made the log")
    frame = logged(LINES, LinUCB(), 3000, seed)
    with pytest.raises(ValueError, match="the arm depends on"):
        replay(Log(frame, arm="arm", reward="won"), EpsilonGreedy(1))
    log = Log(frame[["arm", "won"]], arm="arm", reward="won")
    outcome = replay(log, EpsilonGreedy(1), seed=seed)
    assert_near(outcome, log.rewards.mean())
    assert_above(outcome, Estimate.of(trace(LINES, EpsilonGreedy(1), seed=seed).rewards))


def test_the_worked_numbers():
    says("w_a = (0.5, 1)", "2.5 + 1 × 0.91 = 3.41", "(2 + 4) / (1 + 2) = 2", "0.73 and 0.27")
    loop, x = definitions(3)["linucb"], np.array([1.0, 2.0])
    (A,), (b,) = loop(lambda: x, lambda x, arm: 3, 1, 2, 1, 1, 1)
    w = np.linalg.solve(A, b)
    assert w == pytest.approx([0.5, 1])
    assert w @ x + np.sqrt(x @ np.linalg.solve(A, x)) == pytest.approx(3.41, abs=0.005)
    assert batch.softmax(np.array([[1.0], [0.0]])).ravel() == pytest.approx([0.73, 0.27], abs=0.005)


@over_seeds
def test_a_reward_changes_only_the_band_of_its_arm(seed):
    says("Only the band of the pulled arm changes", "its line moves towards the reward")
    for step in (2, 3, 10, 30):
        old, new = (trace(LINES, LinUCB(2), steps=n, seed=seed) for n in (step - 1, step))
        x, arm, R = new.contexts[-1], new.actions[-1], new.rewards[-1]
        (Q, width), (new_Q, new_width) = old.agent.predict(x), new.agent.predict(x)
        assert np.flatnonzero(new_Q != Q).tolist() == [arm]
        assert np.flatnonzero(new_width < width).tolist() == [arm]
        assert abs(R - new_Q[arm]) < abs(R - Q[arm])


def test_one_replay_is_rough_but_replay_is_right_on_average():
    lesson = definitions(3)
    lesson["letters"] = LINES
    frames = (lesson["make_log"](EpsilonGreedy(1.0), seed) for seed in range(20))
    logs = (Log(frame, arm="letter", reward="weeks", context=["one", "age"]) for frame in frames)
    scores = [replay(log, LinUCB()).mean for log in logs]
    says(f"replay gives {scores[0]:.2f}", f"about {min(scores):.1f} to about {max(scores):.1f}")
    says("really earns about 0.77", "their mean is close to 0.77")
    assert_near(simulate(LINES, LinUCB(), steps=1000, runs=200).mean_reward, 0.77, rounding=0.005)
    assert_near(Estimate.of(scores), 0.77, rounding=0.005)
