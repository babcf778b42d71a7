import copy
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from tqdm import tqdm

from rlcore import _progress
from rlcore.bandits import (
    UCB,
    Agent,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    SimpleAgent,
    simulate,
    trace,
)


class Always(SimpleAgent):
    def __init__(self, answer):
        self.answer = answer

    def start(self, k, rng):
        self.seen = []

    def choose(self):
        return self.answer

    def update(self, action, reward):
        self.seen.append((action, reward))


class AllAlways(Agent):
    def __init__(self, answer):
        self.answer = answer

    def start(self, setting):
        pass

    def choose(self):
        return self.answer

    def update(self, actions, rewards):
        pass


def test_statistics_equal_those_of_the_runs_themselves():
    result = simulate(GaussianBandit(k=3), Always(1), steps=4, runs=30)
    rewards = np.array([[reward for _, reward in agent.seen] for agent in result.agent.copies])
    q_star = result.problem.q_star
    regret = np.outer(q_star.max(axis=0) - q_star[1], [1, 2, 3, 4])
    optimal = np.tile((q_star.argmax(axis=0) == 1)[:, None], 4).astype(float)
    for curve, runs in (result.reward, rewards), (result.regret, regret), (result.optimal, optimal):
        assert curve.mean == pytest.approx(runs.mean(axis=0))
        assert curve.sem == pytest.approx(stats.sem(runs))
    assert result.mean_reward.sem == pytest.approx(stats.sem(rewards.mean(axis=1)))
    assert result.best == pytest.approx(q_star.max(axis=0).mean())


def test_a_simple_agent_gets_plain_numbers():
    result = simulate(GaussianBandit(), Always(np.int32(2)), steps=1, runs=2)
    assert [type(x) for x in result.agent.copies[0].seen[0]] == [int, float]


def test_any_of_several_best_arms_is_optimal():
    result = simulate(GaussianBandit(values=[1, 1, 0]), Always(1), steps=3, runs=2)
    assert (result.optimal.mean == 1).all()


@pytest.mark.parametrize("drift", [0, 0.1])
def test_regret_never_falls(drift):
    result = simulate(GaussianBandit(noise=5, drift=drift), EpsilonGreedy(), runs=1)
    assert (np.diff(result.regret.mean, prepend=0) >= 0).all()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_statistics_hold_in_a_long_simulation_and_at_a_large_offset(offset):
    problem = GaussianBandit(k=3, mean=offset)
    result = simulate(problem, Always(1), steps=80, runs=1000)
    rewards = np.array([[reward for _, reward in agent.seen] for agent in result.agent.copies])
    gaps = result.problem.best - result.problem.q_star[1]
    assert result.reward.sem == pytest.approx(stats.sem(rewards - offset))
    assert result.run_rewards == pytest.approx(rewards.mean(axis=1), abs=1e-6)
    assert result.regret.mean == pytest.approx(gaps.mean() * np.arange(1, 81))
    shorter = simulate(problem, Always(1), steps=40, runs=1000)
    assert list(shorter.reward) == list(result.reward[:40])
    assert list(shorter.regret) == list(result.regret[:40])


@pytest.mark.parametrize(
    ("rewards", "message"), [(1.0, "an array of 2 rewards"), (np.array([0, np.inf]), "finite")]
)
def test_a_problems_wrong_rewards_are_named(rewards, message):
    class Broken(GaussianBandit):
        def pull(self, actions, expected):
            return rewards

    with pytest.raises(ValueError, match=rf"Broken.pull\(\) must return {message}"):
        simulate(Broken(), Always(0), runs=2)


def test_a_cancel_gets_through_within_a_step_of_plain_agents():
    choices, when = [], []

    class Counted(Always):
        def choose(self):
            choices.append(0)
            return 0

    token = _progress.WATCHER.set(lambda share: when.append(len(choices)))
    try:
        simulate(GaussianBandit(), Counted(0), steps=2, runs=500)
    finally:
        _progress.WATCHER.reset(token)
    assert np.diff([0, *when, 1000]).max() <= 16


@pytest.mark.parametrize("runs", [151, 2001, 12_001])
def test_fewer_steps_give_the_very_same_digits(runs):
    longer, shorter = (simulate(GaussianBandit(), UCB(), steps=n, runs=runs) for n in (20, 17))
    assert list(shorter.reward) == list(longer.reward[:17])
    assert list(shorter.regret) == list(longer.regret[:17])


def test_numpys_settings_are_left_as_they_were():
    before = np.getbufsize(), np.geterr()
    simulate(GaussianBandit(), UCB(), steps=2, runs=2)
    assert (np.getbufsize(), np.geterr()) == before


def test_seeds_problems_and_prefixes():
    problem, sizes = GaussianBandit(drift=0.1), {"steps": 40, "runs": 50}
    first = simulate(problem, UCB(), **sizes)
    assert (simulate(problem, UCB(), steps=15, runs=50).reward.mean == first.reward.mean[:15]).all()
    assert (
        simulate(problem, GradientBandit(), **sizes).problem.q_star == first.problem.q_star
    ).all()
    for seed in (1, None):
        assert (simulate(problem, UCB(), **sizes, seed=seed).reward.mean != first.reward.mean).all()


@pytest.mark.parametrize("agent", [UCB(), Always(0)])
def test_a_call_changes_nothing_that_it_is_given(agent):
    problem = GaussianBandit(values=[0, 1], drift=1)
    before = copy.deepcopy([vars(problem), vars(agent)])
    simulate(problem, agent, steps=5, runs=3)
    assert [vars(problem), vars(agent)] == before


def test_one_run_of_one_step_has_an_unknown_error():
    result = simulate(GaussianBandit(), UCB(), steps=1, runs=1)
    assert np.isfinite(result.reward.mean).all()
    assert "error unknown" in repr(result)


def test_memory_does_not_grow_with_runs_times_steps():
    tracemalloc.start()
    simulate(GaussianBandit(), UCB(), steps=2000, runs=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000  # less than a byte for each step of each run


def test_a_trace_is_the_single_run_of_simulate():
    run = trace(GaussianBandit(), UCB(), steps=60, seed=3)
    assert (
        run.rewards == simulate(GaussianBandit(), UCB(), steps=60, runs=1, seed=3).reward.mean
    ).all()
    scores = run.memory["Q"] + run.memory["bonus"]
    assert (scores[np.arange(60), run.actions] == scores.max(axis=1)).all()
    assert (run.memory["N"].sum(axis=1) == np.arange(60)).all()


def test_a_long_call_shows_a_bar_and_an_interrupt_closes_it(monkeypatch, capsys):
    class Interrupted(Always):
        def update(self, action, reward):
            super().update(action, reward)
            if len(self.seen) == 3:
                raise KeyboardInterrupt

    monkeypatch.delenv("RLCORE_NO_PROGRESS")
    monkeypatch.setattr(_progress, "PATIENCE", 0)
    with pytest.raises(KeyboardInterrupt):
        simulate(GaussianBandit(), Interrupted(0), steps=77, runs=1)
    assert "/77" in capsys.readouterr().err
    assert not tqdm._instances


@pytest.mark.parametrize("answer", [None, 1.0, 10, -1, "2", [1], True, np.array([1])], ids=repr)
def test_a_wrong_choice_says_what_was_expected(answer):
    with pytest.raises((TypeError, ValueError), match=r"Always.choose\(\) .* an int from 0 to 9"):
        simulate(GaussianBandit(), Always(answer), runs=2)


@pytest.mark.parametrize(
    "answer", [1, np.zeros(2), np.array([0, -1]), np.array([0, 10]), np.array([0])]
)
def test_a_wrong_batch_of_choices_says_what_was_expected(answer):
    with pytest.raises((TypeError, ValueError), match="an array of 2 ints from 0 to 9"):
        simulate(GaussianBandit(), AllAlways(answer), runs=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"runs": 0}, "runs must be a whole number from 1 to 1,000,000, not 0"),
        ({"runs": 10**10}, "runs must be"),
        ({"steps": "many"}, "steps must be"),
        ({"steps": np.nan}, "steps must be"),
        ({"seed": -1}, "seed must be"),
        ({"steps": 10**7, "runs": 10**6}, "runs × steps × the 10 numbers .* must be at most"),
        ({"problem": GaussianBandit(k=10**5), "runs": 10**5}, "runs × k must be at most"),
        ({"agent": Always(0), "steps": 10**6, "runs": 10**5}, "the 210 numbers .* at most"),
        ({"agent": UCB}, r"agent must be .* write UCB\(\)"),
        ({"problem": GaussianBandit}, r"problem must be .* write GaussianBandit\(\)"),
        ({"problem": UCB()}, "problem must be a bandit problem"),
    ],
)
def test_bad_calls(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        simulate(**{"problem": GaussianBandit(), "agent": UCB(), **arguments})


@pytest.mark.parametrize("steps", [1, 32, 70])
def test_each_runs_regret_is_the_sum_of_its_own_gaps(steps):
    result = simulate(GaussianBandit(k=3), Always(1), steps=steps, runs=1000)
    q_star = result.problem.q_star
    assert result.run_regrets == pytest.approx(steps * (q_star.max(axis=0) - q_star[1]), rel=1e-5)
    assert result.run_regrets.mean() == pytest.approx(result.regret[-1].mean)


class Counting(Always):
    """Its table starts as whole numbers, and its list has k entries at one step only."""

    def start(self, k, rng):
        self.Q, self.history = [5] * k, []

    def update(self, action, reward):
        self.Q[action] = reward
        self.history.append(reward)


def test_a_trace_keeps_the_fractions_of_a_table_that_starts_as_whole_numbers():
    run = trace(GaussianBandit(k=3), Counting(0), steps=9)
    assert list(run.memory) == ["Q"]
    assert run.memory["Q"][:, 0].tolist() == [5, *run.rewards[:-1]]
