import io

import numpy as np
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


def with_context(cells):
    return Log(
        pd.DataFrame({"arm": "A", "won": 1, "x": cells}), arm="arm", reward="won", context="x"
    )


@pytest.mark.parametrize(
    "form",
    ["£{}", "{}°", "{} years", "{}%", "$1,0{}.50", "{},5 €", "R$ {}", "USD {}", "−{} °C", "10:{}"],
)
def test_amounts_do_not_pass_for_names(form):
    cells = [form.format(number) for number in (20, 35, 50)]
    with pytest.raises(ValueError, match=r"in row 0.*plain number.*astype"):
        with_context(cells)
    assert len(with_context(pd.Categorical(cells)).features) == 3  # The way out works.


@pytest.mark.parametrize(
    ("cells", "blamed"),
    [(["30", "?", "?", "?", "41"], r"'\?' in row 1"), (["2026-01-05", "2026-01-06"], "'2026")],
)
def test_the_cell_that_is_no_number_is_blamed(cells, blamed):
    with pytest.raises(ValueError, match=blamed):
        with_context(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["phone", "laptop", "?"],
        ["18-24", "25-34", "65+"],
        ["<18", "18–64", "65 and over"],
        ["3G", "4G", "5G"],
        ["Group 1", "Group 2", "Group 3"],
        ["+", "-", "?"],
        pd.Categorical([5, 6, 7, 6]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_names_and_categoricals_are_categories(cells):
    log = with_context(cells)
    assert [log.features[i] for i in log.contexts.argmax(axis=1)] == [f"x = {c}" for c in cells]
    assert len(log.features) == 3


def test_many_names_of_one_pattern_are_remarked_on():
    with pytest.warns(UserWarning, match="20 values such as '60kg'.*plain number"):
        with_context([f"{weight}kg" for weight in range(60, 80)])


def test_a_category_with_a_stray_full_stop_is_warned_of():
    with pytest.warns(UserWarning, match="'male.' and 'male'") as caught:
        with_context(["male"] * 50 + ["male.", "female"])
    assert len(caught) == 1


def test_an_arm_that_pandas_reads_as_empty_is_explained():
    text = "arm,won\nNone,1\nDrug,0\n,\nNone,0"
    with pytest.raises(ValueError, match="keep_default_na=False"):
        read(text)
    frame = pd.read_csv(io.StringIO(text), keep_default_na=False)
    assert Log(frame, arm="arm", reward="won").counts == {"Drug": 1, "None": 2}


def with_arms(counts):
    frame = pd.DataFrame({"arm": np.repeat(list(counts), list(counts.values())), "won": 1})
    return Log(frame, arm="arm", reward="won")


@pytest.mark.parametrize(
    ("slip", "rows"), [("Obs.", 1), ("Obs.", 150), ("Osb", 1), ("Lev+5-FU", 2), ("Levv", 1)]
)
def test_a_mistyped_arm_is_kept_and_warned_of(slip, rows):
    counts = {"Obs": 315, "Lev": 310, "Lev+5FU": 304, slip: rows}
    with pytest.warns(UserWarning, match="count as two names") as caught:
        assert with_arms(counts).counts == counts
    assert [repr(slip) in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize(
    "counts",
    [{"ad 1": 900, "ad 2": 3}, {"A": 900, "B": 3}, {"A+": 50, "A-": 40}, {"1.5": 9, "15": 9}],
)
def test_arms_that_are_meant_to_differ_get_no_warning(counts):
    assert len(with_arms(counts).arms) == 2  # A warning would be an error.


def clicks(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"arm": rng.integers(34, size=10_000), "won": rng.random(10_000) < 0.0046})


def test_a_few_repeated_rows_are_no_long_stretches():
    frame = clicks(0)
    frame.loc[80::80, "arm"] = frame.arm[79:-1:80].to_numpy()
    assert replay(Log(frame, arm="arm", reward="won"), Always(0)).matched > 0  # with no warning


def test_rewards_that_were_all_alike_do_not_claim_an_error_of_0():
    frame = clicks(0)
    frame.loc[frame.arm == 0, "won"] = False
    outcome = replay(Log(frame, arm="arm", reward="won"), Always(0))
    assert outcome.mean == 0
    assert outcome.sem == pytest.approx(1 / (outcome.matched + 2))
    assert "leaves out how differently an agent may learn" in repr(outcome)
    assert "error unknown" in repr(replay(read("arm,won\nA,0\nB,0\nA,0"), Always(0)))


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
        (lambda f: f.assign(arm=f.index // 4 % 3), "stretches, of up to 4 rows"),
        (lambda f: f.assign(arm=f.arm.where(f.index < 570, 0)), "stretches, of up to 3. rows"),
        (lambda f: f.assign(arm=(f[1] > 0).astype(int)), "depends on '1'"),
    ],
)
def test_replay_warns_of_a_log_that_is_not_uniform(spoil, flaw):
    frame = spoil(logged(LINES, EpsilonGreedy(1), 600))
    with pytest.warns(UserWarning, match=flaw):
        replay(Log(frame, arm="arm", reward="won", context=[0, 1]), UCB())


# The towns' 4 × 20 are refused on their own, before any of their columns is built.
@pytest.mark.parametrize(("context", "size"), [(["x", "y", "z"], 60), (["x", "town"], 80)])
def test_too_many_rows_of_too_many_features_are_refused(monkeypatch, context, size):
    monkeypatch.setattr("rlcore.contextual.log.MAX_MEMORY", 10)
    frame = pd.DataFrame({"arm": ["A", "B"] * 10, "won": 1, "town": list("wxyz") * 5})
    frame = frame.assign(x=0.1, y=0.2, z=0.3)
    with pytest.raises(ValueError, match=f"rows × features must be at most 40, not {size}"):
        Log(frame, arm="arm", reward="won", context=context)
