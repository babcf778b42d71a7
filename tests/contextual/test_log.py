import io

import pandas as pd
import pytest

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, simulate, trace
from rlcore.bayes import Beta
from rlcore.contextual import ColourBandit, LinearBandit, LinUCB, Log, PerContext, replay
from rlcore.estimates import Estimate
from tests.bandits.test_simulation import Always
from tests.support import assert_near

CLEAN = {"A": Beta(3, 1), "B": Beta(1, 2)}
LINES = LinearBandit(weights=[[0.0, -1.5], [0.5, 0.0], [0.0, 1.5]], intercept=True)


def read(text, **columns):
    return Log(pd.read_csv(io.StringIO(text)), **{"arm": "arm", "reward": "won", **columns})


def logged(problem, logger, steps, seed=0):
    run = trace(problem, logger, steps=steps, seed=seed)
    return pd.DataFrame(run.contexts).assign(arm=run.actions, won=run.rewards)


@pytest.mark.parametrize(
    "text",
    [
        "arm,won\nA,1\nB,0\nA,1",
        "arm,won\nA,True\nB,False\nA,True",
        "arm,won\nA, TRUE\nB,false \nA, 1.0",
        "arm,won\n,\n A,1\n , \nB,0\nA\u00a0,1\n,",
        " Arm ,WON\nA,1\nB,0\nA,1",
    ],
)
def test_data_as_people_type_it(text):
    assert read(text).posteriors() == CLEAN


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_other_column_types_and_the_frame_is_left_alone(dtype):
    frame = pd.DataFrame({"arm": ["A", "B", None, "A "], "won": ["1", "0", None, "1"]}, dtype=dtype)
    before = frame.copy()
    assert Log(frame, arm="arm", reward="won").posteriors() == CLEAN
    assert frame.equals(before)


def test_spellings_of_one_arm_are_merged_aloud():
    with pytest.warns(UserWarning, match="count as one name"):
        log = read("arm,won\nnew ad,1\nNew Ad,0\nNew Ad,1\nNewAd,1\nold,1")
    assert log.counts == {"New Ad": 4, "old": 1}
    with pytest.warns(UserWarning, match="count as one name"):
        assert len(read("arm,won\ncaf\u00e9,1\ncafe\u0301,0").arms) == 1


def test_numbered_arms_keep_their_order_and_each_may_have_a_prior():
    log = read("arm,won\n10,1\n,\n2,0.25")
    assert log.posteriors([(1, 2), (3, 4)]) == {2: Beta(1.25, 2.75), 10: Beta(4, 4)}


def test_a_column_of_words_becomes_features():
    log = read("arm,won,age,sex\nA,1,30,f\nB,0, 41,m", context=["age", "sex"])
    assert log.features == ["age", "sex = f", "sex = m"]
    assert log.contexts.tolist() == [[30, 1, 0], [41, 0, 1]]


@pytest.mark.parametrize(
    ("text", "context", "message"),
    [
        ("rx,won\nA,1", None, "not 'arm'; its columns are 'rx', 'won'"),
        ("arm;won\nA;1", None, "wrong separator"),
        ("arm,won\n", None, "at least one row"),
        ("arm,won\n,\n,", None, "at least one row"),
        ("arm,won\nA,\nB, \nA,1", None, "'won' must have no empty cells, but has 2 of 3"),
        ("arm,won,x\nA,1,\nB,0,2", "x", "'x' must have no empty cells, but has 1 of 2"),
        ("arm,won\nA,1\nB,lost", None, "'won' must hold numbers .* not 'lost' in row 1"),
        ("arm,won\nA,inf", None, "must hold numbers"),
        ('arm,won,x\nA,1,"1,5"\nB,0,"2,5"', "x", "'x' must hold numbers .* not '1,5'"),
        ("arm,won,x\nA,1,3\nB,0,unknown", "x", "not 'unknown'"),
        ("arm,won\nA,1", ["won"], "known before the choice"),
        ("arm,won\nA,2", None, r"rewards must hold numbers in \[0, 1\], not 2"),
    ],
)
def test_bad_data(text, context, message):
    with pytest.raises(ValueError, match=message):
        read(text, context=context).posteriors()


def test_names_are_drawn_as_typed():
    picture = plots.matching(read("arm,won\n<b>A</b>,1\n$5 off$,0").posteriors())
    texts = picture.figure().legends[0].texts
    assert [(t.get_text(), t.get_parse_math()) for t in texts] == [
        ("$5 off$", False),
        ("<b>A</b>", False),
    ]


def test_replay_uses_just_the_rows_that_match():
    outcome = replay(read("arm,won\nA,1\nB,4\nA,0\nB,6"), Always(1))
    assert (outcome.mean, outcome.sem, outcome.matched) == (5, 1, 2)
    assert outcome.agent.copies[0].seen == [(1, 4), (1, 6)]


@pytest.mark.parametrize("agent", [LinUCB(), UCB()], ids=str)
@pytest.mark.parametrize("count", [10, pytest.param(80, marks=pytest.mark.full)])
def test_replay_on_a_uniform_log_agrees_with_online_play(agent, count):
    logs = (logged(LINES, EpsilonGreedy(1), 420, seed) for seed in range(count))
    outcomes = [replay(Log(f, arm="arm", reward="won", context=[0, 1]), agent) for f in logs]
    online = simulate(LINES, agent, steps=100).mean_reward
    replayed = Estimate.of([outcome.rewards[:100].mean() for outcome in outcomes])
    assert_near(replayed, online.mean, truth_sem=online.sem)


def test_a_learner_for_each_context_can_be_replayed():
    log = Log(logged(ColourBandit(), EpsilonGreedy(1), 500), arm="arm", reward="won", context=0)
    outcome = replay(log, PerContext(UCB()))
    assert outcome.agent.tables["counts"].shape == (5, 4, 1)
    assert outcome.agent.tables["counts"].sum() == outcome.matched


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (
            lambda f: f[(f.arm != 0) | (f.index < 100)],
            r"more than chance.*\{0: \d+, 1: \d+, 2: \d+\}",
        ),
        (lambda f: f.sort_values("arm"), "long stretches"),
        (lambda f: f.assign(arm=(f[1] > 0).astype(int)), "depends on '1'"),
    ],
)
def test_replay_warns_of_a_log_that_is_not_uniform(spoil, flaw):
    frame = spoil(logged(LINES, EpsilonGreedy(1), 600))
    with pytest.warns(UserWarning, match=flaw):
        replay(Log(frame, arm="arm", reward="won", context=[0, 1]), UCB())
