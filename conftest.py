"""Settings for the whole test run, the notebooks included."""

import os

import pytest
from hypothesis import settings

os.environ["RLCORE_NO_PROGRESS"] = "1"  # Kernels inherit it; a bar would fail strict nbval.

collect_ignore = ["tests/released/notebooks"]  # Their stored figures are another release's.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="treat a skipped test as a failure")
    parser.addoption("--full", action="store_true", help="add browsers, corners and more seeds")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nFAILED: --no-skips is set, and some tests were skipped")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
