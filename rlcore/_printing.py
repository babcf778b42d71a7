"""Catches what a reader's code prints, and leaves alone what any other thread prints."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from contextvars import ContextVar
from typing import Any, TextIO, cast

MOST_LINES, MOST_LETTERS = 8, 1000


class Printed:
    """The start of all that was written, and a count of the lines."""

    def __init__(self) -> None:
        self._start, self._lines, self._letters = "", 0, 0

    def write(self, text: str) -> int:
        self._start += text[: MOST_LETTERS - len(self._start)]
        self._lines += text.count("\n")
        self._letters += len(text)
        return len(text)

    def lines(self) -> list[str]:
        every = self._start.splitlines()
        if len(every) <= MOST_LINES and self._letters <= MOST_LETTERS:
            return every
        return [*every[:MOST_LINES], f"… cut short; lines printed: {max(self._lines, 1):,}"]


_catcher: ContextVar[Printed | None] = ContextVar("catcher", default=None)


class _Stream:
    """Stands in for sys.stdout or sys.stderr, which all threads share."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> Any:
        return (_catcher.get() or self.stream).write(text)

    def flush(self) -> None:
        if _catcher.get() is None:
            self.stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def display_publisher() -> Any:
    """What sends a cell's outputs to a notebook, or None outside a notebook's kernel."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell.display_pub if hasattr(shell, "kernel") else None


def _print_display(message: Any) -> None:
    print(message["content"].get("data", {}).get("text/plain", ""))


@contextmanager
def caught() -> Iterator[Printed]:
    """Collect what this thread prints. What it displays in a notebook is collected as text."""
    printed = Printed()
    with ExitStack() as stack:
        stack.callback(_catcher.reset, _catcher.set(printed))
        stack.enter_context(redirect_stdout(cast(TextIO, _Stream(sys.stdout))))
        stack.enter_context(redirect_stderr(cast(TextIO, _Stream(sys.stderr))))
        if hasattr(publisher := display_publisher(), "register_hook"):
            publisher.register_hook(_print_display)
            stack.callback(publisher.unregister_hook, _print_display)
        yield printed
