"""Numbers and lists as they are written in a picture's sentences."""

from collections.abc import Sequence

from rlcore.estimates import minus


def counted(number: int, one: str, many: str = "") -> str:
    """As in "1 cell is" and "1,000 cells are". By default the plural adds an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def number(value: float) -> str:
    return minus(f"{round(value, 12):z,.4g}" if abs(value) < 1000 else f"{value:,.0f}")


def term(text: str) -> str:
    """A number that follows a sign. It needs brackets if it is negative."""
    return minus(f"({text})") if text.startswith(("-", "−")) else text


def update_rule(name: str, old: float, size: str, target: str, new: float) -> str:
    """As in "Q ← 0.40 + 1/3 × (1.20 − 0.40) = 0.67"."""
    before = f"{old:z.2f}"
    return minus(f"{name} ← {before} + {size} × ({target} − {term(before)}) = {new:z.2f}")
