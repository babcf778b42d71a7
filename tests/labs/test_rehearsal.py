"""A demo's pictures are made before they are asked for. Calls are counted, and nothing is timed."""

import numpy as np
import pytest

from rlcore.labs import Buttons, follower, kept, lab, notebook, rehearsal
from tests.labs.hand import Gate, by_hand, click, move, slide, until, words


@pytest.fixture(autouse=True)
def only_rehearsing(ahead, monkeypatch):
    """No other working ahead, and a lab stands for its cell."""
    monkeypatch.setattr(follower, "AHEAD_POSITIONS", 0)
    monkeypatch.setattr(notebook, "labs_of", lambda live: [live])
    monkeypatch.setattr(rehearsal, "_planned", [])
    monkeypatch.setattr(kept, "SHELF", kept.Shelf())


def counting(gates=None):
    calls = []

    @lab(x=(0.0, 6.0), loud=False, presets={"far": {"x": 5.0}})
    def live(x=1.0, loud=False, seed=0):
        calls.append((x, loud, seed))
        (gates or {}).get(x, lambda: None)()
        return words(x, loud, seed)

    return live, calls


def rehearsed():
    until(lambda: not rehearsal._planned)


def test_every_kind_of_move_is_ready_and_the_lab_is_left_as_it_was():
    live, calls = counting()
    rehearsal.plan(live, [{"x": 0}, {"loud": True}, "pin", "new seed", "far", "reset"])
    assert len(calls) == 1  # Planning does not delay the page.
    rehearsal.start()
    rehearsed()
    assert live.settings == {"x": 1, "loud": False, "seed": 0}
    assert live.picture.headline == ["1.0", "False", "0"]
    assert calls[1:] == [(0, False, 0), (0, True, 0), (0, True, 1), (5, False, 1)]

    slide(live, x=0.0, loud=True)
    assert live.picture.headline == ["0.0", "True", "0"]
    for text, headline in [("new seed", ["0.0", "True", "1"]), ("far", ["5.0", "False", "1"])]:
        click(live, text)
        assert live.picture.headline == headline
    assert len(calls) == 5


def test_the_presses_of_a_game_add_up():
    calls = []

    @lab(moves=Buttons(["hit", "stick"]))
    def game(moves=()):
        calls.append(moves)
        return words(moves)

    rehearsal.plan(game, ["hit", "stick", {"moves": ["stick"]}])
    rehearsal.start()
    rehearsed()
    assert calls == [(), ("hit",), ("hit", "stick"), ("stick",)]
    assert game.settings == {"moves": ()}


@pytest.mark.parametrize("same", [True, False], ids=["same lab", "another lab"])
def test_it_gives_way_to_a_real_move_and_goes_on_afterwards(same):
    live, calls = counting({2: (gate := Gate())})
    moved = live if same else counting()[0]
    rehearsal.plan(live, [{"x": 2}, {"x": 3}])
    rehearsal.start()
    until(gate.entered.is_set)
    move(moved, x=4.0)
    assert moved.picture.headline[0] == "4.0"
    until(gate.left.is_set)  # though the gate is shut
    gate.opened.set()
    rehearsed()
    assert [x for x, *_ in calls if x != 4] == [1, 2, 2, 3]


def test_it_waits_for_the_last_cell_to_end():
    live, calls = counting()
    follower.cell_starts()
    rehearsal.plan(live, [{"x": 2}])
    rehearsal.start()
    follower.cell_ends()
    rehearsed()
    slide(live, x=2.0)
    by_hand(live.buttons["reset"].click)
    assert [x for x, *_ in calls] == [1, 2, 1]  # A cell makes the opening picture stale.


def test_what_is_rehearsed_outlasts_other_work():
    live, calls = counting()
    rehearsal.plan(live, [{"x": 2}])
    rehearsal.start()
    rehearsed()
    for number in range(6):
        kept.SHELF.put((None, number), np.zeros(kept.BUDGET // 4, np.uint8))
    move(live, x=2.0)
    assert len(calls) == 2


def test_no_more_than_half_of_the_budget_is_held():
    shelf = kept.Shelf()
    for number in range(10):
        shelf.put(number, np.zeros(kept.BUDGET // 5, np.uint8))
        shelf.hold(number)
        assert shelf.size <= kept.BUDGET
    assert [number for number in range(10) if shelf.get(number) is not None] == [0, 1, 8, 9]


def test_an_endless_loop_is_given_up(monkeypatch):
    def spin():
        while True:
            pass

    live, calls = counting({2: spin})
    monkeypatch.setattr(live._follower, "_endless", 0.5)
    rehearsal.plan(live, [{"x": 2}, {"x": 3}])
    rehearsal.start()
    rehearsed()
    assert [x for x, *_ in calls][:3] == [1, 2, 3]


def test_a_shared_server_can_do_without(monkeypatch):
    monkeypatch.setenv("RLCORE_LABS", "on-demand")
    live, calls = counting()
    rehearsal.plan(live, [{"x": 2}])
    rehearsal.start()
    rehearsed()
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ([{"x": 2}, "near"], "a button in demo must be one of 'far', .* not 'near'"),
        ([{"y": 2}], "a name in demo must be one of 'x', 'loud', not 'y'"),
        ([{"x": "two"}], "x must be a number"),
        ([{"loud": "yes"}], "loud must be True or False"),
        ("far", "demo must be a list of moves"),
    ],
)
def test_a_move_that_the_lab_does_not_have_is_named(moves, message):
    live, _ = counting()
    with pytest.raises((ValueError, TypeError), match=message):
        rehearsal.plan(live, moves)
    assert live.settings == {"x": 1, "loud": False, "seed": 0}
    move(live, x=3.0)
    assert live.picture.headline[0] == "3.0"
