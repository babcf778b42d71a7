"""The inputs and results of exercises: how they are drawn, compared and shown."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rlcore.batch import Floats


def whole(rng: np.random.Generator, low: int, high: int) -> int:
    """From low to high, both included, and more often small."""
    return low + int((high - low + 1) * rng.random() ** 2)


def fraction(rng: np.random.Generator) -> float:
    """From 0 to 1, and now and then at either end."""
    return round(float(np.clip(rng.uniform(-0.1, 1.1), 0, 1)), 2)


def numbers(rng: np.random.Generator, *shape: int) -> Floats:
    """Whole and often tied, or all negative, or of both signs, or close together."""
    low, high, digits = [(-2, 2, 0), (-3, -0.1, 2), (-9, 9, 1), (0.5, 0.51, 4)][rng.integers(4)]
    return np.asarray(rng.uniform(low, high, shape).round(digits) + 0.0)


def number(rng: np.random.Generator) -> float:
    return float(numbers(rng))


def action_values(rng: np.random.Generator, *shape: int) -> Floats:
    """Now and then they are far below any number from which a search for the best might start.
    Whole numbers come as integers, as when they are typed."""
    values = numbers(rng, *shape) - 20_000 * (rng.random() < 0.1)
    return values.astype(int) if (values == values.round()).all() else values


def plain(value: Any) -> Any:
    """A copy made of lists, tuples, dicts and Python's numbers. A Series stays one, since it can
    stand for a list or for a dict."""
    if isinstance(value, pd.DataFrame | np.ndarray | np.generic):
        return np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence | Iterator) and not isinstance(value, str | bytes):
        items = [plain(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def size(value: Any) -> int:
    """How many numbers, or other single things, a plain value holds."""
    value = list(value.values()) if isinstance(value, dict) else value
    return sum(map(size, value)) if isinstance(value, list | tuple) else 1


def same(given: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    """Whether two plain values are equal up to rounding."""
    if isinstance(expected, pd.Series):
        expected = expected.to_dict() if isinstance(given, dict | pd.Series) else expected.tolist()
    if isinstance(given, pd.Series):
        given = given.to_dict() if isinstance(expected, dict) else given.tolist()
    if isinstance(expected, dict):
        keys_agree = isinstance(given, dict) and given.keys() == expected.keys()
        return keys_agree and all(same(given[key], expected[key], tolerance) for key in expected)
    if isinstance(expected, list | tuple):
        return (
            isinstance(given, list | tuple)
            and len(given) == len(expected)
            and all(same(a, b, tolerance) for a, b in zip(given, expected, strict=True))
        )
    if isinstance(given, Real | Decimal) and isinstance(expected, Real | Decimal):
        close = math.isclose(given, expected, rel_tol=1e-6, abs_tol=tolerance)
        return close or (math.isnan(given) and math.isnan(expected))
    return bool(given == expected)


def array_of(value: Any, shape: tuple[int, ...]) -> Floats | None:
    """The value as an array, if it is finite numbers in this shape."""
    try:
        array = np.array(value)
    except ValueError:
        return None
    fits = array.shape == shape and array.dtype.kind in "biuf" and np.isfinite(array).all()
    return array.astype(float) if fits else None


def kind(value: Any) -> str:
    """What sort of thing a plain value is, in words."""
    if isinstance(value, list | tuple | pd.Series):
        return "a list or array"
    return "a number" if isinstance(value, Real) else f"of type {type(value).__name__}"


def show(value: Any) -> str:
    """A value as a student would type it."""
    if isinstance(value, np.random.Generator):
        return "rng"
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return show(value.tolist())
    if isinstance(value, float):
        return repr(float(f"{value:.8g}"))
    if isinstance(value, dict):
        items = [f"{show(key)}: {show(item)}" for key, item in list(value.items())[:12]]
        return "{" + ", ".join(items) + ", …" * (len(value) > 12) + "}"
    if isinstance(value, list | tuple):
        inside = ", ".join(map(show, value[:12])) + ", …" * (len(value) > 12)
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return textwrap.shorten(repr(value), 200)
