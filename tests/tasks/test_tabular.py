import numpy as np
import pandas as pd
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.tasks import RandomWalk, RiskyGrid, TabularTask, Treatment, sampling
from tests.support import assert_frequencies


@pytest.fixture(params=[0, 10**9], ids=["together", "one by one"])
def either_sampler(request, monkeypatch):
    monkeypatch.setattr(sampling, "FEW", request.param)


def test_starts_actions_and_outcomes_follow_their_odds(either_sampler):
    odds = [0.05, 0.0, 0.6, 0.25, 0.1]
    outcomes = [(p, None, reward) for reward, p in enumerate(odds)]
    options = dict.fromkeys("wxyz", outcomes)
    task = TabularTask({"a": options, "b": options}, start={"a": 1, "b": 3})
    batch = mc.sample(task, [[0, 0.3, 0.7, 0]] * 2, episodes=30_000)
    assert_frequencies(batch.states, [0.25, 0.75])
    assert_frequencies(batch.actions, [0, 0.3, 0.7, 0])
    assert_frequencies(batch.rewards.astype(int), odds)


def test_the_walks_own_sampler_follows_its_table(either_sampler):
    walk = RandomWalk(states=5, stride=3)
    batch = mc.sample(walk, walk.leaning(0.7), episodes=20_000)
    after = np.append(batch.states, 0)[batch.ends - batch.lengths + 1]
    first_jump = np.where(batch.lengths == 1, 5, after)
    assert_frequencies(first_jump, [0.1, 0.1, 0, 0.7 / 3, 0.7 / 3, 1 / 3])
    value = exact.evaluate(walk, walk.leaning(0.7)).start_value
    assert_frequencies(
        (batch.rewards[batch.ends - 1] > 0).astype(int), [(1 - value) / 2, (1 + value) / 2]
    )


@pytest.mark.parametrize("discount", [0, 0.9, 1])
@pytest.mark.parametrize("task", [Treatment(), RandomWalk(30, 2)], ids=str)
def test_episodes_hang_together_and_returns_obey_their_recursion(task, discount):
    batch = mc.sample(task, task.uniform_policy(), episodes=200)
    rules, expected = task.model, []
    possible = set(zip(rules.pair, rules.next, rules.reward, strict=True))
    for episode in batch:
        G, after, backwards = 0, -1, []
        for S, A, R in reversed(episode):
            assert (S * 2 + A, after, R) in possible
            G, after = R + discount * G, S
            backwards.append(G)
        expected += backwards[::-1]
    assert list(batch.table(discount)["return"]) == pytest.approx(expected)


def test_states_may_offer_different_actions():
    task = TabularTask({1: {"a": [(1, 2, 1)]}, 2: {"b": [(1, None, -5)], "c": [(1, None, -3)]}}, 1)
    assert task.uniform_policy().tolist() == [[1, 0, 0], [0, 0.5, 0.5]]
    assert exact.solve(task).start_value == -2
    assert mc.exploring_starts(task, episodes=50).greedy.tolist() == [[1, 0, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="action that the state lacks"):
        mc.predict(task, np.full((2, 3), 1 / 3), episodes=1)


def test_the_risky_grid():
    grid = RiskyGrid()
    towards, straight, away = np.eye(3)
    values = [
        exact.evaluate(grid, np.tile(a, (10, 1))).start_value for a in (towards, straight, away)
    ]
    assert values == [-10, 0, -5]


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.5, None, 1)], r"table\['s'\]\['go'\] must sum to 1, not 0.5"),
        ([(1, "t", 0)], r"table\['s'\]\['go'\] must lead .* unknown state 't'"),
        ([(1.5, None, 0), (-0.5, None, 0)], "a probability in"),
        ([(1, None, np.nan)], "a reward in"),
        ((1, None, 0), "must be a list of"),
    ],
)
def test_bad_tables(outcomes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TabularTask({"s": {"go": outcomes}}, start="s")


@pytest.mark.parametrize("start", ["t", None, {}, {"s": -1}], ids=str)
def test_bad_starts(start):
    with pytest.raises(ValueError, match="start"):
        TabularTask({"s": {"go": [(1, None, 0)]}}, start=start)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (np.ones(6), r"shape \(states, actions\) = \(6, 2\), not \(6,\)"),
        ([[1, 0]] + [[0.5, 0.4]] * 5, "sum to 1, but row 1, for the state 'severe 1'"),
        ([[2, -1]] * 6, "no negative"),
        ([[np.nan, 1]] * 6, "not nan"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(ValueError, match=message):
        mc.predict(Treatment(), policy, episodes=1)


def test_each_run_follows_its_own_policy_and_cut_episodes_are_kept(either_sampler):
    task = TabularTask({"s": {"stay": [(1, "s", 1)], "go": [(1, None, 2)]}}, start="s")
    policies, rng = np.array([[[1.0, 0]], [[0.5, 0.5]], [[0, 1.0]]]), np.random.default_rng(0)
    played = task.play_runs(policies, np.array([20, 0, 30]), rng, 3, None, True)
    assert list(played) == [[(0, 0, 1)] * 3] * 20 + [[(0, 1, 2)]] * 30
    assert played.cut.tolist() == [True] * 20 + [False] * 30
    mixed = task.play_runs(policies, np.array([0, 1000, 0]), rng, 2, None, True)
    assert_frequencies(mixed.cut.astype(int), [0.75, 0.25])
    assert [episode[-1] != (0, 1, 2) for episode in mixed] == mixed.cut.tolist()


def test_episodes_are_indexed_like_a_list():
    task = Treatment()
    episodes = mc.sample(task, task.uniform_policy(), episodes=9)
    plain = [episodes[i] for i in range(9)]
    assert list(episodes) == plain == list(reversed(episodes))[::-1]
    assert episodes[-2] == episodes[np.int64(7)] == plain[7]
    for part in np.s_[:2, -3:, ::-2, 5:5, 4:99]:
        assert list(episodes[part]) == plain[part]
        assert len(episodes[part].table()) == sum(map(len, plain[part]))
    with pytest.raises(IndexError, match="no episode -10 among 9"):
        episodes[-10]
    with pytest.raises(TypeError, match="a whole number, a slice"):
        episodes["state"]


def test_episodes_start_where_they_are_told(either_sampler):
    task, gentle = Treatment(), [[1, 0]] * 6
    explored = mc.sample(task, gentle, episodes=6000, exploring_starts=True)
    assert_frequencies((2 * explored.states + explored.actions)[explored.t == 0], [1 / 12] * 12)
    chosen = mc.sample(task, gentle, episodes=50, start=1, action=1)
    assert {episode[0][:2] for episode in chosen} == {(1, 1)}
    assert not chosen.actions[chosen.t > 0].any()
    assert task.episode(gentle, 0, first=(3, 1))[0][:2] == (3, 1)
    assert task.episode(gentle, 0, first=(3, None))[0][:2] == (3, 0)
    for options, message in [
        ({"action": 1}, "needs a start"),
        ({"start": 0, "action": "strong"}, "action must be the number .* 1: 'strong'"),
        ({"start": 0, "exploring_starts": True}, "start must be None"),
    ]:
        with pytest.raises(ValueError, match=message):
            mc.sample(task, gentle, episodes=1, **options)


def test_a_dataframe_is_read_by_its_labels():
    task = Treatment()
    strong = pd.DataFrame({"strong": [1] * 6, "gentle": [0] * 6})
    assert exact.evaluate(task, strong).start_value == pytest.approx(5.90, abs=0.005)
    assert mc.sample(task, strong, episodes=20).actions.all()
    assert (mc.learn(task, mc.FirstVisit(strong), episodes=1).policy == [0, 1]).all()

    array = np.column_stack([np.arange(6) / 5, 1 - np.arange(6) / 5])
    named = pd.DataFrame(array, task.states, task.actions)
    for frame in [
        named.iloc[::-1, ::-1],
        named.rename(index=str.upper, columns=" {} ".format).sort_index(),
        pd.DataFrame(array),
        pd.DataFrame(array).sort_values(1),
    ]:
        assert exact.evaluate(task, frame).policy == pytest.approx(array)
    for frame, message in [
        (named.rename(columns={"strong": "harsh"}), r"columns of policy .* not with \['harsh'\]"),
        (named.rename(index={"mild 2": "mild 1"}), "rows of policy must .* once each"),
    ]:
        with pytest.raises(ValueError, match=message):
            exact.evaluate(task, frame)


@pytest.mark.parametrize("task", [RandomWalk(9, 4), RiskyGrid(), Treatment()], ids=str)
def test_the_chances_of_each_choice_sum_to_1(task):
    totals = np.bincount(task.model.pair, task.model.probability)
    assert totals == pytest.approx(np.append(task.allowed, 1))


def test_a_reward_on_the_way_counts_when_the_last_one_is_0():
    task = TabularTask({"a": {"go": [(1, "b", 3)]}, "b": {"go": [(1, None, 0)]}}, start="a")
    assert mc.sample(task, [[1], [1]], episodes=2).table()["return"].tolist() == [3, 0, 3, 0]


def test_a_first_step_that_is_no_pair_is_named():
    walk = RandomWalk(5, 1)
    with pytest.raises(TypeError, match="first must be a pair"):
        walk.episode(walk.uniform_policy(), 0, first=3)
