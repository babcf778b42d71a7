import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from scipy import stats

from rlcore import _progress
from rlcore.bandits import (
    UCB,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    compare,
    parameter_study,
    simulate,
)
from rlcore.contextual import ColourBandit, PerContext
from tests.bandits.test_simulation import Always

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


def test_behind_is_the_paired_gap_to_the_leader():
    table = parameter_study(GaussianBandit(), AGENTS, **SIZES)
    results = [simulate(GaussianBandit(), agent, **SIZES) for agent in AGENTS]
    gaps = [compare(results[table["reward"].idxmax()], result) for result in results]
    assert list(table["behind"]) == [gap.mean for gap in gaps]
    assert list(table["behind_sem"]) == [gap.sem for gap in gaps]
    assert table[table["family"] == "UCB"].attrs == {"steps": 50, "runs": 40, "last": None}


@pytest.mark.parametrize("last", [1, 8, 21, 50])
def test_last_scores_only_the_last_steps(last):
    sizes = {"steps": 50, "runs": 2000}
    table = parameter_study(GaussianBandit(), [UCB()], **sizes, last=last)
    whole = simulate(GaussianBandit(), UCB(), **sizes)
    earned = 50 * whole.run_rewards
    if before := 50 - last:
        earned -= before * simulate(GaussianBandit(), UCB(), steps=before).run_rewards
    assert table["reward"][0] == pytest.approx(whole.reward.mean[-last:].mean())
    assert table["sem"][0] == pytest.approx(stats.sem(earned / last))
    assert table["regret"][0] == whole.regret.mean[-1]
    assert table.attrs == {**sizes, "last": last}


@pytest.mark.parametrize("last", [0, -5, 51, 0.5, "all"])
def test_a_bad_last(last):
    with pytest.raises((TypeError, ValueError), match="last must be a whole number from 1 to 50"):
        parameter_study(GaussianBandit(), AGENTS, **SIZES, last=last)


def test_anyones_parameters_are_columns_and_clobber_nothing():
    class Mine(Always):
        def __init__(self, arm, reward=100, mood="calm"):
            super().__init__(arm)

    table = parameter_study(ColourBandit(), [Mine(1), Mine(2), PerContext(UCB(3))], **SIZES)
    assert table["agent"][1] == "Mine, arm = 2, reward = 100, mood = calm"
    assert list(table.loc[1, ["arm", "reward (parameter)", "mood"]]) == [2, 100, "calm"]
    assert table["reward"][1] == simulate(ColourBandit(), Mine(2), **SIZES).mean_reward.mean
    assert (table["agent"][2], table["c"][2]) == ("UCB, c = 3, per context", 3)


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


@pytest.fixture(
    scope="module",
    params=[
        "threads",
        *(pytest.param(kind, marks=pytest.mark.full) for kind in ("processes", "dask")),
    ],
)
def executor(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
        local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with (
            distributed.LocalCluster(n_workers=2, **local) as cluster,
            cluster.get_client() as client,
        ):
            yield client.get_executor()


def test_workers_give_the_same_table_and_show_progress(executor, monkeypatch, capsys):
    monkeypatch.delenv("RLCORE_NO_PROGRESS")
    monkeypatch.setattr(_progress, "PATIENCE", 0)
    agents = [*AGENTS, UCB(2)]
    table = parameter_study(GaussianBandit(), agents, **SIZES, last=9, executor=executor)
    assert "/50" not in (bars := capsys.readouterr().err)
    assert "/4" in bars
    assert table.equals(parameter_study(GaussianBandit(), agents, **SIZES, last=9))


def test_a_workers_error_reaches_the_caller(executor):
    with pytest.raises(ValueError, match="for BetaThompson"):
        parameter_study(GaussianBandit(), [UCB(), BetaThompson()], **SIZES, executor=executor)


def test_a_notebooks_own_agent(executor, monkeypatch):
    mine = type("Mine", (UCB,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Mine", mine, raising=False)
    table = parameter_study(GaussianBandit(), [mine(), UCB()], **SIZES, executor=executor)
    assert table["reward"][0] == table["reward"][1]


def test_a_study_shows_the_values_that_each_agent_starts_with():
    agents = [Always(0) for _ in range(3)]
    for arm, agent in enumerate(agents):
        agent.answer = arm
    table = parameter_study(GaussianBandit(), agents, **SIZES)
    assert list(table["answer"]) == [0, 1, 2]
    assert table["agent"][2] == "Always, answer = 2"
