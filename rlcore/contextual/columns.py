"""Columns of users' data, as people type them, turned into names and numbers."""

import re
import warnings
from collections import Counter
from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from rlcore import _checks
from rlcore.batch import Floats, Ints

MOST_COMPARED = 500  # of the commonest names, each with all the others
# A number with its currency, its unit or its commas, or a date. "18-24" and "65+" are names.
_AMOUNT = re.compile(
    r"([A-Z]{0,2}[^\w<>≤≥]+|[A-Z]{3} )?\d[\d.,:/'’ ]*(?:(?:[^\w<>+]|(?<= )\D)[^\d<>+]*)?"
    r"|\d+-\d+-\d.*"
)
_LOST_NAMES = (
    "if they held a name such as None, NA or null, read the file with keep_default_na=False; "
    "otherwise "
)
_WAYS_OUT = (
    'for one feature, make every cell a plain number; for categories, use .astype("category")'
)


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
        lost = "" if pd.api.types.is_numeric_dtype(column) else _LOST_NAMES
        raise ValueError(
            f"{what} must have no empty cells, but has {empty.sum():,} of {len(column):,}, the "
            f"first in row {column.index[empty][0]}: {lost}fill them in, or drop those rows"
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


def holds_categories(column: "pd.Series[Any]", what: str) -> bool:
    """Numbers are not categories, and names are. Raise for what is ambiguous: a column in which at
    least half of the different values look like numbers, but not all are plain ones."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind != "O" or not (text := np.isnan(as_numbers(column))).any():
        return False
    values = _distinct(column)[1]
    amounts = sum(not np.isnan(_number(v)) or bool(_AMOUNT.fullmatch(str(v))) for v in values)
    if 2 * amounts >= len(values):
        raise ValueError(
            f"{what} must hold numbers (with a decimal point, and no unit) or names, not "
            f"{_checks.brief(_tidy(column[text].iloc[0]))} in row {column.index[text][0]}, which "
            f"is among numbers or looks like one: {_WAYS_OUT}"
        )
    # "4G" and "Group 2" are names, but so many of one pattern may be amounts, as "60kg" is.
    if len(values) > 5 and len({re.sub(r"[\d.,]+", "0", str(value)) for value in values}) == 1:
        warnings.warn(
            f"{what} has {len(values):,} values such as {_checks.brief(values[0])}, and each "
            f"counts as a category: {_WAYS_OUT}",
            stacklevel=4,
        )
    return True


def warn_of_slips(counts: dict[Hashable, int], what: str, rarity: float) -> None:
    """A name may be a slip for another with the same digits, if only punctuation tells them apart,
    or if it is alike and at most `rarity` times as common."""
    kin: dict[tuple[str, ...], dict[str, Hashable]] = {}
    for name in sorted(counts, key=counts.__getitem__, reverse=True)[:MOST_COMPARED]:
        letters = re.sub(r"[\s.,;:_'\"]|(?<=\w)-(?=\w)", "", str(name)).casefold()
        commoner = kin.setdefault(tuple(re.findall(r"\d+", str(name))), {})
        usual = [key for key, other in commoner.items() if counts[name] <= rarity * counts[other]]
        if alike := [letters] if letters in commoner else get_close_matches(letters, usual, 1):
            other = commoner[alike[0]]
            warnings.warn(
                f"in {what}, {name!r} and {other!r} count as two names, with {counts[name]:,} and "
                f"{counts[other]:,} rows. If they are one, spell them alike",
                stacklevel=3,
            )
        commoner.setdefault(letters, name)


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
