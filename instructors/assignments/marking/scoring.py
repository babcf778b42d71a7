"""Copies a student's agent out of their kernel (`save`), and scores it in a new process (`main`).

Both work in a temporary folder. It holds `work`, where the notebook ran; `fresh`, an untouched
copy of the assignment's files; `agent.pickle`; and `outcome.json`.
"""

import functools
import io
import json
import linecache
import marshal
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

CachedFunction = type(functools.cache(len))
# These may come from the marking computer, or from the copying, and not from a student's mistake.
NOT_THE_AGENTS_FAULT = (NameError, ImportError, OSError, MemoryError)


class AgentPickler(cloudpickle.Pickler):
    """cloudpickle copies the notebook's classes and functions with the globals that they use.
    Modules are only named, so they are imported afresh. This adds what it cannot copy."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # This keeps the cell's name, for the error's lines.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, InteractiveShell):  # for get_ipython() and magics
            return InteractiveShell.instance, ()
        if isinstance(value, io.TextIOBase) and not value.closed and not value.readable():
            return open, (os.devnull, "w")  # sys.stdout or a log file
        if isinstance(value, CachedFunction) and value.__module__ == "__main__":
            return with_cache, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def with_cache(function: Callable, parameters: dict[str, Any]) -> Callable:
    return functools.lru_cache(**parameters)(function)


def save(score_submission: Callable, folder: str) -> None:
    """Runs in the student's kernel. The function refers to the agent, so that is saved with it."""
    # IPython keeps the text of each cell in linecache, with None as the time of the file.
    cells = {name: entry for name, entry in linecache.cache.items() if entry[1:2] == (None,)}
    buffer = io.BytesIO()
    AgentPickler(buffer).dump((score_submission, cells))
    Path(folder, "agent.pickle").write_bytes(buffer.getvalue())


def describe(error: BaseException, cells: dict[str, tuple]) -> str:
    """The error and the lines of the notebook that led to it, with no values of variables."""
    linecache.cache.update(cells)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in cells]
    lines = [f"In {frame.name}, line {frame.lineno}: {frame.line}\n" for frame in frames[-10:]]
    return "".join(lines + traceback.format_exception_only(error)).strip()[:5000]


def score(folder: Path, seed: int) -> tuple[float | None, str]:
    """The marks, or None if the agent cannot be marked; and the text for the feedback."""
    # The student's own modules come last, so that they replace none of ours.
    sys.path = [str(folder / "fresh"), *sys.path, str(folder / "work")]
    # An agent may call display() or a magic.
    InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    try:
        score_submission, cells = pickle.loads((folder / "agent.pickle").read_bytes())
    except Exception as error:
        return None, f"The answer could not be copied out of the notebook.\n{describe(error, {})}"

    # The mark can then be repeated, even if the agent does not draw from its `rng`.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        report = score_submission(seed)
    except NOT_THE_AGENTS_FAULT as error:
        return None, f"Something that the answer needs is missing.\n{describe(error, cells)}"
    except (Exception, SystemExit) as error:
        return 0.0, f"The code failed, which gives 0 marks.\n{describe(error, cells)}"

    marks = getattr(report, "marks", None)
    if isinstance(marks, int | float | np.number) and marks >= 0:
        return float(marks), str(report)
    return None, f"score_submission must return a report with marks of 0 or more, not {marks!r}."


def main() -> None:
    folder, seed = Path(sys.argv[1]), int(sys.stdin.read())
    (folder / "outcome.json").write_text(json.dumps(score(folder, seed)), "utf-8")


if __name__ == "__main__":
    main()
