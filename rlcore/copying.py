"""Copies of a user's agent, learner or problem, so that each run behaves as a run on its own would.

`copy.deepcopy` is not enough. Its copies would share the lists that belong to the class, their
lambdas would still refer to the original, and their generators would all draw the same numbers.
"""

import io
import pickle
import random
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from rlcore import _progress

T = TypeVar("T")

GENERATORS = np.random.Generator | np.random.RandomState | random.Random
DATA = int, float, list, dict, set, np.ndarray


def copy_for_run(original: T, rng: np.random.Generator) -> T:
    copy: T = _Template(original, rng).copy()
    return copy


def start_copies(original: T, count: int, rng: np.random.Generator, *arguments: Any) -> list[T]:
    """Independent copies, each after a call of its `start(*arguments)`."""
    template, copies = _Template(original, rng), []
    for _ in range(count):
        _progress.pulse()
        copy = template.copy()
        copy.start(*arguments)
        # A generator that `start` makes from a fixed seed would also be the same in every run.
        for name, value in vars(copy).items():
            if isinstance(value, GENERATORS) and value is not rng:
                vars(copy)[name] = _generator_like(value, rng)
        copies.append(copy)
    return copies


def _generator_like(old: object, rng: np.random.Generator) -> object:
    """A generator of the same kind, whose numbers follow from the seed of `rng`."""
    (new,) = rng.spawn(1)
    if isinstance(old, random.Random):
        return random.Random(new.bytes(16))
    if isinstance(old, np.random.RandomState):
        return np.random.RandomState(new.bit_generator)
    return new


def _class_data(original: object) -> dict[str, Any]:
    """The attributes of an object's class that are data, and not methods."""
    members: dict[str, Any] = {}
    for kind in reversed(type(original).__mro__):
        members |= vars(kind)
    return {
        name: value
        for name, value in members.items()
        if not name.startswith(("__", "_abc_")) and not hasattr(value, "__get__")
    }


class ClassData:
    """Code that changes `MyAgent.N`, and not `self.N`, goes past its copy to the class itself."""

    def __init__(self, original: object) -> None:
        self.kind, data = type(original), _class_data(original)
        names = [name for name, value in data.items() if isinstance(value, DATA)]
        self.before = {name: self._pickled(name) for name in names}

    def _pickled(self, name: str) -> bytes:
        return bytes(cloudpickle.dumps(getattr(self.kind, name)))

    def check_unchanged(self) -> None:
        for name, before in self.before.items():
            if self._pickled(name) != before:
                raise ValueError(
                    f"{self.kind.__name__}.{name} must not change while it learns, because all "
                    f"runs share the class. Write self.{name}, so that each run has its own"
                )


class _Template(cloudpickle.Pickler):  # type: ignore[misc]
    """An object that is pickled once, and unpickled for each copy."""

    def __init__(self, original: object, rng: np.random.Generator) -> None:
        self.file, self.rng = io.BytesIO(), rng
        self.shared: list[object] = []  # what all copies refer to
        super().__init__(self.file)
        try:
            self.dump((original, _class_data(original)))
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                f"{type(original).__name__} must be an object that can be copied, since each run "
                f"gets a copy ({error}). Create that part in start, and not in __init__."
            ) from None

    def persistent_id(self, value: object) -> int | None:
        """Classes, modules and top-level functions are shared, and generators are replaced."""
        top_level = isinstance(value, FunctionType) and "<locals>" not in value.__qualname__
        if isinstance(value, GENERATORS):
            self.shared.append(_generator_like(value, self.rng))
        elif top_level or isinstance(value, type | ModuleType):
            self.shared.append(value)
        else:
            return None
        return len(self.shared) - 1

    def copy(self) -> Any:
        copy, class_data = _Reader(self.file.getvalue(), self.shared).load()
        for name, value in class_data.items():
            if not isinstance(value, str | int | float | None):
                vars(copy).setdefault(name, value)
        return copy


class _Reader(pickle.Unpickler):
    def __init__(self, content: bytes, shared: list[object]) -> None:
        super().__init__(io.BytesIO(content))
        self.shared = shared

    def persistent_load(self, index: int) -> object:
        return self.shared[index]
