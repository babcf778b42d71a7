"""Lets a lab skip a library call that it has made before, such as that of a fixed rival.

A call is known by the pickle of its arguments, so any change to them makes it another call. It is
repeated if it involves any code or random state of the user's, or if it warns.
"""

import hashlib
import inspect
import io
import pickle
import warnings
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

# While a lab's function runs, this holds the pickled results of earlier calls.
RESULTS: ContextVar[MutableMapping[Any, bytes] | None] = ContextVar("results", default=None)
TRUSTED = ("rlcore", "numpy", "scipy", "builtins", "copyreg")
UNPICKLABLE = (pickle.PicklingError, TypeError, AttributeError, RecursionError)


class _LibraryPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        code = [value] if callable(value) else []
        if isinstance(value, type):  # A user may have replaced one of our methods.
            bases = [base for base in value.__mro__ if base.__module__.startswith("rlcore")]
            code += [m for base in bases for m in vars(base).values() if inspect.isfunction(m)]
        for module in (str(getattr(each, "__module__", "")) for each in code):
            if module.partition(".")[0] not in TRUSTED or module.startswith("numpy.random"):
                raise pickle.PicklingError
        return NotImplemented


def _fingerprint(function: Callable[..., Any], args: Any, kwargs: Any) -> bytes | None:
    """Returns None for a call that may give another result next time."""
    file = io.BytesIO()
    try:
        named = inspect.signature(function).bind(*args, **kwargs).arguments | kwargs
        _LibraryPickler(file).dump((args, kwargs))
    except UNPICKLABLE:
        return None
    return None if named.get("seed", 0) is None else hashlib.sha256(file.getvalue()).digest()


def reusable(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a slow call whose result depends on its arguments alone, unless `seed` is None."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        results = RESULTS.get()
        if results is None or not (fingerprint := _fingerprint(function, args, kwargs)):
            return function(*args, **kwargs)
        key, arguments = (function, fingerprint), [*args, *kwargs.values()]
        if key in results:
            return cast(T, _unpickled(results[key], arguments))
        with warnings.catch_warnings(record=True) as caught:
            result = function(*args, **kwargs)
        for warning in caught:
            warnings.showwarning(warning.message, warning.category, "", 0)
        if not caught:
            with suppress(ValueError, *UNPICKLABLE):  # The cache refuses what is too large.
                results[key] = _pickled(result, arguments)
        return result

    return call


def _pickled(result: object, arguments: list[Any]) -> bytes:
    """A result refers to some of its arguments, such as its task. Only their places are stored."""
    places = {id(argument): place for place, argument in enumerate(arguments)}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return places.get(id(value))

    Writer(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(result)
    return file.getvalue()


def _unpickled(result: bytes, arguments: list[Any]) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return arguments[place]

    return Reader(io.BytesIO(result)).load()
