"""Tells whether two problems are the same, whoever wrote their class and without keeping them."""

import hashlib
from collections.abc import Iterator
from numbers import Real
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(problem: object) -> dict[str, str]:
    """A digest of each attribute and method. Equal problems that were built apart agree in all."""
    members: dict[str, Any] = {}
    for holder in (*reversed(type(problem).__mro__), problem):
        members |= vars(holder)
    digests = {}
    for name, value in members.items():
        if not name.startswith(("__", "_abc_")):
            digest = hashlib.sha1(usedforsecurity=False)
            for piece in _pieces(value, {id(problem): problem}):
                digest.update(f"{piece};".encode() if isinstance(piece, str) else piece)
            digests[name] = digest.hexdigest()
    return digests


def _pieces(value: Any, above: dict[int, Any]) -> Iterator[Any]:
    """The value's contents, as text and bytes. A pickle would not do: it refuses a lambda, and it
    differs between equal values when one of them holds the same object twice."""
    if isinstance(value, Real):
        yield repr(int(value) if float(value).is_integer() else float(value))  # type: ignore[call-overload]
    elif isinstance(value, str | bytes | None):
        yield ascii(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        yield from (str(value.shape), np.ascontiguousarray(value).ravel().view(np.uint8))
    elif isinstance(value, type | ModuleType):
        yield value.__name__
    # SciPy's distributions hold NumPy's global RandomState, which is no part of the problem.
    elif id(value) not in above and len(above) < 100 and type(value) is not np.random.RandomState:
        parts = _parts(value)
        yield str(len(parts))
        for part in parts:
            yield from _pieces(part, above | {id(value): value})


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, dict):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, value.__closure__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    try:
        if isinstance(value, CellType):
            return [value.cell_contents]
        maker, *contents = value.__reduce_ex__(4)
    except Exception:  # It does not show its contents.
        return [type(value)]
    contents = [list(part) if isinstance(part, Iterator) else part for part in contents]
    return [getattr(maker, "__name__", maker), *contents]
