"""Argument checks. Each error names the argument, its value and what is allowed."""

import reprlib
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

LARGEST = 1e12  # Squares and long sums of numbers this large are still far from overflow.

_brief = reprlib.Repr()
_brief.maxother = _brief.maxstring = 80
brief = _brief.repr


def number(
    name: str,
    value: Any,
    low: float = -LARGEST,
    high: float = LARGEST,
    *,
    above: float | None = None,
) -> float:
    """A number in [low, high], or in (above, high]."""
    value = plain(value)
    real = _is_real(value)
    if real and low <= value <= high and (above is None or value > above):  # NaN fails too
        return float(value)
    span = f"[{low:g}, {high:g}]" if above is None else f"({above:g}, {high:g}]"
    raise (ValueError if real else TypeError)(
        f"{name} must be a number in {span}, not {brief(value)}"
    )


def step_size(alpha: Any) -> float | None:
    """A constant step size, or None for sample averages."""
    return None if alpha is None else number("alpha", alpha, above=0, high=1)


def count(name: str, value: Any, high: int, low: int = 1) -> int:
    """A whole number from low to high. 5e5 is one."""
    value = plain(value)
    real = _is_real(value)
    if real and low <= value <= high and value == int(value):
        return int(value)
    raise (ValueError if real else TypeError)(
        f"{name} must be a whole number from {low:,} to {high:,}, not {brief(value)}"
    )


def plain(value: Any) -> Any:
    """A NumPy number as a Python one, whose sums cannot wrap round."""
    return value.item() if isinstance(value, np.number) else value


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def numbers(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> NDArray[Any]:
    """A fresh, non-empty array of floats in [low, high]."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name} must be an array of numbers, not {brief(value)}") from None
    if array.size == 0:
        raise ValueError(f"{name} must hold at least one number, not {brief(value)}")
    outside = ~((low <= array) & (array <= high))
    if outside.any():
        place = ", ".join(map(str, np.argwhere(outside)[0]))
        raise ValueError(
            f"{name} must hold numbers in [{low:g}, {high:g}], "
            f"not {array[outside][0]:g}" + (f" (at {name}[{place}])" if place else "")
        )
    return array


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(name: str, value: T, options: Collection[T]) -> T:
    if not any(isinstance(value, type(option)) and value == option for option in options):
        allowed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {allowed}, not {brief(value)}")
    return value


def instance(name: str, value: Any, kinds: type | tuple[type, ...], allowed: str) -> None:
    if isinstance(value, type):
        advice = f": write {value.__name__}(), with brackets" if issubclass(value, kinds) else ""
        raise TypeError(f"{name} must be {allowed}, not the class {value.__name__} itself{advice}")
    if not isinstance(value, kinds):
        raise TypeError(f"{name} must be {allowed}, not {brief(value)}")


def at_most(name: str, size: int, limit: int) -> None:
    """Refuse a job that is too large, before any memory or time goes into it."""
    if size > limit:
        raise ValueError(f"{name} must be at most {limit:,}, not {size:,}")


def seed(value: Any) -> int:
    """The seed itself, or a fresh one for None."""
    if value is None:
        return int(np.random.default_rng().integers(2**63))
    message = f"seed must be a whole number from 0 up, or None, not {brief(value)}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(message)
    if value < 0:
        raise ValueError(message)
    return int(value)
