"""Settings for the whole test run, the notebooks included."""

import os

import pytest
from hypothesis import settings

os.environ["RLCORE_NO_PROGRESS"] = "1"  # Kernels inherit it; a bar would fail strict nbval.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="treat a skipped test as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nFAILED: --no-skips is set, and some tests were skipped")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
