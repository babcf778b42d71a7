"""Simulated numbers travel with their standard errors, and print no digit that is pure noise."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlcore.batch import Floats

__all__ = ["Curve", "Estimate"]


@dataclass(frozen=True, repr=False)
class Estimate:
    """A mean and its standard error. It prints as mean ± two standard errors.

    One sample says nothing about the spread: the error is then NaN, and prints as unknown.
    """

    mean: float
    sem: float

    @classmethod
    def of(cls, samples: Floats) -> "Estimate":
        """The mean of independent samples."""
        return cls(*mean_and_sem(np.asarray(samples, dtype=float)))

    def percent(self) -> str:
        return self._text(100, "%")

    def __repr__(self) -> str:
        return self._text(1, "")

    def _text(self, scale: float, unit: str) -> str:
        mean, margin = scale * self.mean, 2 * scale * self.sem
        if math.isnan(mean):
            return "unknown"
        if math.isnan(margin):
            return minus(f"{mean:z.3g}{unit} (error unknown)")
        if margin <= 1e-12 * abs(mean):
            return minus(f"{mean:z,.4g}{unit} ± 0{unit}")
        digits = max(0, -math.floor(math.log10(float(f"{margin:.0e}"))))
        return minus(f"{mean:z,.{digits}f}{unit} ± {margin:,.{digits}f}{unit}")


@dataclass(frozen=True, eq=False)
class Curve:
    """A mean over runs at every step, and its standard error."""

    mean: Floats
    sem: Floats

    def __getitem__(self, index: int) -> Estimate:
        """`curve[0]` is the first step, and `curve[-1]` the last."""
        return Estimate(float(self.mean[index]), float(self.sem[index]))


def minus(text: str) -> str:
    """Numbers with a true minus sign."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def mean_and_sem(samples: Floats) -> tuple[float, float]:
    n = len(samples)
    mean = float(np.add.reduce(samples)) / n
    deviations = samples - mean  # Σx² − n·mean² would lose all its digits near a million.
    return mean, math.sqrt(dot(deviations, deviations) / (n * (n - 1))) if n > 1 else math.nan


def dot(rows: Floats, others: Floats) -> Any:
    """Σ x y along the last axis."""
    # vecdot is the quickest, but on long rows it wakes threads that cost more than they save.
    short = rows.shape[-1] <= 10_000
    return np.vecdot(rows, others) if short else np.einsum("...i,...i", rows, others)
