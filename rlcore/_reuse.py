"""Lets a lab skip a library call that it has made before, such as that of a fixed rival."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

# Inside a lab, it is given the function and its arguments; see `rlcore.labs.kept`.
KEEPER: ContextVar[Callable[..., Any] | None] = ContextVar("keeper", default=None)


def reusable(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a slow call whose result depends on its arguments alone, unless `seed` is None."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if keeper := KEEPER.get():
            return cast(T, keeper(function, args, kwargs))
        return function(*args, **kwargs)

    return call
