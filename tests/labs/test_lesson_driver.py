"""The driver that works each lesson's labs, after nbval has run it, can fail."""

import asyncio

import numpy as np
import pytest

from rlcore.labs import lab
from rlcore.plots import Picture
from tests.lessons import lab_driver


def line(y, headline=(), **limits):
    return Picture(lambda ax: (ax.plot([0, y]), ax.set(**limits)), "A line.", headline, height=2)


@pytest.mark.parametrize(
    ("picture", "complaint"),
    [
        (lambda x: line(1), "x changes nothing"),
        (lambda x: line(1 / x), "ZeroDivisionError"),
        (lambda x: line(np.log(x)), "RuntimeWarning"),
        (lambda x: line(x, ylim=(0, 1.5)), "data outside the axes"),
        (lambda x: line(x, xlabel="long " * 100), "a clipped label"),
        (lambda x: print(x) or line(x), r"\['1'\]"),
        *[
            (lambda x, text=text: line(x, [text]), "nan")
            for text in ("it is nan.", "nan, at most", "it is nan", "(nan%)")
        ],
    ],
)
def test_the_driver_can_fail(picture, complaint):
    with pytest.raises(AssertionError, match=complaint):
        asyncio.run(lab_driver.work(lab(x=(0, 2))(lambda x=1: picture(x))))


def test_random_moves_find_a_lab_that_remembers():
    calls = []
    live = lab(x=(0, 2))(lambda x=1: calls.append(x) or line(len(calls)))
    with pytest.raises(AssertionError, match="not the picture of a fresh lab"):
        asyncio.run(lab_driver.shake(live, np.random.default_rng(0)))
