import pytest

from rlcore.labs import follower
from tests.labs.hand import until


@pytest.fixture(autouse=True)
def on_demand(monkeypatch):
    """Only the tests of working ahead pay for it, and no lab works on into the next test."""
    monkeypatch.setenv("RLCORE_LABS", "on-demand")
    yield
    follower.cell_starts()
    for each in list(follower._followers):
        each.stop()
    follower.cell_ends()
    until(lambda: not any(each.working for each in follower._followers))


@pytest.fixture
def ahead(monkeypatch):
    monkeypatch.delenv("RLCORE_LABS")
    monkeypatch.setattr(follower, "AHEAD_SECONDS", 600)  # however slow the machine is
