"""Which frame is made when. Gates and events set the order, so no test depends on speed."""

import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from rlcore.labs import Buttons, Row, follower, job, kept, lab
from tests.labs.hand import Gate, by_hand, click, move, rest, settle, slide, until, words


def counting(gates=None, high=6, **options):
    calls = []

    @lab(x=(0, high), **options)
    def live(x=0):
        calls.append(x)
        (gates or {}).get(x, lambda: None)()
        return words(x)

    return live, calls


def shown(live):
    return int(live.picture.headline[0])


def spin():
    while True:
        pass


def test_a_position_is_computed_once_and_then_comes_back_at_once():
    live, calls = counting()
    move(live, x=1)
    first = live.image.value
    move(live, x=2)
    slide(live, x=1)
    assert (shown(live), live.image.value, calls) == (1, first, [0, 1, 2])


def test_the_last_picture_stays_with_its_own_words_and_a_long_wait_shows_progress():
    live, _ = counting({3: (gate := Gate())})
    opening = live.image.value
    slide(live, x=3)
    until(lambda: live.status.value == "running… 50%")
    assert live.image.value == opening
    assert "Shown at: x = 0." in live.headline.value
    gate.opened.set()
    settle(live)
    assert ("Shown at: x = 3." in live.headline.value, live.status.value) == (True, "")


def test_a_drag_finishes_the_picture_in_hand_and_then_skips_to_the_newest(monkeypatch):
    monkeypatch.setattr(follower, "REST", 600)
    live, calls = counting({1: (first := Gate()), 4: (last := Gate())})
    slide(live, x=1)
    until(first.entered.is_set)
    for x in (2, 3, 4):
        slide(live, x=x)
    first.opened.set()
    until(last.entered.is_set)
    assert shown(live) == 1
    last.opened.set()
    settle(live)
    assert (shown(live), calls) == (4, [0, 1, 4])


def test_an_outdated_picture_is_cancelled_once_the_hand_rests():
    live, _ = counting({1: (gate := Gate())})
    slide(live, x=1)
    until(gate.entered.is_set)
    move(live, x=2)
    assert (shown(live), gate.left.is_set(), gate.opened.is_set()) == (2, True, False)


def test_a_late_picture_never_replaces_a_newer_one():
    live, _ = counting({1: (gate := Gate())})
    slide(live, x=1)
    until(gate.entered.is_set)
    slide(live, x=0)
    gate.opened.set()
    rest(live)
    assert shown(live) == 0


@pytest.mark.usefixtures("ahead")
class TestWorkingAhead:
    def test_it_starts_at_a_touch_and_leans_the_way_that_the_hand_went(self):
        live, calls = counting()
        assert (calls, live._follower.working) == ([0], False)
        move(live, x=3)
        rest(live)
        assert (calls, shown(live)) == ([0, 3, 4, 2, 5, 6, 1], 3)
        slide(live, x=6)
        assert shown(live) == 6

    @pytest.mark.parametrize(
        ("control", "opening", "moved", "expected"),
        [
            (Buttons(["a", "b"]), (), ("b",), [("b", "b"), ("b", "a")]),
            (Row(1, 4, "ab"), (1, 3), (1, 2), [(1, 1), (1, 4)]),
            (["a", "b", "c"], "a", "b", ["c"]),
            ([5, 1, 3], 5, 1, [3]),
        ],
    )
    def test_every_kind_of_control(self, control, opening, moved, expected):
        calls = []
        live = lab(x=control)(lambda x=opening: calls.append(x) or words(x))
        move(live, x=moved)
        rest(live)
        assert calls == [opening, moved, *expected]

    def test_it_gives_way_to_a_move(self):
        live, _ = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        move(live, x=5)
        assert (shown(live), gate.left.is_set()) == (5, True)

    def test_a_move_to_the_position_in_hand_keeps_its_work(self):
        live, calls = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        slide(live, x=2)
        gate.opened.set()
        rest(live)
        assert (shown(live), calls.count(2)) == (2, 1)

    def test_it_gives_way_to_another_lab(self):
        (one, calls), (other, _) = counting({2: (gate := Gate())}), counting()
        move(one, x=1)
        until(gate.entered.is_set)
        move(other, x=1)
        rest(one)
        assert calls == [0, 1, 2]

    def test_it_gives_way_to_a_cell(self):
        live, calls = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        follower.cell_starts()
        assert gate.left.is_set()
        follower.cell_ends()
        rest(live)
        assert calls == [0, 1, 2]

    def test_it_is_bounded_in_time(self, monkeypatch):
        live, calls = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        monkeypatch.setattr(follower, "AHEAD_SECONDS", 0)
        rest(live)
        assert calls == [0, 1, 2]

    def test_it_is_bounded_in_positions(self, monkeypatch):
        monkeypatch.setattr(follower, "AHEAD_POSITIONS", 4)
        live, calls = counting(high=500)
        move(live, x=100)
        rest(live)
        assert calls == [0, 100, 101, 99, 102]

    def test_it_is_bounded_in_memory(self):
        calls = []

        @lab(x=(0, 20))
        def live(x=0):
            calls.append(x)
            ballast = np.zeros(kept.BUDGET // 4, np.uint8)
            return replace(words(x), numbers=lambda: ballast)

        move(live, x=1)
        rest(live)
        assert calls == [0, 1, 2, 3, 4]
        assert kept.SHELF.size <= kept.BUDGET

    def test_a_picture_that_is_under_way_is_not_lost_to_that_bound(self):
        gate = Gate()

        @lab(x=(0, 20))
        def live(x=0):
            # As when a function builds a large task anew, and its library calls are kept.
            kept.SHELF.put((None, x), np.zeros(int(0.45 * kept.BUDGET), np.uint8))
            if x == 2:
                gate()
            return words(x)

        move(live, x=1)
        until(gate.entered.is_set)
        time.sleep(5 * follower.LOOK)
        gate.opened.set()
        rest(live)
        assert live._follower.studio.ready(live._position({"x": 2}))

    def test_nothing_shows_from_a_position_that_nobody_chose(self, monkeypatch, capsys):
        monkeypatch.setattr(follower, "SUSPECT", 1)
        live, calls = counting({2: lambda: 1 / 0, 3: lambda: print("unasked"), 4: spin})
        move(live, x=1)
        before = live.headline.value
        until(lambda: 5 in calls)
        rest(live)
        assert (live.headline.value, live.error, capsys.readouterr().out) == (before, None, "")
        move(live, x=2)
        assert "ZeroDivisionError" in live.error


def test_a_shared_server_can_switch_working_ahead_off():
    live, calls = counting()
    move(live, x=3)
    rest(live)
    assert calls == [0, 3]


def test_plain_mode_sends_the_picture_from_the_handler_itself(monkeypatch):
    monkeypatch.setenv("RLCORE_LABS", " Plain ")
    (live, calls), senders = counting(), []
    live.image.observe(lambda _: senders.append(threading.current_thread()), "value")
    live.headline.observe(lambda _: senders.append(threading.current_thread()), "value")
    for x in (3, 4, 3):
        slide(live, x=x)
        assert (shown(live), live._follower.working) == (x, False)
    assert (calls, set(senders)) == ([0, 3, 4], {threading.current_thread()})


def test_colab_gets_plain_mode_and_an_unknown_mode_is_refused(monkeypatch):
    monkeypatch.delenv("RLCORE_LABS")
    monkeypatch.setitem(sys.modules, "google.colab", sys)
    assert follower.chosen_mode() == "plain"
    monkeypatch.setenv("RLCORE_LABS", "off")
    with pytest.raises(ValueError, match=r"RLCORE_LABS must be one of 'ahead'.*not 'off'"):
        counting()


def test_kept_pictures_go_when_a_cell_runs_and_a_move_waits_for_the_cell():
    scale = [1]
    live = lab(x=(0, 5))(lambda x=0: words(x * scale[0]))
    move(live, x=1)
    move(live, x=2)
    cell = threading.Thread(target=follower.cell_starts)
    cell.start()
    cell.join()
    slide(live, x=1)
    assert (shown(live), live.status.value) == (2, "waiting for a cell to finish…")
    scale[0] = 10
    follower.cell_ends()
    settle(live)
    assert shown(live) == 10


def test_a_move_made_by_code_is_finished_when_its_line_is():
    scale = [1]
    live = lab(x=(0, 5))(lambda x=0: words(x * scale[0]))
    follower.cell_starts()
    for x, expected in (1, 1), (2, 4), (1, 3):
        slide(live, x=x)
        assert shown(live) == expected
        scale[0] += 1


class TestAnEndlessLoop:
    def test_the_lab_says_so_and_can_be_stopped(self, monkeypatch):
        monkeypatch.setattr(follower, "SUSPECT", 0.1)
        live, _ = counting({4: spin})
        slide(live, x=4)
        until(lambda: "an endless loop?" in live.status.value)
        assert live.buttons["stop"].layout.display is None
        click(live, "stop")
        assert live.error.startswith("Stopped")
        rest(live)
        assert not job._running
        move(live, x=1)
        assert (shown(live), live.buttons["stop"].layout.display) == (1, "none")

    def test_the_other_labs_work(self):
        (live, calls), (other, _) = counting({4: spin}), counting()
        slide(live, x=4)
        until(lambda: 4 in calls)
        move(other, x=2)
        assert shown(other) == 2

    def test_moving_on_ends_it(self):
        live, calls = counting({4: spin})
        slide(live, x=4)
        until(lambda: 4 in calls)
        move(live, x=1)
        rest(live)
        assert (shown(live), job._running) == (1, set())

    @pytest.mark.parametrize("mode", ["on-demand", "plain"])
    def test_it_is_stopped_in_the_end(self, mode, monkeypatch):
        monkeypatch.setenv("RLCORE_LABS", mode)
        live, _ = counting({4: spin})
        live._follower._endless = 0.2
        move(live, x=4)
        assert "no progress: an endless loop?" in live.error

    def test_it_is_stopped_before_it_fills_the_memory(self, monkeypatch):
        def hoard():
            heap = []
            while len(heap) < 500:  # Should the guard fail, the test must not fill it either.
                heap.append(b"x" * 1_000_000)
                time.sleep(0.005)

        monkeypatch.setattr(follower, "GREEDY", 20_000_000)
        live, _ = counting({4: hoard})
        move(live, x=4)
        assert "kept taking memory" in live.error

    def test_one_that_cannot_be_reached_is_left_behind(self):
        forever = threading.Event()
        live, calls = counting({4: forever.wait})
        slide(live, x=4)
        until(lambda: 4 in calls)
        move(live, x=1)
        assert shown(live) == 1
        forever.set()
        until(lambda: not job._running)
        assert shown(live) == 1

    def test_one_in_draw_does_not_keep_the_others_from_drawing(self, monkeypatch):
        monkeypatch.setattr(follower, "SUSPECT", 0.3)
        drawing = threading.Event()

        @lab(x=(0, 1))
        def live(x=0):
            return replace(words(x), draw=lambda ax: x and (drawing.set() or spin()))

        other, _ = counting()
        slide(live, x=1)
        until(drawing.is_set)
        move(other, x=2)
        assert (shown(other), live.error[:7]) == (2, "Stopped")


def test_threads_leave_the_interpreter_as_they_found_it():
    before = sys.stdout, sys.stderr, sys.getswitchinterval()
    live, _ = counting()
    by_hand(lambda: setattr(live.controls["x"], "value", 2))
    rest(live)
    assert (sys.stdout, sys.stderr, sys.getswitchinterval()) == before
