"""Running notebooks from top to bottom, each in a kernel of its own."""

import asyncio
import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from rlcore.saving import MARK

MOST_KERNELS = 4
# Each kernel has one core, and prepares no picture that nobody has asked for.
ENVIRONMENT = {"RLCORE_NO_PROGRESS": "1", "RLCORE_LABS": "on-demand", "OMP_NUM_THREADS": "1"}


def run(notebooks: Mapping[Path, Any], after_cell: Callable[..., None] | None = None) -> None:
    """Fill in the outputs of each notebook, which runs in the folder of its path. The first one
    that fails stops the others."""

    async def run_all() -> None:
        cores = asyncio.Semaphore(min(os.cpu_count() or 1, MOST_KERNELS))

        async def run_in_turn(path: Path) -> None:
            async with cores:
                await _run(path, notebooks[path], after_cell)

        async with asyncio.TaskGroup() as tasks:
            for path in notebooks:
                tasks.create_task(run_in_turn(path))

    try:
        # The default event loop on Windows cannot wait for a kernel's sockets.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(run_all())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _run(path: Path, notebook: Any, after_cell: Callable[..., None] | None) -> None:
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
        on_cell_executed=after_cell,
    )
    try:
        await client.async_execute(env=os.environ | ENVIRONMENT, stderr=subprocess.DEVNULL)
    except CellExecutionError as error:
        raise ValueError(f"{path} failed with {error.ename}: {error.evalue}") from None
    except (RuntimeError, AssertionError):  # On Ctrl-C, nbclient asserts that it has a kernel.
        raise ValueError(f"{path} failed: its kernel died or was interrupted") from None
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    of_labs = [output.data for output in outputs if MARK in output.get("metadata", {})]
    # A lab has two outputs: its picture, and then its words or its error.
    for picture, words in zip(of_labs[::2], of_labs[1::2], strict=True):
        if "image/png" not in picture:
            raise ValueError(f"{path} failed: a lab shows {words['text/plain']}")
