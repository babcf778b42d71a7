"""Which frame is made when. Gates and events set the order, so no test depends on speed."""

import sys
import threading
import time
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest

from rlcore.labs import Buttons, Row, Slider, engine, lab, worker
from rlcore.labs.worker import WORKER, State
from tests.labs.reader import (
    Gate,
    by_hand,
    click,
    move,
    report,
    rest,
    run_cell,
    settle,
    slide,
    text_of,
    until,
    words,
)


def counting(gates=None, high=6, calls=None, first=0, **options):
    """A lab that notes each position for which its function is called."""
    calls = [] if calls is None else calls

    @lab(x=(first, first + high), **options)
    def live(x=first):
        calls.append(x)
        (gates or {}).get(x, lambda: None)()
        return words(x)

    WORKER.attention.labs.append(live)
    return live, calls


def shown(live):
    return int(live.picture.headline[0])


def spin():
    while True:
        pass


@pytest.fixture
def impatient(monkeypatch):
    """The limits count CPU time, so a busy machine does not trip them."""
    monkeypatch.setattr(worker, "SUSPECT", 0.5)
    monkeypatch.setattr(worker, "ENDLESS", 2)
    monkeypatch.setattr(
        engine.Lab, "opening_seconds", property(lambda _: 0, lambda *_: None), False
    )


def test_a_position_is_computed_once_and_then_comes_back_at_once():
    live, calls = counting()
    move(live, x=1)
    first = live.image.value
    move(live, x=2)
    slide(live, x=1)
    assert (shown(live), live.image.value, calls) == (1, first, [0, 1, 2])


def test_a_picture_that_is_behind_the_controls_names_its_settings_and_a_wait_shows_progress():
    live, _ = counting({3: (gate := Gate())})
    opening = live.image.value
    slide(live, x=3)
    until(lambda: text_of(live.status) == "Shown at: x = 0. Running… 50%.")
    assert (live.image.value, WORKER.state) == (opening, State.CHOSEN)
    gate.opened.set()
    rest()
    assert (shown(live), text_of(live.status), text_of(live.headline)) == (3, "", "3")


def test_a_drag_finishes_the_present_picture_and_then_skips_to_the_newest(monkeypatch):
    monkeypatch.setattr(worker, "PAUSE", 600)
    live, calls = counting({1: (first := Gate()), 4: (last := Gate())})
    slide(live, x=1)
    until(first.entered.is_set)
    for x in (2, 3, 4):
        slide(live, x=x)
    first.opened.set()
    until(last.entered.is_set)
    assert (shown(live), text_of(live.status)) == (1, "Shown at: x = 1.")
    last.opened.set()
    settle(live)
    assert (shown(live), calls) == (4, [0, 1, 4])
    monkeypatch.undo()  # The long pause must not delay the next test.


def test_an_outdated_picture_is_cancelled_once_the_drag_has_ended():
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
    rest()
    assert shown(live) == 0


def test_the_newest_choice_comes_first_and_the_older_one_is_not_lost():
    (slow, _), (other, _) = counting({1: (gate := Gate())}), counting()
    slide(slow, x=1)
    until(gate.entered.is_set)
    move(other, x=2)
    gate.opened.set()
    rest()
    assert (shown(slow), shown(other)) == (1, 2)


def test_the_jobs_of_two_labs_never_overlap():
    started = threading.Event()

    def experiment(x=0):
        np.random.seed(x)  # noqa: NPY002
        started.set()
        return words(sum(time.sleep(0.01) or np.random.rand() for _ in range(10)))  # noqa: NPY002

    first, second = (lab(x=(0, 2))(experiment) for _ in range(2))
    started.clear()
    slide(first, x=1)
    until(started.is_set)
    slide(second, x=2)
    rest()
    assert first.picture.headline == experiment(1).headline
    assert second.picture.headline == experiment(2).headline


@pytest.mark.usefixtures("ahead")
class TestPreparing:
    def test_a_script_prepares_nothing(self):
        live, calls = counting()
        live.controls["x"].value = 2
        assert (calls, WORKER.state) == ([0, 2], State.RESTING)

    def test_a_move_prepares_the_nearest_stops_first(self):
        live, calls = counting()
        move(live, x=3)
        rest()
        assert (calls, shown(live)) == ([0, 3, 4, 2, 5, 1, 6], 3)
        slide(live, x=6)
        assert shown(live) == 6

    def test_the_lab_on_screen_comes_with_its_buttons_and_then_the_next_lab(self):
        calls = []
        counting(calls=calls, first=10, high=1)

        @lab(x=(0, 2), y=(0, 1), presets={"both": {"x": 2, "y": 1}})
        def live(x=0, y=0, seed=0):
            calls.append((x, y, seed))
            return words(x)

        WORKER.attention.labs.append(live)
        for first in (20, 30):
            counting(calls=calls, first=first, high=1)
        calls.clear()
        run_cell()
        report(live, place="visible")
        rest()
        assert calls == [(0, 0, 0), (1, 0, 0), (2, 0, 0), (2, 1, 0), (0, 0, 1), (0, 1, 0), 20, 21]
        by_hand(live.presets["both"].click)
        assert shown(live) == 2

    def test_a_lab_that_the_reader_has_passed_gives_way_to_the_next(self):
        calls = []
        labs = [counting(calls=calls, first=first, high=1)[0] for first in (0, 10, 20)]
        WORKER.cell_starts()
        report(labs[0], place="visible")
        report(labs[0], place="above")
        calls.clear()
        WORKER.cell_ends()
        rest()
        assert calls == [10, 11, 20, 21]

    def test_the_control_under_the_pointer_comes_first(self):
        calls, gate = [], Gate()

        @lab(x=(0, 1), y=(0, 2))
        def live(x=0, y=0):
            calls.append((x, y))
            return words(x and gate())

        report(live, place="visible")
        until(gate.entered.is_set)
        report(live, control=1)
        until(lambda: len(calls) == 5)
        assert calls == [(0, 0), (1, 0), (0, 1), (0, 2), (1, 0)]

    @pytest.mark.parametrize(
        ("control", "opening", "moved", "expected"),
        [
            (Buttons(["a", "b"]), (), ("b",), [("b", "b"), ("b", "a")]),
            (Row(1, 3, "ab"), (1, 1), (2, 1), [(3, 1), (2, 2)]),
            (["a", "b", "c"], "a", "b", ["c"]),
            ([5, 1, 3], 5, 1, [3]),
            (Slider(0, 4, play=True), 0, 2, [3, 4, 1]),
        ],
    )
    def test_every_kind_of_control(self, control, opening, moved, expected):
        calls = []
        live = lab(x=control)(lambda x=opening: calls.append(x) or words(x))
        move(live, x=moved)
        rest()
        assert calls == [opening, moved, *expected]

    def test_a_preset_is_prepared_with_the_values_that_its_controls_would_give(self):
        live = lab(x=(0.0, 1.0, 1.0), y=(0.0, 1.0, 1.0), presets={"ones": {"x": 1, "y": 1}})(
            lambda x=0.0, y=0.0: words(x, y)
        )
        report(live, place="visible")
        rest()
        by_hand(live.presets["ones"].click)
        assert live.picture.headline == ["1.0", "1.0"]

    def test_it_gives_way_to_a_move(self):
        live, _ = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        assert WORKER.state is State.PREPARING
        move(live, x=5)
        assert (shown(live), gate.left.is_set()) == (5, True)

    def test_a_move_to_the_position_under_way_keeps_its_work(self):
        live, calls = counting({2: (gate := Gate())})
        move(live, x=1)
        until(gate.entered.is_set)
        slide(live, x=2)
        gate.opened.set()
        rest()
        assert (shown(live), calls.count(2)) == (2, 1)

    def test_it_gives_way_to_a_cell_and_then_starts_again(self):
        live, calls = counting({2: (gate := Gate())}, high=2)
        move(live, x=1)
        until(gate.entered.is_set)
        assert run_cell(lambda: (gate.left.is_set(), WORKER.state)) == (True, State.CELL)
        gate.opened.set()
        rest()
        assert calls == [0, 1, 2, 1, 2, 0]

    def test_it_is_bounded_in_positions(self, monkeypatch):
        monkeypatch.setattr("rlcore.labs.widgets.MOST_NEARBY", 4)
        live, calls = counting(high=500)
        move(live, x=100)
        rest()
        assert calls == [0, 100, 101, 99, 102]

    @pytest.mark.parametrize(("share", "expected"), [(0.15, list(range(6))), (0.2, list(range(7)))])
    def test_it_is_bounded_in_memory_and_never_makes_a_frame_twice(self, share, expected):
        calls = []

        @lab(x=(0, 6))
        def live(x=0):
            calls.append(x)
            ballast = np.zeros(int(share * worker.FRAME_BYTES), np.uint8)
            return replace(words(x), draw=lambda ax: len(ballast))

        report(live, place="visible")
        rest()
        assert calls == expected

    @pytest.mark.usefixtures("impatient")
    def test_nothing_shows_from_a_position_that_nobody_chose(self, capsys):
        live, calls = counting({2: lambda: 1 / 0, 3: lambda: print("unasked"), 4: spin})
        move(live, x=1)
        before = live.headline.value
        rest()
        assert (calls.count(4), 6 in calls) == (1, True)
        assert (live.headline.value, live.error, capsys.readouterr().out) == (before, None, "")
        move(live, x=2)
        assert "ZeroDivisionError" in live.error


def test_a_shared_server_can_switch_preparing_off():
    live, calls = counting()
    report(live, place="visible", control=0)
    move(live, x=3)
    rest()
    assert calls == [0, 3]


def test_plain_mode_sends_the_picture_from_the_handler_itself(monkeypatch):
    monkeypatch.setenv("RLCORE_LABS", " Plain ")
    (live, calls), senders = counting(), []
    live.image.observe(lambda _: senders.append(threading.current_thread()), "value")
    live.headline.observe(lambda _: senders.append(threading.current_thread()), "value")
    for x in (3, 4, 3):
        slide(live, x=x)
        assert (shown(live), WORKER.state) == (x, State.RESTING)
    assert (calls, set(senders)) == ([0, 3, 4], {threading.current_thread()})


def test_colab_gets_plain_mode_and_an_unknown_mode_is_refused(monkeypatch):
    monkeypatch.delenv("RLCORE_LABS")
    monkeypatch.setitem(sys.modules, "google.colab", sys)
    assert counting()[0].mode == "plain"
    monkeypatch.setenv("RLCORE_LABS", "off")
    with pytest.raises(ValueError, match=r"RLCORE_LABS must be one of 'ahead'.*not 'off'"):
        counting()


def test_kept_pictures_go_when_a_cell_runs_and_a_move_waits_for_the_cell():
    scale = [1]
    live = lab(x=(0, 5))(lambda x=0: words(x * scale[0]))
    move(live, x=1)
    move(live, x=2)
    cell = threading.Thread(target=WORKER.cell_starts)
    cell.start()
    cell.join()
    slide(live, x=1)
    assert text_of(live.status) == "Shown at: x = 2. Waiting for a cell to finish…"
    scale[0] = 10
    WORKER.cell_ends()
    settle(live)
    assert shown(live) == 10


def test_a_move_made_by_code_is_finished_when_its_line_is():
    scale = [1]
    live = lab(x=(0, 5))(lambda x=0: words(x * scale[0]))
    WORKER.cell_starts()
    for x, expected in (1, 1), (2, 4), (1, 3):
        slide(live, x=x)
        assert shown(live) == expected
        scale[0] += 1


def test_a_labs_function_cannot_make_a_lab():
    assert "must not make or move a lab" in lab()(lambda: counting()).error


class TestACallThatCannotBeStopped:
    @pytest.fixture
    def stuck(self):
        entered, released = threading.Event(), threading.Event()

        @lab(x=(0, 2))
        def live(x=0):
            return replace(words(x), draw=lambda ax: x == 1 and (entered.set(), released.wait()))

        slide(live, x=1)
        until(entered.is_set)
        yield live, released.set
        released.set()

    @pytest.mark.usefixtures("impatient")
    def test_the_next_picture_waits_for_it_and_says_why(self, stuck):
        live, release = stuck
        slide(live, x=2)
        until(lambda: "a call that cannot be stopped" in text_of(live.status))
        release()
        settle(live)
        assert shown(live) == 2

    def test_a_cell_waits_for_it_and_keeps_its_matplotlib_settings(self, stuck, monkeypatch):
        threading.Timer(0.3, stuck[1]).start()
        run_cell(lambda: monkeypatch.setitem(mpl.rcParams, "axes.titlepad", 33))
        slide(stuck[0], x=2)
        rest()
        assert mpl.rcParams["axes.titlepad"] == 33


class TestAnEndlessLoop:
    def test_the_lab_says_so_and_can_be_stopped(self, monkeypatch):
        monkeypatch.setattr(worker, "SUSPECT", 0.1)
        live, _ = counting({4: spin})
        slide(live, x=4)
        until(lambda: live.buttons["stop"].layout.display is None)
        assert "Is this an endless loop?" in live.status.value
        click(live, "stop")
        assert live.error.startswith("Stopped: you pressed stop. (line ")
        move(live, x=1)
        assert (shown(live), live.buttons["stop"].layout.display) == (1, "none")

    @pytest.mark.parametrize("where", ["function", "draw"])
    def test_the_other_labs_work(self, where):
        entered = threading.Event()

        def loop(x):
            if x:
                entered.set()
                spin()

        @lab(x=(0, 1))
        def live(x=0):
            loop(x and where == "function")
            return replace(words(x), draw=lambda ax: loop(x))

        other, _ = counting()
        slide(live, x=1)
        until(entered.is_set)
        move(other, x=2)
        assert shown(other) == 2

    def test_moving_on_ends_it(self):
        live, calls = counting({4: spin})
        slide(live, x=4)
        until(lambda: 4 in calls)
        move(live, x=1)
        assert shown(live) == 1

    @pytest.mark.usefixtures("impatient")
    @pytest.mark.parametrize("mode", ["on-demand", "plain"])
    def test_it_is_stopped_in_the_end(self, mode, monkeypatch):
        monkeypatch.setenv("RLCORE_LABS", mode)
        live, _ = counting({4: spin})
        move(live, x=4)
        assert "far too long. Does a loop never end?" in live.error

    @pytest.mark.usefixtures("impatient")
    def test_at_the_opening_value_it_is_stopped_too_and_the_next_move_works(self):
        live, _ = counting({0: spin})
        assert "far too long" in live.error and "in spin" in live.error
        move(live, x=1)
        assert shown(live) == 1

    def test_it_is_stopped_before_it_fills_the_memory(self, monkeypatch):
        def hoard():
            heap = []
            while len(heap) < 500:  # Should the limit fail, the test must not fill it either.
                heap.append(b"x" * 1_000_000)
                time.sleep(0.005)

        monkeypatch.setattr(worker, "MEGABYTES", 50)
        assert "over 50 MB of memory" in counting({0: hoard})[0].error


class TestPlay:
    @pytest.fixture(params=["on-demand", "plain"])
    def live(self, request, monkeypatch):
        monkeypatch.setenv("RLCORE_LABS", request.param)
        return lab(x=Slider(0, 3, play=True), y=(0, 1))(lambda x=0, y=0: words(x, 1 / (1 - y)))

    def press(self, live):
        by_hand(live.controls["x"].play_button.click)
        rest()

    def answer_cue(self, live):
        report(live, cue=int(live.page.cue.value.split('"')[1]))
        rest()

    def state(self, live):
        return shown(live), live.controls["x"].play_button.description

    def test_it_shows_every_stop_ends_at_the_last_and_starts_again(self, live):
        assert (self.state(live), live.page.cue.value) == ((0, "play"), "")
        states = []
        for step in (self.press, self.answer_cue, self.answer_cue, self.answer_cue, self.press):
            step(live)
            states.append(self.state(live))
        assert states == [(1, "pause"), (2, "pause"), (3, "play"), (3, "play"), (0, "pause")]

    @pytest.mark.parametrize("reason", ["pause", "left the screen", "moved", "reset"])
    def test_it_pauses(self, live, reason):
        self.press(live)
        {
            "pause": lambda: self.press(live),
            "left the screen": lambda: report(live, showing=False),
            "moved": lambda: move(live, x=0),
            "reset": lambda: click(live, "reset"),
        }[reason]()
        rest()
        stop = shown(live)
        self.answer_cue(live)
        assert self.state(live) == (stop, "play")

    def test_it_pauses_at_an_error(self, live):
        self.press(live)
        move(live, y=1)
        rest()
        assert live.controls["x"].play_button.description == "play"


def test_a_job_leaves_the_interpreter_as_it_found_it():
    before = sys.stdout, sys.stderr, sys.getswitchinterval()
    live, _ = counting()
    move(live, x=2)
    rest()
    until(lambda: (sys.stdout, sys.stderr, sys.getswitchinterval()) == before)
