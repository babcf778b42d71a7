"""Settings for the whole test run, the notebooks included."""

import contextlib
import os
import queue
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from nbval.plugin import IPyNbFile

from tests.support import HOMEWORK, LESSONS, ROOT, SHIPPED, lab_names

BROWSER = ROOT / "tests" / "browser"

# Workers and kernels inherit these.
os.environ["RLCORE_NO_PROGRESS"] = "1"  # A bar would fail strict nbval.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")]))
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"  # Each core has a worker of its own.

matplotlib.use("agg")  # On a desktop, pyplot would choose a backend with windows.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Notebook(IPyNbFile):
    """One execution of a lesson serves both nbval and the test of its labs."""

    def collect(self):
        yield from super().collect()
        if self.path in LESSONS:
            yield Labs.from_parent(self, name="labs")

    def setup(self):
        try:
            super().setup()
        except RuntimeError:  # Kernels that start together may have been given the same port.
            super().setup()


class Labs(pytest.Item):
    """Works a lesson's labs in the kernel in which nbval has just run its cells."""

    def runtest(self):
        request = self.parent.kernel.execute_cell_input(
            "from tests.lessons.lab_driver import work_all\n"
            f"await work_all(full={self.config.getoption('--full')})"
        )
        # nbval reads a cell's messages only once it has ended, by when those of so many pictures
        # may have overflowed their queue; and it ignores what background work says.
        printed, complaints = "", ""
        while True:
            message = self.next_message()
            content, ours = message["content"], message["parent_header"].get("msg_id") == request
            if message["msg_type"] == "error":
                complaints += "\n".join(content["traceback"])
            elif message["msg_type"] == "stream" and content["name"] == "stderr":
                complaints += content["text"]
            elif message["msg_type"] == "stream":
                printed += content["text"]
            elif ours and content.get("execution_state") == "idle":
                break
        if complaints:
            pytest.fail(complaints, pytrace=False)
        if printed != f"{(count := len(lab_names(self.path)))}\n":
            pytest.fail(f"of {count} labs, the driver worked {printed!r}", pytrace=False)

    def next_message(self):
        for _ in range(round(self.config.getoption("--nbval-cell-timeout"))):
            assert self.parent.kernel.is_alive(), "the kernel has died"
            with contextlib.suppress(queue.Empty):
                return self.parent.kernel.kc.get_iopub_msg(timeout=1)
        pytest.fail("the kernel has fallen silent", pytrace=False)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="treat a skipped test as a failure")
    parser.addoption("--full", action="store_true", help="add browsers, corners and more seeds")


def pytest_xdist_auto_num_workers(config):
    """Workers take seconds to start, so files that are asked for by name do without."""
    return None if any(Path(argument).is_dir() for argument in config.args) else 0


def pytest_ignore_collect(collection_path):
    """Checkpoints, copies and assignments are not for nbval."""
    if collection_path.suffix == ".ipynb" and collection_path not in SHIPPED + HOMEWORK:
        return True
    return None


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    found = yield
    return [
        Notebook.from_parent(parent, path=file_path) if isinstance(file, IPyNbFile) else file
        for file in found
    ]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # A group stays on one worker, in order: a notebook's cells share a kernel, a file's tests
    # share their simulations, and two browsers at once would starve each other.
    for item in items:
        in_browser = BROWSER in item.path.parents
        group = "browser" if in_browser else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
        if in_browser or item.path in HOMEWORK:
            item.add_marker(pytest.mark.full)
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_sessionfinish(session):
    if not session.config.getoption("--no-skips") or hasattr(session.config, "workerinput"):
        return  # Workers pass their reports on to the main process, which gives the verdict.
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter.stats.get("skipped"):
        reporter.write_line("\nFAILED: --no-skips is set, and some tests were skipped")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
