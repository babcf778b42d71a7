"""Simulated numbers with their standard errors. They print only the digits that are known."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, Ints

__all__ = ["Curve", "Estimate"]

_FORMAT = re.compile(r"(?P<align>.?[<>^])?(?P<sign>[-+ ]?)z?(?P<width>\d*)(?P<digits>.*)", re.S)


@dataclass(frozen=True, repr=False)
class Estimate:
    """A mean and its standard error. It prints as mean ± two standard errors.

    One sample says nothing about the spread: the error is then NaN, and prints as unknown.
    """

    mean: float
    sem: float

    @classmethod
    def of(cls, samples: ArrayLike) -> "Estimate":
        """The mean of independent samples."""
        values = np.asarray(samples, dtype=float)
        if values.ndim != 1 or not len(values):
            raise ValueError(f"samples must have the shape (n,) with n ≥ 1, not {values.shape}")
        sem = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
        return cls(float(values.mean()), float(sem))

    def percent(self) -> str:
        return self._text(100, "%")

    def __repr__(self) -> str:
        return self._text(1, "")

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` gives both numbers two decimals. A width is that of the whole."""
        align, sign, width, digits = _FORMAT.findall(spec)[0]
        text = str(self)
        if (sign or digits) and not math.isnan(self.mean):
            error = f"± {2 * self.sem:{digits}}" if math.isfinite(self.sem) else "(error unknown)"
            text = minus(f"{self.mean:{sign}z{digits}} {error}")
        return format(text, (align or ">") + width)

    def _text(self, scale: float, unit: str) -> str:
        mean, margin = scale * self.mean, 2 * scale * self.sem
        if math.isnan(mean):
            return "unknown"
        if not math.isfinite(margin):
            return minus(f"{_rounded(mean, 3)}{unit} (error unknown)")
        if margin <= 1e-12 * abs(mean):
            return minus(f"{_rounded(mean, 4)}{unit} ± 0{unit}")
        digits = max(0, -math.floor(math.log10(float(f"{margin:.0e}"))))
        return minus(f"{mean:z,.{digits}f}{unit} ± {margin:,.{digits}f}{unit}")


@dataclass(frozen=True, eq=False)
class Curve:
    """A mean over runs at every step, and its standard error."""

    mean: Floats
    sem: Floats

    @classmethod
    def of(cls, samples: Iterable[ArrayLike]) -> "Curve":
        """A point for each set of independent samples, such as the runs at each setting."""
        _checks.instance("samples", samples, Iterable, "a list of sets of samples")
        points = [Estimate.of(one) for one in samples]
        return cls(np.array([p.mean for p in points]), np.array([p.sem for p in points]))

    def __len__(self) -> int:
        return len(self.mean)

    def __iter__(self) -> Iterator[Estimate]:
        return map(Estimate, map(float, self.mean), map(float, self.sem))

    @overload
    def __getitem__(self, index: slice | list[int] | Ints) -> "Curve": ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: SupportsIndex) -> Estimate: ...
    def __getitem__(self, index: Any) -> "Estimate | Curve":
        """`curve[0]` is the first step, `curve[-1]` the last, and `curve[-5:]` a shorter curve."""
        allowed = "a whole number, a slice or a list of steps"
        _checks.instance("index", index, (int, np.integer, slice, list, range, np.ndarray), allowed)
        mean, sem = self.mean[index], self.sem[index]
        return Curve(mean, sem) if np.ndim(mean) else Estimate(float(mean), float(sem))


def _rounded(value: float, figures: int) -> str:
    """To so many significant figures, but with every digit of the whole part."""
    text = f"{value:z,.{figures}g}"
    return f"{value:,.0f}" if "e+" in text and abs(value) < 1e15 else text


def minus(text: str) -> str:
    """Numbers with a true minus sign."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)
