"""Catches what a reader's code prints, and leaves alone what any other thread prints."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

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
_catching: list[Printed] = []
_lock = threading.Lock()


class _Fork:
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


@contextmanager
def caught() -> Iterator[Printed]:
    printed = Printed()
    with _lock:
        _catching.append(printed)
        for name in ("stdout", "stderr"):
            if not isinstance(stream := getattr(sys, name), _Fork):
                setattr(sys, name, _Fork(stream))
    token = _catcher.set(printed)
    try:
        yield printed
    finally:
        _catcher.reset(token)
        with _lock:
            _catching.remove(printed)
            for name in () if _catching else ("stdout", "stderr"):
                if isinstance(fork := getattr(sys, name), _Fork):
                    setattr(sys, name, fork.stream)


@contextmanager
def displays_printed() -> Iterator[None]:
    """In a notebook, what is displayed is printed instead, so that it too can be cut short."""

    def hook(message: Any) -> None:
        print(message["content"].get("data", {}).get("text/plain", ""))

    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    publisher: Any = getattr(shell, "display_pub", None)
    if hooked := hasattr(publisher, "register_hook"):
        publisher.register_hook(hook)
    try:
        yield
    finally:
        if hooked:
            publisher.unregister_hook(hook)
