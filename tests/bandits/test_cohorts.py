import numpy as np
import pytest
from scipy import stats

from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    InCohorts,
    simulate,
    trace,
)
from rlcore.contextual import ColourBandit, LinearBandit, LinUCB, PerContext, Supervised
from rlcore.estimates import Estimate
from tests.bandits.test_simulation import Always
from tests.support import assert_near

PROGRAMMES = {"control": 0.30, "coaching": 0.35, "apprenticeship": 0.42}


# From 40,000 runs of a separate program.
@pytest.mark.parametrize(
    ("agent", "pulls", "averages", "regret"),
    [
        (InCohorts(BetaThompson(), 1), [85, 187, 928], [0.263, 0.317, 0.416], 23.3),
        (InCohorts(BetaThompson(), 100), [97, 198, 905], [0.277, 0.328, 0.418], 25.5),
        (InCohorts(BetaThompson(), 400), [160, 251, 789], [0.295, 0.342, 0.418], 36.8),
        (EpsilonGreedy(1), [400, 400, 400], [0.300, 0.350, 0.420], 76.0),
    ],
)
def test_the_programme_table(agent, pulls, averages, regret):
    result = simulate(BernoulliBandit(values=PROGRAMMES), agent, steps=1200, runs=4000)
    arms = result.arms()
    assert list(arms.index) == list(PROGRAMMES)
    assert list(arms["value"]) == pytest.approx(list(PROGRAMMES.values()))
    for row, count, average in zip(arms.itertuples(), pulls, averages, strict=True):
        error = row.pulls_sem / 10**0.5
        assert_near(Estimate(row.pulls, row.pulls_sem), count, truth_sem=error, rounding=0.5)
        assert_near(Estimate(row.average, row.average_sem), average, truth_sem=5e-4, rounding=5e-4)
    assert_near(result.regret[-1], regret, truth_sem=0.075, rounding=0.05)


def test_an_arm_that_a_run_never_pulled_is_left_out_of_its_average():
    class Recording(Always):
        def start(self, k, rng):
            self.seen, self.answer = [], int(rng.integers(2))

    result = simulate(GaussianBandit(k=3), Recording(0), steps=4, runs=30)
    means = [np.mean(copy.seen, axis=0)[1] for copy in result.agent.copies if copy.answer == 1]
    arms = result.arms()
    assert list(arms.loc[1, ["average", "average_sem"]]) == pytest.approx(
        [np.mean(means), stats.sem(means)]
    )
    assert arms.loc[1, "pulls"] == pytest.approx(4 * len(means) / 30)
    assert arms.loc[2, "pulls"] == 0 and np.isnan(arms.loc[2, "average"])
    assert (arms.dtypes == np.float64).all()


def test_rewards_are_learned_only_when_a_cohort_is_complete():
    run = trace(BernoulliBandit(k=3), InCohorts(BetaThompson(), 4), steps=10)
    assert (run.memory["S"] + run.memory["F"]).sum(axis=1).tolist() == [0] * 4 + [4] * 4 + [8] * 2
    assert run.memory["S"][-1].sum() == run.rewards[:8].sum()


@pytest.mark.parametrize(
    ("problem", "agent"),
    [
        (GaussianBandit(), UCB()),
        (GaussianBandit(), GradientBandit()),
        (GaussianBandit(), Always(1)),
        (LinearBandit(), LinUCB()),
        (ColourBandit(), PerContext(EpsilonGreedy())),
    ],
)
def test_cohorts_of_one_change_nothing(problem, agent):
    plain, late = (simulate(problem, a, steps=30, runs=5) for a in (agent, InCohorts(agent, 1)))
    assert plain.run_rewards.tolist() == late.run_rewards.tolist()


def test_each_reward_is_learned_with_its_own_context():
    run = trace(LinearBandit(k=2, features=3), InCohorts(LinUCB(), 10), steps=20)
    X, R = run.contexts[run.actions == 0], run.rewards[run.actions == 0]
    fit = np.linalg.solve(np.eye(3) + X.T @ X, X.T @ R)
    assert run.agent.memory()["weights"][0, :, 0] == pytest.approx(fit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: InCohorts(UCB(), 0), "size must be a whole number from 1"),
        (lambda: InCohorts(UCB, 5), r"write UCB\(\)"),
        (lambda: InCohorts(Supervised(), 5), "must learn from rewards alone"),
        (lambda: simulate(GaussianBandit(), InCohorts(UCB(), 10**6)), "size × runs"),
        (lambda: BernoulliBandit(values={"a": 2}), r"numbers in \[0, 1\]"),
        (lambda: GaussianBandit(values={1: 0, "1": 0}), "its own name"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
