import pytest

from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, parameter_study, simulate

AGENTS = [UCB(2), EpsilonGreedy(0.3), UCB(0.5)]
SIZES = {"steps": 50, "runs": 40, "seed": 5}


def test_each_row_is_the_agents_own_simulation():
    table = parameter_study(GaussianBandit(), iter(AGENTS), **SIZES)
    results = [simulate(GaussianBandit(), agent, **SIZES) for agent in AGENTS]
    assert list(table["agent"]) == ["UCB, c = 2", "ε = 0.3", "UCB, c = 0.5"]
    assert list(table["c"].dropna()) == [2, 0.5]
    assert list(table["reward"]) == pytest.approx([r.reward.mean.mean() for r in results])
    assert list(table["sem"]) == [r.mean_reward.sem for r in results]
    assert list(table["regret"]) == [r.regret.mean[-1] for r in results]


def test_a_fresh_seed_is_shared_by_all_agents():
    table = parameter_study(GaussianBandit(), [UCB(), UCB()], steps=5, runs=5, seed=None)
    assert table["reward"][0] == table["reward"][1]


@pytest.mark.parametrize(
    ("agents", "message"),
    [([], "at least one agent"), (UCB(), "a list of agents"), ([UCB(), UCB], r"agents\[1\]")],
)
def test_bad_agents(agents, message):
    with pytest.raises((TypeError, ValueError), match=message):
        parameter_study(GaussianBandit(), agents)
