"""Lesson 06's claims, and its plain loop against the fast version."""

import re

import numpy as np
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import Blackjack, Grid, RiskyGrid, TabularTask, from_gymnasium
from tests.support import (
    assert_frequencies,
    assert_near,
    assert_positive,
    definitions,
    lesson,
    over_seeds,
    quoted,
    recorded,
)

says = quoted(6)
GAME, GRID = Blackjack(), RiskyGrid()
BEST = exact.solve(GAME)


def loss(policies):
    """What each of these blackjack policies loses, against the optimal one."""
    return BEST.start_value - exact.start_values(GAME, policies)


def test_the_plain_loop_equals_batch_1_on_the_same_episodes(monkeypatch):
    game = Blackjack()
    played = recorded(game, monkeypatch)
    learned = mc.exploring_starts(game, game.stick_on(20), episodes=1500, batch=1)
    script = iter(played)

    def next_episode(policy, rng, first):
        return next(script)[1][0]

    monkeypatch.setattr(game, "episode", next_episode)
    Q, policy = definitions(6)["exploring_starts"](
        game, game.stick_on(20), 1500, np.random.default_rng(0)
    )
    assert pytest.approx(np.nan_to_num(learned.q)) == Q
    untied = abs(Q[:, 0] - Q[:, 1]) > 1e-12  # Rounding may split a tie in one and not the other.
    assert (policy == learned.greedy)[untied].all()


def test_two_improvements_reach_the_optimum():
    says(
        "from −0.354 to −0.078, and then to −0.047",
        "A third improvement changes",
        "sticks too often",
    )
    best = BEST.policy
    once = mc.improve(exact.evaluate(GAME, GAME.stick_on(20)).q)
    assert (once[:, 0] >= best[:, 0]).all()
    assert (once != best).any()
    assert (mc.improve(exact.evaluate(GAME, once).q) == best).all()
    assert (mc.improve(exact.evaluate(GAME, best).q) == best).all()
    values = exact.start_values(GAME, [GAME.stick_on(20), once, best])
    assert values == pytest.approx([-0.354, -0.078, -0.047], abs=0.0005)


def test_the_worked_examples():
    says("sticking is −0.24, and the value of hitting is −0.72", "`[0.1, 0.8, 0.1]`")
    q = exact.evaluate(GAME, GAME.stick_on(20)).q[GAME.state(18, 10, False)]
    assert q == pytest.approx([-0.24, -0.72], abs=0.005)
    assert mc.improve([[-10, 0, -1]], epsilon=0.3)[0] == pytest.approx([0.1, 0.8, 0.1])


@over_seeds
def test_the_chart_forms(seed):
    says("many correct cells become wrong again", "becomes stable", "almost every cell is optimal")
    past = mc.exploring_starts(GAME, GAME.stick_on(20), episodes=2_000_000, seed=seed).history
    correct = (past.greedy[:, 0] == BEST.policy).all(axis=2)
    spoiled = correct[:-1] & ~correct[1:]
    assert spoiled.any(axis=0).sum() > 30
    assert spoiled[-10:].sum() < spoiled[:-10].sum() / 5
    assert correct[-1].mean() > 0.95


def test_the_chart_shows_the_estimates_and_the_action_that_is_greedy_for_them():
    (source,) = (cell.source for cell in lesson(6).cells if "def chart_forms" in cell.source)
    names = definitions(6) | {"game": GAME, "lab": lambda **controls: lambda function: function}
    exec(source, names)
    before = [0, 0]
    for stage, hands in enumerate(names["history"].episodes):
        picture = names["chart_forms"](stage)
        table = picture.summary
        assert f"Hands played: {hands:,}." in picture.headline[0]
        assert table["Q at the stage before"].tolist() == before
        before = table["Q now"].tolist()
        if any(before):
            assert table["probability in the policy"].tolist() == mc.improve([before])[0].tolist()
    # Over 4000 returns of size at most 1 lie behind each last estimate.
    assert before == pytest.approx(table["true value q*"].tolist(), abs=4 / 4000**0.5)


@over_seeds
def test_the_cliff_shows_each_update_of_one_run(seed):
    says("each return $G$ includes the −10")
    returns = {}
    for episode in range(1, 13):
        picture = plots.cliff(GRID, episode=episode, epsilon=0.3, seed=seed)
        texts = [text.get_text().replace("−", "-") for text in picture.figure().axes[0].texts]
        causes, rules = ([text for text in texts if sign in text] for sign in ("G =", "Q ←"))
        assert len(causes) == len(picture.table())
        G = 0
        for cause, rule in zip(causes, rules, strict=True):
            pair, R, shown_return = re.fullmatch(r"(.*):  R = (.*),  G = (.*)", cause).groups()
            G += float(R)
            assert float(shown_return) == G
            earlier = returns.setdefault(pair, [])
            old = np.mean(earlier or 0)
            earlier.append(G)
            shown = [float(number) for number in re.findall(r"-?\d+\.?\d*", rule)]
            expected = [old, 1, len(earlier), G, old, np.mean(earlier)]
            assert shown == pytest.approx(expected, abs=0.00501)
        assert ("fell" in picture.headline[0]) == (G <= -10)


@over_seeds
def test_the_route_changes_less_often_later(seed):
    says("changes often in the first episodes. Later it changes less often")

    def changes(run, episodes):
        pictures = (plots.cliff(GRID, episode=k, seed=20 * seed + run) for k in episodes)
        return sum("changed" in picture.headline[0] for picture in pictures)

    assert_positive([changes(run, range(1, 9)) - changes(run, range(33, 41)) for run in range(12)])


@over_seeds
def test_exploring_starts(seed):
    says("A few cells are usually still wrong", "less than 0.001 per hand", "the boxes move")
    learner = mc.ExploringStarts(GAME.stick_on(20))
    runs = mc.learn(GAME, learner, episodes=500_000, runs=30, seed=seed)
    assert_positive(0.001 - loss(runs.greedy))
    wrong = runs.greedy.argmax(axis=2) != BEST.policy.argmax(axis=1)
    assert 1 < np.median(wrong.sum(axis=1)) < 10
    assert not wrong.all(axis=0).any()


@over_seeds
def test_greedy_control_gets_stuck(seed):
    says("still improving", "about 0.07 below the optimal value", "more hands do not help")
    past = mc.learn(GAME, mc.OnPolicy(0), episodes=250_000, runs=40, seed=seed).history
    early, short, long = loss(past.greedy[[*past.episodes.searchsorted([1000, 50_000]), -1]])
    assert_positive(early - short)
    assert_near(Estimate.of(long), 0.07, rounding=0.005)
    assert (short - long).mean() < 0.002


@over_seeds
def test_on_policy_blackjack(seed):
    says(
        "the value −0.078, and the optimal policy has −0.047",
        "the greedy policy is close to optimal",
        "worse with both",
        "stick on lower sums",
        "At α = 0.03",
    )

    def losses(**options):
        runs = mc.learn(GAME, mc.OnPolicy(**options), episodes=200_000, runs=10, seed=seed)
        return loss(runs.greedy)

    usual = losses(epsilon=0.1)
    assert round(exact.solve(GAME, epsilon=0.1).start_value, 3) == -0.078
    assert_positive((0.078 - 0.047) / 4 - usual)  # It is rid of most of what exploring costs.
    for worse in {"epsilon": 0.01}, {"epsilon": 0.5}, {"alpha": 0.03}:
        assert_positive(losses(**worse) - usual)
    cautious, best = (
        exact.solve(GAME, epsilon=0.5).policy.argmax(axis=1),
        exact.solve(GAME).policy.argmax(axis=1),
    )
    assert (cautious < best).sum() > 10 * (cautious > best).sum()


@pytest.mark.full
def test_more_hands_bring_the_greedy_policy_nearer():
    runs = mc.learn(GAME, mc.OnPolicy(0.1), episodes=500_000, runs=12)
    assert loss(runs.greedy).mean() < 0.1 * (0.078 - 0.047)


def routes(learner, episodes, seed):
    """The value of each run's greedy route: 0 along the edge, and −4 by the safe lane."""
    runs = mc.learn(GRID, learner, episodes=episodes, runs=40, seed=seed)
    return exact.start_values(GRID, runs.greedy).round()


@over_seeds
@pytest.mark.parametrize(("epsilon", "route"), [(0.1, 0), (0.5, -4)])
def test_the_route_changes_with_epsilon(epsilon, route, seed):
    says(
        "At ε = 0.1 nearly every run learns to walk on the edge", "it learns to take the safe lane"
    )
    assert exact.start_values(GRID, mc.improve(exact.solve(GRID, epsilon=epsilon).q)) == route
    taken = routes(mc.OnPolicy(epsilon), 20_000, seed) == route
    assert_frequencies(taken.astype(int), [0.05, 0.95])


@over_seeds
def test_decaying_epsilon_needs_a_constant_step_size(seed):
    says("four runs out of five", "almost never learns to walk on the edge")
    edge = routes(mc.OnPolicy(1, 0.05, alpha=0.05), 10_000, seed) == 0
    assert_frequencies(edge.astype(int), [0.2, 0.8])
    assert (routes(mc.OnPolicy(1, 0.05), 10_000, seed) < 0).all()


@over_seeds
def test_importance_sampling(seed):
    says(
        "unbiased, but it varies a lot", "always lies between −1 and +1", "the two estimates agree"
    )
    options = {
        "behaviour": GAME.uniform_policy(),
        "start": (s := GAME.state(13, 2, True)),
        "states": [s],
        "seed": seed,
    }
    ordinary, weighted = (
        np.nan_to_num(
            mc.repeat(
                GAME, GAME.stick_on(20), episodes=300, repetitions=2000, weighted=w, **options
            ).of(s)
        )
        for w in (False, True)
    )
    assert_near(Estimate.of(ordinary[0]), -0.277204)
    assert_positive(weighted[0] + 0.277204)
    assert abs(weighted).max() <= 1 + 1e-12 < abs(ordinary).max()
    assert_positive((ordinary[2] + 0.277204) ** 2 - (weighted[2] + 0.277204) ** 2)
    assert np.corrcoef(ordinary[-1], weighted[-1])[0, 1] > 0.9


@over_seeds
def test_ordinary_importance_sampling_varies_much_in_each_run(seed):
    says(
        "most runs lie clearly below 1",
        "a run jumps",
        "the estimate is exact",
        "once in 11 episodes",
    )
    moves = {"left": [(0.9, "s", 0), (0.1, None, 1)], "right": [(1.0, None, 0)]}
    loop, policies = TabularTask({"s": moves}, start="s"), ([[1, 0]], [[0.5, 0.5]])
    assert exact.evaluate(loop, policies[0]).start_value == pytest.approx(1)
    ordinary, weighted = (
        mc.learn(loop, kind(*policies), episodes=episodes, runs=100, seed=seed).history
        for kind, episodes in [(mc.OrdinaryImportance, 20_000), (mc.WeightedImportance, 500)]
    )
    assert_positive((ordinary.v[-1, :, 0] < 0.9) - 0.5)
    assert np.diff(ordinary.v[ordinary.episodes > 1000], axis=0).max() > 0.5
    assert weighted.v[-1] == pytest.approx(1)
    # Just the episodes that go left throughout are paid.
    assert exact.evaluate(loop, policies[1]).start_value == pytest.approx(1 / 11)
    assert weighted.v[~np.isnan(weighted.v)] == pytest.approx(1)


def cliff_values(learner, episodes, seed, runs):
    """Of each run's greedy policy, and of the one that it follows."""
    learned = mc.learn(GRID, learner, episodes=episodes, runs=runs, seed=seed)
    return exact.start_values(GRID, [learned.greedy, learned.policy])


@over_seeds
def test_off_policy_control_learns_the_edge_and_pays_for_it(seed):
    says(
        "most off-policy runs learn to walk on the edge",
        "its greedy policy is better",
        "the on-policy agent earns more",
    )
    off, on = (cliff_values(kind(0.5), 2000, seed, 40) for kind in (mc.OffPolicy, mc.OnPolicy))
    assert_positive((off[0].round() == 0) - 0.5)
    assert_positive(off[0] - on[0])
    assert_positive(on[1] - off[1])


@over_seeds
def test_the_way_past_the_hole(seed):
    says("along the top of the map", "above the hole it tries to move up")
    room = Grid(["...", ".#.", "S.G", ".H."], slip=0.3, pit_reward=-50)
    start, above, up = room.state((2, 0)), room.state((2, 1)), room.actions.index("up")
    sizes = {"episodes": 1000, "runs": 20, "max_steps": 10_000, "seed": seed}
    runs = mc.learn(room, mc.OnPolicy(0.3), discount=0.9, **sizes)
    assert_positive(runs.greedy[:, start, up] - 0.5)
    best = exact.solve(room, discount=0.9).policy
    assert best[start, room.actions.index("right")] == best[above, up] == 1


@over_seeds
def test_the_frozen_lake(seed):
    says("clearly below the optimal value", "points directly away from the hole")
    gymnasium = pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    lake = from_gymnasium(gymnasium.make("FrozenLake-v1"))
    key = exact.solve(lake, discount=0.99)
    left, down, right, up = range(4)
    beside_one_hole = {1: up, 3: up, 4: left, 8: up, 9: down, 10: left, 13: right}
    assert {state: key.policy[state].argmax() for state in beside_one_hole} == beside_one_hole
    runs = mc.learn(lake, mc.OnPolicy(0.2), episodes=5000, runs=40, discount=0.99, seed=seed)
    assert_positive(0.9 * key.start_value - exact.start_values(lake, runs.greedy, discount=0.99))
