"""What labs keep, within one budget for the kernel: pictures, and the results of library calls."""

import copy
import gc
import hashlib
import inspect
import io
import pickle
import sys
import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from rlcore.tasks import Task

BUDGET = 32_000_000  # bytes
LARGE = 50_000  # bytes; from this size, an array that several entries share counts once


@dataclass(frozen=True)
class _Entry:
    value: Any
    small: int
    large: dict[int, int]  # bytes by identity
    held: bool = False


class Shelf:
    """When it is full, whatever was used longest ago goes, unless it is held."""

    def __init__(self) -> None:
        self._entries: dict[Any, _Entry] = {}
        self._lock = threading.Lock()
        self.intake = 0  # all the bytes that were ever added

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if (entry := self._entries.pop(key, None)) is None:
                return None
            self._entries[key] = entry
            return entry.value

    def put(self, key: Hashable, value: object) -> None:
        entry = _weighed(value)
        if _size([entry]) > BUDGET / 2:
            return  # It would push out all the rest.
        with self._lock:
            before = self.size
            self._entries[key] = entry
            self.intake += self.size - before
            while self.size > BUDGET:
                del self._entries[next(k for k, e in self._entries.items() if not e.held)]

    def hold(self, key: Hashable) -> None:
        """Keep an entry until it is dropped, as long as all such take half the budget at most."""
        with self._lock:
            held = [entry for k, entry in self._entries.items() if entry.held or k == key]
            if key in self._entries and _size(held) <= BUDGET / 2:
                self._entries[key] = replace(self._entries[key], held=True)

    def drop(self, unwanted: Callable[[Any], bool]) -> None:
        with self._lock:
            self._entries = {key: e for key, e in self._entries.items() if not unwanted(key)}

    @property
    def size(self) -> int:
        return _size(self._entries.values())


def _size(entries: Collection[_Entry]) -> int:
    large = {name: size for entry in entries for name, size in entry.large.items()}
    return sum(entry.small for entry in entries) + sum(large.values())


SHELF = Shelf()


def _weighed(value: object) -> _Entry:
    """The memory that a value keeps alive, apart from modules, classes and their globals."""
    small, large, seen, waiting = 0, {}, set(), [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen.add(id(item))
        if (size := sys.getsizeof(item) if not hasattr(type(item), "memory_usage") else 0) < LARGE:
            small += size
        else:
            large[id(item)] = size
        if isinstance(item, np.ndarray):
            waiting += [item.base, *(item.flat if item.dtype == object else ())]
        elif isinstance(item, FunctionType):
            waiting += [item.__closure__, item.__defaults__]
        else:
            waiting += gc.get_referents(item)
    return _Entry(value, small, large)


class _Fingerprinter(pickle.Pickler):
    """Pickles only what is sure to behave alike next time: data, and this library's objects. A
    reader's own class or function may depend on anything."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tasks: list[Task] = []
        self.methods: list[object] = []  # A cell may replace one, to try another rule.

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, Task) and type(value).__module__.startswith("rlcore."):
            self.tasks.append(value)  # It never changes, so it stands for itself.
            return 0
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            package = value.__module__.partition(".")[0]
            if package not in ("rlcore", "numpy", "builtins", "copyreg"):
                raise pickle.PicklingError
            for kind in value.__mro__ if isinstance(value, type) and package == "rlcore" else ():
                self.methods += [m.__code__ for m in vars(kind).values() if inspect.isfunction(m)]
        return NotImplemented


def reuse(owner: object, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Make a library call, unless the owner has made an equal one. The caller gets a copy of its
    own, and may edit it."""
    file = io.BytesIO()
    printer = _Fingerprinter(file)
    try:
        arguments = inspect.signature(function).bind(*args, **kwargs).arguments
        printer.dump(arguments)
    except (pickle.PicklingError, TypeError, AttributeError):
        return function(*args, **kwargs)
    if arguments.get("seed", 0) is None:
        return function(*args, **kwargs)
    digest = hashlib.sha256(file.getbuffer()).digest()
    key = owner, "call", function, digest, *printer.tasks, *printer.methods

    def copied(result: Any) -> Any:
        return copy.deepcopy(result, {id(task): task for task in printer.tasks})

    if (known := SHELF.get(key)) is not None:
        return copied(known)
    result = function(*args, **kwargs)
    SHELF.put(key, copied(result))
    return result
