import io

import numpy as np
import pandas as pd
import pytest

from rlcore import plots
from rlcore.bayes import Beta, NormalInverseGamma
from rlcore.contextual import Log, replay
from tests.contextual.test_replay import Fixed

CLEAN = {"A": Beta(3, 1), "B": Beta(1, 2)}


def read(text, **columns):
    return Log(pd.read_csv(io.StringIO(text)), **{"arm": "arm", "reward": "won", **columns})


@pytest.mark.parametrize(
    "text",
    [
        "arm,won\nA,1\nB,0\nA,1",
        "arm,won\nA,True\nB,False\nA,True",
        "arm,won\nA,Yes\nB,no\nA, YES",
        "arm,won\nA, TRUE\nB,false \nA, 1.0",
        "arm,won\n,\n A,1\n , \nB,0\nA\u00a0,1\n,",
    ],
)
def test_data_as_people_type_it(text):
    assert read(text).posteriors() == CLEAN


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_other_column_types_and_the_frame_is_left_alone(dtype):
    frame = pd.DataFrame({"arm": ["A", "B", None, "A"], "won": ["1", "0", None, "1"]}, dtype=dtype)
    before = frame.copy()
    assert Log(frame, arm="arm", reward="won").posteriors() == CLEAN
    assert frame.equals(before)


def test_columns_that_pyarrow_holds():
    pytest.importorskip("pyarrow")
    text = "arm,won,town,age\nA,Yes,Rome,30\n,,,\nB,No,Oslo,41\nA,Yes,Rome,52"
    frame = pd.read_csv(io.StringIO(text), dtype_backend="pyarrow")
    log = Log(frame, arm="arm", reward="won", context=["town", "age"])
    assert log.posteriors() == CLEAN
    assert log.contexts.tolist() == [[0, 1, 30], [1, 0, 41], [0, 1, 52]]
    assert replay(log, Fixed(0)).mean == 1


def test_ids_that_differ_in_case_are_never_merged():
    frame = pd.DataFrame({"arm": ["aB3", "Ab3", "aB3"], "won": 1})
    with pytest.raises(ValueError, match=r"one name or different ids.*astype"):
        Log(frame, arm="arm", reward="won")
    frame["arm"] = pd.Categorical(frame.arm, ["aB3", "unused", "Ab3"])
    assert list(Log(frame, arm="arm", reward="won").counts.items()) == [("aB3", 2), ("Ab3", 1)]


def test_spellings_of_one_arm_are_merged_with_a_warning():
    with pytest.warns(UserWarning, match="count as one name"):
        log = read("arm,won\nnew ad,1\nNew Ad,0\nNew Ad,1\nNewAd,1\nold,1")
    assert log.counts == {"New Ad": 4, "old": 1}
    with pytest.warns(UserWarning, match="count as one name"):
        assert len(read("arm,won\ncaf\u00e9,1\ncafe\u0301,0").arms) == 1


def test_numbered_arms_keep_their_order_and_each_may_have_a_prior():
    log = read("arm,won\n10,1\n,\n2,0.25\n2,1")
    assert log.posteriors([(1, 2), (3, 4)]) == {2: Beta(2.25, 2.75), 10: Beta(4, 4)}


@pytest.mark.parametrize("days", [1, 7, 365])
def test_rates_are_not_taken_for_single_trials(days):
    rates = np.random.default_rng(0).binomial(2000, [0.05, 0.14] * days) / 2000
    log = Log(pd.DataFrame({"arm": ["A", "B"] * days, "won": rates}), arm="arm", reward="won")
    with pytest.raises(ValueError, match=r"look like rates.*Beta\(1, 1\)\.update\(heads="):
        log.posteriors()


def test_for_amounts_the_message_gives_a_call_that_works():
    log = read("arm,won\nA,19.5\nB,0\nA,40.5\nB,12")
    with pytest.raises(ValueError, match=r"from 0 to 1, not 19\.5") as refusal:
        log.posteriors()
    call = str(refusal.value).partition("rlcore.bayes: ")[2]
    beliefs = eval(call, {"log": log, "NormalInverseGamma": NormalInverseGamma})
    assert {arm: belief.mean for arm, belief in beliefs.items()} == {"A": 20, "B": 4}


def test_a_column_of_words_becomes_features():
    log = read("arm,won,age,sex\nA,1,30,f\nB,0, 41,m", context=["age", "sex"])
    assert log.features == ["age", "sex = f", "sex = m"]
    assert log.contexts.tolist() == [[30, 1, 0], [41, 0, 1]]


@pytest.mark.parametrize(
    ("text", "context", "message"),
    [
        ("rx,won\nA,1", None, "not 'arm'; its columns are 'rx', 'won'"),
        (" Arm ,won\nA,1", None, "not 'arm'; its columns are ' Arm ', 'won'"),
        ("arm;won\nA;1", None, "check the separator"),
        ("arm,won\n", None, "at least one row"),
        ("arm,won\n,\n,", None, "at least one row"),
        ("arm,won\nA,\nB, \nA,1", None, "'won' must have no empty cells, but has 2 of 3"),
        ("arm,won,x\nA,1,\nB,0,2", "x", "'x' must have no empty cells, but has 1 of 2"),
        ("arm,won\nA,1\nB,lost", None, "'won' must hold numbers .* not 'lost' in row 1"),
        ("arm,won\nA,inf", None, "must hold numbers"),
        ('arm,won,x\nA,1,"1,5"\nB,0,"2,5"', "x", "'x' must hold numbers .* not '1,5'"),
        ("arm,won,x\nA,1,3\nB,0,unknown", "x", "not 'unknown'"),
        ("arm,won\nA,1", ["won"], "known before the choice"),
        ("arm,won\nA,-1", None, "rewards from 0 to 1, not -1"),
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
    ["£{}", "{}kg", "{} years", "{}%", "$1,0{}.50", "{},5 €", "USD {}", "10:{}", "Group {}"],
)
def test_text_with_digits_is_not_taken_for_names(form):
    cells = [form.format(number) for number in (20, 35, 50)]
    with pytest.raises(ValueError, match=r"no unit.*in row 0.*astype"):
        with_context(cells)
    assert len(with_context(pd.Categorical(cells)).features) == 3  # The advice works.


@pytest.mark.parametrize(
    ("cells", "quoted"),
    [
        (["30", "?", "?", "?", "41"], r"'\?' in row 1"),
        ([*(f"{n}kg" for n in range(50, 100)), "?"], "'50kg'"),
        ([*(f"${n}k" for n in range(30, 100)), "$1.2M"], "'.30k'"),
        ([*(f"{n}min" for n in range(5, 60)), "1h"], "'5min'"),
        (["2026-01-05", "2026-01-06"], "'2026"),
        (["5 Jan 2026", "Feb 6, 2026"], "'5 Jan"),
        (pd.date_range("2026-01-05", periods=3), "2026"),
    ],
)
def test_the_first_cell_that_is_not_a_number_is_quoted(cells, quoted):
    with pytest.raises(ValueError, match=quoted):
        with_context(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["phone", "laptop", "?"],
        ["Yes", "No", "Maybe"],
        ["wifi", "cable", "5G"],
        ["+", "-", "?"],
        pd.Categorical(["18-24", "25-34", "65+"]),
        pd.Categorical([5, 6, 7, 6]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_names_and_categoricals_are_categories(cells):
    log = with_context(cells)
    assert [log.features[i] for i in log.contexts.argmax(axis=1)] == [f"x = {c}" for c in cells]
    assert len(log.features) == 3


def test_yes_and_no_are_two_categories_of_a_context():
    assert with_context(["Yes", "No"]).features == ["x = No", "x = Yes"]


def test_an_arm_that_pandas_reads_as_empty_is_explained():
    text = "arm,won\nNone,1\nDrug,0\n,\nNone,0"
    with pytest.raises(ValueError, match="keep_default_na=False"):
        read(text)
    frame = pd.read_csv(io.StringIO(text), keep_default_na=False)
    assert Log(frame, arm="arm", reward="won").counts == {"Drug": 1, "None": 2}


def with_arms(counts):
    frame = pd.DataFrame({"arm": np.repeat(list(counts), list(counts.values())), "won": 1})
    return Log(frame, arm="arm", reward="won")


@pytest.mark.parametrize(("typed", "meant"), [("Obs.", "Obs"), ("Lev+5-FU", "Lev+5FU")])
def test_stray_punctuation_does_not_make_another_arm(typed, meant):
    counts = {"Obs": 315, "Lev": 310, "Lev+5FU": 304}
    with pytest.warns(UserWarning, match="count as one name"):
        assert with_arms({**counts, typed: 2}).counts == {**counts, meant: counts[meant] + 2}


@pytest.mark.parametrize(
    "counts",
    [
        {"ad 1": 900, "ad 2": 3},
        {"variant A": 900, "variant B": 50},
        {"A": 50, "A-": 40},
        {"1.5": 9, "15": 9},
        {"-1": 9, "1": 9},
    ],
)
def test_arms_that_are_meant_to_differ_get_no_warning(counts):
    assert len(with_arms(counts).arms) == 2  # A warning would be an error.


def test_names_are_drawn_as_typed():
    picture = plots.matching(read("arm,won\n<b>A</b>,1\n$5 off$,0").posteriors())
    texts = picture.figure().legends[0].texts
    assert [(t.get_text(), t.get_parse_math()) for t in texts] == [
        ("$5 off$", False),
        ("<b>A</b>", False),
    ]


# The towns' 4 × 20 are refused on their own, before any of their columns is built.
@pytest.mark.parametrize(("context", "size"), [(["x", "y", "z"], 60), (["x", "town"], 80)])
def test_too_many_rows_of_too_many_features_are_refused(monkeypatch, context, size):
    monkeypatch.setattr("rlcore.contextual.log.MAX_MEMORY", 10)
    frame = pd.DataFrame({"arm": ["A", "B"] * 10, "won": 1, "town": list("wxyz") * 5})
    frame = frame.assign(x=0.1, y=0.2, z=0.3)
    with pytest.raises(ValueError, match=f"rows × features must be at most 40, not {size}"):
        Log(frame, arm="arm", reward="won", context=context)
