import pytest

from rlcore import _progress
from rlcore._progress import WATCHER, progress, pulse


@pytest.fixture
def heard():
    shares = []
    token = WATCHER.set(shares.append)
    yield shares
    WATCHER.reset(token)


def test_an_inner_loop_is_one_unit_of_the_outer(heard):
    with progress(4, "agent") as outer:
        outer(1)
        with progress(10, "step") as inner:
            inner(5)
            pulse()
    assert heard == [0.25, 0.375, None]


@pytest.mark.parametrize(("patience", "off", "shown"), [(0, "", 1), (0, "1", 0), (600, "", 0)])
def test_only_a_long_call_shows_a_bar(patience, off, shown, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "PATIENCE", patience)
    monkeypatch.setenv("RLCORE_NO_PROGRESS", off)
    with progress(10, "step") as report:
        report(3)
    assert capsys.readouterr().err.count("3/10") == shown
