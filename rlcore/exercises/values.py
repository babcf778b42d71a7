"""The inputs and results of exercises: how they are drawn, compared and shown."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from rlcore.batch import Floats

MOST_SHOWN = 20  # entries of one list or dict


def drawn(draw: Callable[[np.random.Generator], Any], count: int) -> list[Any]:
    """Random cases, which are the same at every check."""
    rng = np.random.default_rng(0)
    return [draw(rng) for _ in range(count)]


def whole(rng: np.random.Generator, low: int, high: int) -> int:
    """A whole number from low to high, both included. Small ones come more often."""
    return low + int((high - low + 1) * rng.random() ** 2)


def fraction(rng: np.random.Generator) -> float:
    """A number from 0 to 1, which is sometimes exactly 0 or 1."""
    return round(float(np.clip(rng.uniform(-0.1, 1.1), 0, 1)), 2)


def numbers(rng: np.random.Generator, *shape: int) -> Floats:
    """Numbers that are whole and often tied, or all negative, or of both signs, or very close."""
    low, high, digits = [(-2, 2, 0), (-3, -0.1, 2), (-9, 9, 1), (0.5, 0.51, 4)][rng.integers(4)]
    return np.asarray(rng.uniform(low, high, shape).round(digits) + 0.0)  # −0.0 + 0.0 is 0.0


def number(rng: np.random.Generator) -> float:
    return float(numbers(rng))


def action_values(rng: np.random.Generator, *shape: int) -> Floats:
    """Sometimes they are below any number, such as −999, from which a search for the best might
    start. Whole numbers come as integers, as they do when a student types them."""
    values = numbers(rng, *shape) if rng.random() < 0.9 else -10_000.0 * rng.integers(2, 6, shape)
    return values.astype(int) if (values == values.round()).all() else values


def _is_series(value: Any) -> bool:
    return type(value).__name__ == "Series"  # To import pandas would delay every lesson.


def plain(value: Any) -> Any:
    """A copy made of lists, tuples, dicts and Python's numbers. A pandas Series stays as it is,
    because it can stand for a list or for a dict."""
    if hasattr(value, "__array__") and not _is_series(value):
        return np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence | Iterator) and not isinstance(value, str | bytes):
        items = [plain(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def same(given: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    """Whether two plain values are equal up to rounding."""
    if _is_series(expected):
        by_label = isinstance(given, dict) or _is_series(given)
        expected = expected.to_dict() if by_label else expected.tolist()
    if _is_series(given):
        given = given.to_dict() if isinstance(expected, dict) else given.tolist()
    if isinstance(expected, dict):
        keys_agree = isinstance(given, dict) and given.keys() == expected.keys()
        return keys_agree and all(same(given[key], expected[key], tolerance) for key in expected)
    if isinstance(expected, list | tuple):
        lengths_agree = isinstance(given, list | tuple) and len(given) == len(expected)
        return lengths_agree and all(same(a, expected[i], tolerance) for i, a in enumerate(given))
    if isinstance(given, Real | Decimal) and isinstance(expected, Real | Decimal):
        close = math.isclose(given, expected, rel_tol=1e-6, abs_tol=tolerance)
        return close or (math.isnan(given) and math.isnan(expected))
    return bool(given == expected)


def array_of(value: Any, shape: tuple[int, ...]) -> Floats | None:
    """The value as an array of floats, if it has this shape and holds only numbers."""
    try:
        array = np.array(value)
    except ValueError:
        return None
    return array.astype(float) if array.shape == shape and array.dtype.kind in "biuf" else None


def kind(value: Any) -> str:
    """What sort of thing a plain value is, in words."""
    if isinstance(value, list | tuple) or _is_series(value):
        return "a list, tuple or array"
    return "a number" if isinstance(value, Real) else f"of type {type(value).__name__}"


def show(value: Any, digits: int = 8) -> str:
    """A value as a student would type it."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, float):
        return repr(float(f"{value:.{digits}g}"))
    if isinstance(value, dict):
        entries = (f"{show(key)}: {show(item, digits)}" for key, item in value.items())
        return f"{{{_joined(entries)}}}"
    if isinstance(value, list | tuple):
        inside = _joined(show(item, digits) for item in value)
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return textwrap.shorten(repr(value), 200)


def show_arguments(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in arguments.items())


def _joined(entries: Iterator[str]) -> str:
    first = list(islice(entries, MOST_SHOWN + 1))
    return ", ".join(first if len(first) <= MOST_SHOWN else [*first[:MOST_SHOWN], "…"])
