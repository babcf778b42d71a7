import numpy as np
import pytest

from rlcore.bandits import UCB, EpsilonGreedy
from rlcore.contextual import PerContext
from rlcore.plots.drawing.theme import FAMILIES
from rlcore.plots.rivals import RaceColours, named, verdict

LUCK = np.tile([-10.0, 10.0], 50)
NOISE = np.tile([1.0, 1.0, -1.0, -1.0], 25)  # Two standard errors of its mean are 0.2.


@pytest.mark.parametrize(
    ("scores", "sentence"),
    [
        (
            {"a": LUCK, "b": LUCK + NOISE + 0.5, "c": LUCK - 9},
            "“b” is best: its reward is better than that of “a” by 0.5 ± 0.2.",
        ),
        (
            {"a": LUCK, "b": LUCK + NOISE + 0.1},
            "We cannot tell whether “b” or “a” has the best reward: "
            "the difference is only 0.1 ± 0.2.",
        ),
        ({"a": LUCK, "b": LUCK}, "“a” and “b” do equally well in every run."),
        (
            {"a": LUCK, "b": LUCK, "c": LUCK - 2},
            "“a” and “b” are best together: "
            "their reward is better than that of “c” by 2 in every run.",
        ),
        (
            {"a": NOISE + 1, "b": NOISE[:48]},
            "“a” is best: its reward is better than that of “b” by 1.0 ± 0.4.",
        ),
        ({"a": LUCK[:1], "b": NOISE}, "One run cannot say who is best: ask for runs=10 or more."),
    ],
)
def test_the_verdict(scores, sentence):
    assert verdict(scores, "reward") == sentence


def test_few_runs_need_a_larger_lead():
    # The lead is four standard errors, and Student's t for three runs is 4.3.
    lead = np.array([-1, 0, 1]) + 4 / np.sqrt(3)
    assert "We cannot tell" in verdict({"a": lead, "b": np.zeros(3)}, "reward")


def test_results_get_distinct_names():
    assert named("x", 1, int, "a number", str) == {"1": 1}
    assert named("x", [1, 1, 1], int, "a number", str) == {
        "1": 1,
        "1 (again)": 1,
        "1 (again, 2)": 1,
    }
    assert named("x", {5: 1, "5": 2}, int, "a number") == {"5": 1, "5 (again)": 2}
    with pytest.raises(TypeError, match=r"^x must be a number, not \[1, 'two'\]"):
        named("x", [1, "two"], int, "a number", str)


def test_colours_stay_as_a_slider_moves():
    colours = RaceColours()
    opening, at_zero = (
        colours.of([PerContext(EpsilonGreedy(epsilon)), EpsilonGreedy(epsilon)])
        for epsilon in (0.1, 0)
    )
    assert opening == at_zero
    assert len(set(opening)) == 2
    assert colours.of([UCB()]) == [FAMILIES["UCB"]]


def test_a_rival_has_the_same_colour_in_two_races():
    usual = EpsilonGreedy(0.1)
    first = RaceColours().of([EpsilonGreedy(0), EpsilonGreedy(0.01), usual])
    second = RaceColours().of([usual, EpsilonGreedy(0.1, alpha=0.1), UCB()])
    assert first[2] == second[0] == FAMILIES["ε-greedy"]
    assert first[1] != first[2]
    third = RaceColours().of([EpsilonGreedy(0.1, alpha=0.1), EpsilonGreedy(0, 0.1, 5)])
    assert third[0] == second[1] != second[0]
