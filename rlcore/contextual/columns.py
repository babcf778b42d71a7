"""Columns of users' data, as people type them, turned into names and numbers."""

import warnings
from collections import Counter
from collections.abc import Hashable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from rlcore import _checks
from rlcore.batch import Floats, Ints


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        return " ".join(value.split())
    value = value.item() if isinstance(value, np.generic) else value
    # One empty row is enough for pandas to read 1 as 1.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _distinct(column: "pd.Series[Any]") -> tuple[Ints, list[Any]]:
    """Each cell's index into the distinct values, so that each of those is cleaned only once."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise TypeError(f"{column.name!r} must hold one name or number in each cell") from None
    return codes, [_tidy(value) for value in values]


def blank(column: "pd.Series[Any]") -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna().to_numpy()
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy()


def refuse_blanks(column: "pd.Series[Any]", what: str) -> None:
    if (empty := blank(column)).any():
        raise ValueError(
            f"{what} must have no empty cells, but has {empty.sum():,} of {len(column):,}, the "
            f"first in row {column.index[empty][0]}: fill them in, or drop those rows"
        )


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.lower(), value.replace("−", "-"))
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def as_numbers(column: "pd.Series[Any]") -> Floats:
    """True, False and numbers stored as text count as numbers. Anything else is NaN."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, copy=True)
    codes, values = _distinct(column)
    return np.array([_number(value) for value in values])[codes]


def numbers(column: "pd.Series[Any]", what: str) -> Floats:
    values = as_numbers(column)
    if (bad := ~(abs(values) <= _checks.LARGEST)).any():
        raise ValueError(
            f"{what} must hold numbers (with a decimal point, and at most 1e12 in size) or "
            f"True/False, not {_checks.brief(_tidy(column[bad].iloc[0]))} in row "
            f"{column.index[bad][0]}; {bad.sum():,} of {len(column):,} cells are like that"
        )
    return values


def names(column: "pd.Series[Any]", what: str) -> tuple[list[Hashable], Ints]:
    """The sorted names, and each cell's index among them. Spellings that differ only by spaces,
    letter case or Unicode form are one name, which takes the commonest of them."""
    codes, values = _distinct(column)
    keys = ["".join(normalize("NFKC", str(value)).split()).casefold() for value in values]
    spellings: dict[str, Counter[Any]] = {}
    for key, value, count in zip(keys, values, np.bincount(codes), strict=True):
        spellings.setdefault(key, Counter())[value] += count
    merged = [list(found) for found in spellings.values() if len(set(map(str, found))) > 1]
    if merged:  # They might be meant as different names, so say so.
        warnings.warn(f"in {what}, these count as one name: {_checks.brief(merged)}", stacklevel=3)
    ordered = sorted(spellings, key=lambda key: (np.nan_to_num(_number(key), nan=np.inf), key))
    place = {key: index for index, key in enumerate(ordered)}
    chosen = [spellings[key].most_common(1)[0][0] for key in ordered]
    return chosen, np.array([place[key] for key in keys], dtype=np.intp)[codes]
