import pytest

from rlcore.labs.worker import WORKER


@pytest.fixture(autouse=True)
def on_demand(monkeypatch):
    """Only the tests of preparing pay for it, and no lab works on into the next test."""
    monkeypatch.setenv("RLCORE_LABS", "on-demand")
    yield
    WORKER.cell_starts()
    WORKER.chosen.clear()
    WORKER.attention.__init__()
    WORKER.cell_ends()


@pytest.fixture
def ahead(monkeypatch):
    monkeypatch.delenv("RLCORE_LABS")
