import contextlib
import importlib
import sys
import threading
import time
import weakref

import numpy as np
import pytest

from rlcore._stopping import Failure, Stopped, Watchdog, attempt, beat


def loop():
    while True:
        pass


def loop_that_catches_everything():
    while True:
        try:
            sum(range(99))
        except BaseException:
            continue


def loops_that_catch_everything():
    while True:
        try:
            loop_that_catches_everything()
        except BaseException as error:
            print(error)


def wait_for_ever():
    while True:
        time.sleep(0.01)


@pytest.mark.parametrize("call", [loop, loop_that_catches_everything, loops_that_catch_everything])
def test_an_endless_loop_is_stopped_by_its_cpu_time(call):
    failure = Watchdog(1e9, 400, cpu_seconds=0.1).run(lambda: attempt(call))
    assert failure.stopped
    assert "far too long" in failure.what
    assert f", in {call.__name__}" in failure.where


def test_a_stop_that_is_caught_comes_again_at_the_next_line():
    lines = []

    def goes_on():
        with contextlib.suppress(BaseException):
            loop()
        lines.append("after the stop")

    with pytest.raises(Stopped):
        Watchdog(1e9, 400, cpu_seconds=0.1).run(goes_on)
    assert not lines
    assert sys.gettrace() is None


def test_endless_waiting_is_stopped_by_the_clock():
    with pytest.raises(Stopped, match="far too long"):
        Watchdog(0.2, 400, cpu_seconds=0.1).run(wait_for_ever)


def test_a_loop_that_fills_the_memory_is_stopped():
    def fill():
        arrays = []
        while True:
            arrays.append(np.ones(10**5))

    with pytest.raises(Stopped, match="over 50 MB"):
        Watchdog(1e9, 50).run(fill)


@pytest.mark.parametrize("native_ids", [True, False], ids=["Linux and Windows", "macOS"])
def test_only_the_cpu_time_of_the_watched_thread_counts(native_ids, monkeypatch):
    if not native_ids:
        monkeypatch.setattr(threading, "get_native_id", lambda: -1)

    def work():
        while time.thread_time() < 0.5:
            pass

    def wait_for_another_thread():
        other = threading.Thread(target=work)
        other.start()
        while other.is_alive():
            other.join(0.05)
        return "finished"

    assert Watchdog(1e9, 400, cpu_seconds=0.1).run(wait_for_another_thread) == "finished"
    with pytest.raises(Stopped):
        Watchdog(1e9, 400, cpu_seconds=0.1).run(loop)


def test_each_beat_starts_the_time_limit_again():
    def work():
        end = time.thread_time() + 0.5
        while time.thread_time() < end:
            beat()
        return "finished"

    assert Watchdog(1e9, 400, cpu_seconds=0.2).run(work) == "finished"


def test_the_call_after_a_stopped_one_runs_normally():
    def both():
        return attempt(loop).stopped, attempt(lambda: time.sleep(0.4) or "finished")

    assert Watchdog(1e9, 400, cpu_seconds=0.1).run(both) == (True, "finished")


def test_another_thread_can_cancel_a_call():
    watchdog = Watchdog(1e9, 400)
    threading.Timer(0.05, watchdog.cancel, ["no longer needed"]).start()
    with pytest.raises(Stopped, match="no longer needed"):
        watchdog.run(loop)


def test_a_stop_that_arrives_in_a_finalizer_prints_nothing_and_comes_again(monkeypatch):
    def fail():
        raise ValueError("a finalizer's own error")

    def work():
        weakref.finalize(set(), fail)
        weakref.finalize(set(), loop)
        loop()

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reported.append(report.exc_type))
    with pytest.raises(Stopped):
        Watchdog(1e9, 400, cpu_seconds=0.1).run(work)
    assert reported == [ValueError]


def test_an_import_of_a_library_is_finished_first(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "slow_library.py").write_text("import time\nfor _ in range(60):\n  time.sleep(0.01)")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(Stopped):
        Watchdog(0.1, 400).run(lambda: (importlib.import_module("slow_library"), loop()))
    assert sys.modules.pop("slow_library", None)


def test_an_endless_loop_in_an_import_of_the_users_own_file_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "my_agent.py").write_text("while True:\n  x = 1")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(Stopped):
        Watchdog(0.1, 400).run(lambda: importlib.import_module("my_agent"))


def test_a_failure_names_the_users_line_and_not_a_librarys():
    def mistaken():
        return np.linspace(0, 1, -1)

    failure = attempt(mistaken)
    assert isinstance(failure, Failure) and not failure.stopped
    assert failure.what.startswith("ValueError: ")
    assert failure.where.endswith(", in mistaken: return np.linspace(0, 1, -1)")


def test_an_interrupt_is_not_caught():
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Watchdog(1e9, 400).run(lambda: attempt(interrupted))
