import numpy as np
import pytest

from rlcore.labs import Choice, Row, Slider, lab
from tests.labs.reader import click, text_of, words


@pytest.mark.parametrize(
    ("slider", "values", "stops"),
    [
        (Slider(0.01, 0.1, log=True), [0.04], [0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1]),
        (Slider(1, 10, log=True), [1], [1, 2, 3, 5, 7, 10]),
        (Slider(0.0, 1.0), [0.1], [n / 20 for n in range(21)]),
        (Slider(0.01, 1.0), [0.1], [0.01] + [n / 20 for n in range(1, 21)]),
        (Slider(-0.3, 0.4, step=0.2), [0.0, 0.4], [-0.3, -0.1, 0, 0.1, 0.3, 0.4]),
        (Slider(1, 50), [5], list(range(1, 51))),
        (Slider(0, 1), [0.5], [n / 20 for n in range(21)]),
        (Slider(0, 10**12), [0], list(range(0, 10**12 + 1, 10**9))),
    ],
)
def test_a_slider_stops_at_round_numbers_and_at_its_defaults(slider, values, stops):
    assert slider.widget("x", values).stops == stops


@pytest.mark.parametrize(
    ("control", "opening", "typed", "used", "text"),
    [
        (Slider(0.002, 1.0, log=True), 0.1, "0.01", 0.01, "0.01"),
        (Slider(0.002, 1.0, log=True), 0.1, " 0,013 ", 0.013, "0.013"),
        (Slider(0.002, 1.0, log=True), 0.1, "1e9", 1.0, "1"),
        (Slider(-1.0, 1.0), 0.1, "−0.123", -0.123, "-0.123"),
        (Slider(1, 10**6, log=True), 10, "12,345", 12345, "12,345"),
        (Slider(1, 20), 10, "15.7", 16, "16"),
        (Slider(1, 20), 10, "inf", 20, "20"),
        *[(Slider(1, 20), 10, nonsense, 10, "10") for nonsense in ("", "ten", "nan", "10.2")],
        (Choice([1, 10, 100]), 1, "20", 10, "10"),
    ],
)
def test_a_typed_number_is_used_and_what_is_shown_is_what_is_used(
    control, opening, typed, used, text
):
    live = lab(x=control)(lambda x=opening: words(repr(x)))
    widget = live.controls["x"]
    before = widget.box.value, widget.slider.value
    widget.box.value = typed
    assert (live.picture.headline, widget.box.value) == ([repr(used)], text)
    assert abs(widget.stops[widget.slider.value] - used) == min(abs(x - used) for x in widget.stops)
    click(live, "reset")
    assert (widget.box.value, widget.slider.value) == before


def test_the_handle_gives_its_stop():
    widget = Slider(0.0, 1.0).widget("x", [0.1])
    widget.slider.value = 6
    assert (widget.value, widget.box.value) == (0.3, "0.3")


@pytest.mark.parametrize(("typed", "used"), [(15.5, 16), (17.2, 17), (99, 21), (0, 12)])
def test_a_row_shows_the_whole_number_that_it_uses(typed, used):
    live = lab(x=Row(12, 21, "ab"))(lambda x=(17, 17): words(x))
    box = live.controls["x"].boxes[1]
    box.value = typed
    assert (live.picture.headline, box.value) == ([f"(17, {used})"], used)


def test_options_need_not_be_hashable():
    live = lab(x=Choice([[1, 2], [3]]))(lambda x=[1, 2]: words(x))
    live.controls["x"].menu.index = 1
    assert live.picture.headline == ["[3]"]


def test_options_may_be_dicts_of_arrays():
    first, second = {"policy": np.zeros(2)}, {"policy": np.ones(2)}
    live = lab(p=[first, second])(lambda p=second: words(p["policy"].sum()))
    assert live.picture.headline == ["2.0"]
    live.controls["p"].menu.index = 0
    assert live.picture.headline == ["0.0"]


def test_options_may_be_arrays():
    first, second = np.eye(2), np.ones((2, 2))
    presets = {"a copy of the first": {"p": np.eye(2)}}
    live = lab(p=[first, second], presets=presets)(lambda p=second: words(p.sum()))
    menu = live.controls["p"].menu
    assert (live.picture.headline, menu.index) == (["4.0"], 1)
    click(live, "a copy of the first")
    assert (live.picture.headline, menu.index) == (["2.0"], 0)
    menu.index = 1
    assert live.picture.headline == ["4.0"]
    with pytest.raises(ValueError, match="p must be one of"):
        lab(p=[first, second])(lambda p=2 * first: words())


@pytest.mark.parametrize(
    ("control", "typed", "remark"),
    [
        (
            (0, 1),
            "0.1",
            "“x” is 0, not “0.1”. It takes whole numbers from 0 to 1. To allow "
            "decimals, write its limits as 0.0 and 1.0.",
        ),
        ((0.0, 1.0), "5", "“x” is 1, not “5”. It takes numbers from 0.0 to 1.0."),
        ((0.0, 1.0), "<b>", "“x” is 0, not “<b>”. It takes numbers from 0.0 to 1.0."),
        ([0, 10], "8", "“x” is 10, not “8”. It takes only its stops."),
        ((0.0, 1.0), "0.1", ""),
    ],
)
def test_a_typed_number_that_is_not_used_is_explained_until_the_next_move(control, typed, remark):
    live = lab(x=control)(lambda x=0: words(x))
    for _ in range(2):
        live.controls["x"].box.value = typed
        assert text_of(live.remark) == remark
        click(live, "reset")
        assert text_of(live.remark) == ""
