"""What holds for every picture of bandits."""

import inspect

import numpy as np
import pandas as pd
import pytest

from rlcore import plots
from rlcore.bandits import (
    UCB,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    Softmax,
    play_by_hand,
    simulate,
    trace,
)
from rlcore.contextual import LinUCB, Replay
from rlcore.estimates import Estimate
from rlcore.labs.frames import memory_of
from tests.plots.bandits.gallery import GALLERY, LINES, THREE
from tests.plots.bandits.support import assert_all_in_view

every_picture = pytest.mark.parametrize("name", GALLERY)


def test_the_gallery_is_complete():
    ours = {name for name in plots.__all__ if ".bandits." in getattr(plots, name).__module__}
    assert ours == set(GALLERY)


@every_picture
def test_data_and_labels_are_in_view_and_the_numbers_make_a_plain_table(name):
    for arguments in GALLERY[name]():
        picture = getattr(plots, name)(**arguments)
        assert_all_in_view(picture.figure())
        table = picture.table()
        assert table.index.equals(pd.RangeIndex(len(table)))
        assert all(column.isidentifier() and column.isascii() for column in table)


@every_picture
def test_drawing_again_gives_the_same_pixels(name):
    picture = getattr(plots, name)(**next(GALLERY[name]()))
    first, second = (np.array(picture.figure().canvas.buffer_rgba()) for _ in range(2))
    assert np.array_equal(first, second)


@every_picture
def test_a_wrong_argument_is_named_at_once_with_what_is_allowed(name):
    function, right = getattr(plots, name), next(GALLERY[name]())
    assert set(right) == set(inspect.signature(function).parameters)
    unsuitable = trace(GaussianBandit(), Softmax(), steps=2)
    wrongs = [None, object(), "nonsense", np.nan, -1e99, GaussianBandit, [], {}, pd.DataFrame()]
    wrongs += [["x"], [[0.5]], {"a": "x"}, {"a": [1, 2]}, {"a": None}, unsuitable, [unsuitable]]
    for argument in right:
        for wrong in wrongs:
            if is_allowed(name, argument, wrong):
                continue
            with pytest.raises((TypeError, ValueError), match=rf"\b{argument}\b.* must "):
                function(**{**right, argument: wrong})


def kilobytes(picture):
    return memory_of(picture) / 1000


def test_curves_let_go_of_the_agents_and_problems():
    agents = EpsilonGreedy(), UCB(), GradientBandit()
    assert kilobytes(plots.curves([simulate(GaussianBandit(), a) for a in agents])) < 300


def test_other_pictures_hold_little_more_than_their_numbers():
    testbed, rewards = GaussianBandit(), np.zeros(50_000)
    pictures = {
        "bands": plots.bands(trace(LINES, LinUCB())),
        "bounds": plots.bounds(trace(testbed, UCB())),
        "casino": plots.casino(play_by_hand(testbed, [0, 1], rivals=[UCB()]), reveal=True),
        "coin": plots.coin({"a": np.zeros((500, 1000))}, truth=0.5),
        "replays": plots.replays({"a": Replay(0, 1, 9, rewards, None, 9)}, online=Estimate(0, 1)),
        "thompson_round": plots.thompson_round(trace(THREE, BetaThompson()), phase=1),
    }
    for name, picture in pictures.items():
        assert kilobytes(picture) < 70, name
    picture = plots.estimates(trace(testbed, UCB()))
    assert kilobytes(picture) < 70 + picture.table().memory_usage(deep=True).sum() / 1000


def is_allowed(name, argument, value):
    if value is None:
        optional = argument in ("colours", "best", "choices")
        others = ("densities", "truth"), ("estimates", "step"), ("bands", "step")
        return optional or (name, argument) in others
    if argument == "titles":
        return isinstance(value, str | list | dict) and len(value) > 0
    return name == "estimates" and argument == "runs" and "Trace" in repr(value)
