import numpy as np
import pandas as pd
import pytest

from rlcore.bandits import UCB, Agent, BernoulliBandit, BetaThompson, EpsilonGreedy, simulate, trace
from rlcore.contextual import LinearBandit, LinUCB, Log, PerContext, replay
from rlcore.estimates import Estimate
from tests.support import assert_near, assert_standard

LINES = LinearBandit(weights=[[0.0, -1.5], [0.5, 0.0], [0.0, 1.5]], intercept=True)
SPLITS = [(0.5, 0.5), (0.9, 0.1), (0.3, 0.7), (0.6, 0.3, 0.1), (0.2,) * 5]


class Fixed(Agent):
    """Plays one arm, or with `arm=None` the arm whose number is the first feature."""

    def __init__(self, arm=None):
        self.arm = arm

    def start(self, setting):
        self.seen = []

    def observe(self, context):
        self.feature = int(context[0, 0])

    def choose(self):
        return np.array([self.feature if self.arm is None else self.arm])

    def update(self, actions, rewards):
        self.seen.append((actions[0], rewards[0]))


def log_of(frame, context=None):
    return Log(frame, arm="arm", reward="won", context=context)


def fair_frame(rng, rows, split):
    """Half of the users are keen. Arm 1 wins 0.7 of the keen, arm 0 wins 0.4 of the others, and
    any other choice wins 0.1. So the policy "arm = keen" earns 0.55."""
    keen, arm = rng.integers(2, size=rows), rng.choice(len(split), rows, p=split)
    won = rng.random(rows) < np.where(arm == keen, 0.4 + 0.3 * keen, 0.1)
    unrelated = {
        "user": [f"u{i}" for i in range(rows)],
        "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(rows) // 50, "D"),
        "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(40, 10, rows)),
        "town": [f"town {i}" for i in rng.geometric(0.3, rows)],
    }
    return pd.DataFrame({"keen": keen, "arm": arm, "won": won, **unrelated})


def confounded_frame(rows=2000):
    """Keen users mostly get B. The arm has no effect, so every policy earns 0.30."""
    rng = np.random.default_rng(0)
    keen = rng.integers(2, size=rows)
    arm = np.where(rng.random(rows) < 0.2 + 0.6 * keen, "B", "A")
    return pd.DataFrame({"keen": keen, "arm": arm, "won": rng.random(rows) < 0.05 + 0.5 * keen})


def logged(problem, logger, steps, seed=0):
    run = trace(problem, logger, steps=steps, seed=seed)
    return pd.DataFrame(run.contexts).assign(arm=run.actions, won=run.rewards)


def test_only_the_rows_that_match_are_used():
    frame = pd.DataFrame({"arm": list("ABAB"), "won": [1, 4, 0, 6]})
    outcome = replay(log_of(frame), Fixed(1))
    assert (outcome.mean, outcome.sem, outcome.matched) == (5, 1, 2)
    assert sorted(outcome.agent.seen) == [(1, 4), (1, 6)]


def test_fair_logs_are_accepted_and_score_a_fixed_policy_without_bias():
    rng, outcomes, refused = np.random.default_rng(0), [], 0
    for trial in range(200):
        frame = fair_frame(rng, (100, 300, 1000, 3000)[trial % 4], SPLITS[trial % 5])
        try:
            outcomes.append(replay(log_of(frame, "keen"), Fixed(), seed=trial))
        except ValueError:
            refused += 1
    assert refused <= 1
    assert_near(Estimate.of([outcome.mean for outcome in outcomes]), 0.55)
    assert_standard([(o.mean - 0.55) / o.sem for o in outcomes if o.matched >= 30])


@pytest.mark.parametrize("split", [(0.9, 0.1), (0.1, 0.9)])
def test_an_unequal_split_is_fair_to_an_agent_that_learns(split):
    rng, values, means = np.random.default_rng(0), np.array([0.2, 0.7]), []
    for seed in range(60):
        arm = rng.choice(2, 800, p=split)
        frame = pd.DataFrame({"arm": arm, "won": rng.random(800) < values[arm]})
        means.append(replay(log_of(frame), BetaThompson(), seed=seed).rewards[:40].mean())
    online = simulate(BernoulliBandit(values=values), BetaThompson(), steps=40).mean_reward
    assert_near(Estimate.of(means), online.mean, truth_sem=online.sem)


@pytest.mark.parametrize("agent", [LinUCB(), UCB()], ids=str)
@pytest.mark.parametrize("count", [10, pytest.param(80, marks=pytest.mark.full)])
def test_replay_on_a_uniform_log_agrees_with_online_play(agent, count):
    frames = [logged(LINES, EpsilonGreedy(1), 500, seed) for seed in range(count)]
    outcomes = [replay(log_of(f, [0, 1]), agent, seed=seed) for seed, f in enumerate(frames)]
    online = simulate(LINES, agent, steps=100).mean_reward
    replayed = Estimate.of([outcome.rewards[:100].mean() for outcome in outcomes])
    assert_near(replayed, online.mean, truth_sem=online.sem)


@pytest.mark.parametrize("column", ["won", "arm", "keen"])
def test_the_order_of_the_rows_does_not_matter(column):
    frame = fair_frame(np.random.default_rng(0), 1000, (0.7, 0.3))
    original, reordered = (
        replay(log_of(f, "keen"), PerContext(UCB())) for f in (frame, frame.sort_values(column))
    )
    assert reordered.rewards.tolist() == original.rewards.tolist()


@pytest.mark.parametrize("context", ["keen", None])
@pytest.mark.parametrize("form", ["number", "name", "score", "date", "blank"])
def test_a_log_whose_arm_depends_on_a_column_is_refused(form, context):
    frame = confounded_frame()
    score = frame.keen + np.random.default_rng(1).normal(size=len(frame))
    frame["keen"] = {
        "number": frame.keen,
        "name": frame.keen.map({0: "new", 1: "regular"}),
        "score": score,
        "date": (pd.Timestamp("2026-01-01") + pd.to_timedelta(score * 50, "D")).astype(str),
        "blank": frame.keen.map({0: None, 1: "member"}),
    }[form]
    context = None if form in ("date", "blank") else context  # These cannot be a context.
    with pytest.raises(ValueError, match=r"the arm depends on 'keen'.*chosen at random"):
        replay(log_of(frame, context), Fixed(1))


@pytest.mark.parametrize("context", ["keen", None])
def test_a_column_that_decides_the_arm_is_refused(context):
    frame = confounded_frame().assign(arm=lambda f: f.keen)
    with pytest.raises(ValueError, match="depends on 'keen'"):
        replay(log_of(frame, context), Fixed(1))


def test_the_log_of_an_agent_that_reads_the_context_is_refused():
    with pytest.raises(ValueError, match="depends on 1"):
        replay(log_of(logged(LINES, LinUCB(), 600), [0, 1]), UCB())


def test_a_result_of_the_arm_must_be_left_out():
    rng = np.random.default_rng(0)
    frame = fair_frame(rng, 2000, (0.5, 0.5)).assign(seconds=lambda f: rng.normal(f.arm))
    with pytest.raises(ValueError, match=r"result of the choice.*drop\(columns=\['seconds'\]\)"):
        replay(log_of(frame), Fixed(1))
    assert_near(replay(log_of(frame.drop(columns=["seconds"])), Fixed(1)), 0.4)


def test_the_printout_states_the_assumption_and_the_rows_used():
    frame = pd.DataFrame({"arm": list("AAAABB"), "won": [0, 0, 0, 0, 1, 0]})
    text = repr(replay(log_of(frame), Fixed(0)))
    assert text.startswith("0 (error unknown) a step, over 2 matched rows")
    assert "assumes that the log's arms were chosen at random" in text
    assert "2 rows of each arm" in text


def test_a_misspelt_arm_does_not_reduce_the_log_to_a_few_rows():
    frame = pd.DataFrame({"arm": ["Obs", "Lev"] * 150 + ["Osb"], "won": 1})
    with pytest.raises(ValueError, match=r"'Osb' has only 1 of 301.*misspelt"):
        replay(log_of(frame), UCB())


def test_an_agent_that_matches_no_row_has_no_score():
    frame = pd.DataFrame({"arm": [0, 1], "x": [1, 0], "won": 1})
    with pytest.raises(ValueError, match="matched none"):
        replay(log_of(frame, "x"), Fixed())


@pytest.mark.parametrize("agent", [BetaThompson(), UCB(c=0.5)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_column_of_names_is_a_clue_for_a_learner_per_context(agent, seed):
    frame = fair_frame(np.random.default_rng(seed), 2000, (0.5, 0.5))
    frame["keen"] = frame.keen.map({0: "new", 1: "regular"})
    outcome = replay(log_of(frame, "keen"), PerContext(agent), seed=seed)
    assert_near(Estimate.of(outcome.rewards[200:]), 0.55)  # Blind to the clue, 0.4 is the best.
