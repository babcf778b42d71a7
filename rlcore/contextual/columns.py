"""Columns of users' data, as people type them, turned into names and numbers."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlcore import _checks
from rlcore.batch import Floats, Ints

Column: TypeAlias = "pd.Series[Any]"

_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0}
# Spaces, and punctuation that is not part of a number or a sign, as it is in "1.5" and "A-".
_IGNORED_IN_NAMES = re.compile(r"\s|[.,_](?!\d)|-(?=[^\W\d])")
AS_TYPED = 'To take each value as a name of its own, use .astype("category") on the column'


def _distinct(column: Column) -> tuple[Ints, list[Any]]:
    """Each cell's index among the different values, and those values without extra spaces."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise TypeError(f"{column.name!r} must hold one name or number in each cell") from None
    return codes, [_tidy(value) for value in values]


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        return " ".join(value.split())
    value = value.item() if isinstance(value, np.generic) else value
    # One empty row is enough for pandas to read 1 as 1.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _number(value: Any, otherwise: float) -> float:
    try:
        return float(value.replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return otherwise


def blank(column: Column) -> NDArray[np.bool_]:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna().to_numpy()
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy()


def refuse_blanks(column: Column, what: str) -> None:
    if (empty := blank(column)).any():
        raise ValueError(
            f"{what} must have no empty cells, but has {empty.sum():,} of {len(column):,}, the "
            f"first in row {column.index[empty][0]}. Fill them in, or drop those rows. If they "
            "held a name such as None or NA, read the file with keep_default_na=False"
        )


def numbers(column: Column, what: str, advice: str) -> Floats:
    """Numbers may be stored as text. True and Yes are 1, and False and No are 0."""
    if pd.api.types.is_numeric_dtype(column):
        result = column.to_numpy(dtype=float, copy=True)
    else:
        codes, values = _distinct(column)
        result = np.array([_number(v, _WORDS.get(str(v).lower(), np.nan)) for v in values])[codes]
    if (bad := ~(abs(result) <= _checks.LARGEST)).any():
        raise ValueError(
            f"{what} must hold numbers (with a decimal point, no unit, and at most 1e12 in size), "
            f"not {_checks.brief(_tidy(column[bad].iloc[0]))} in row {column.index[bad][0]}; "
            f"{bad.sum():,} of {len(column):,} cells are like that. {advice}"
        )
    return result


def holds_numbers(column: Column) -> bool:
    """Text is taken for numbers if at least half of its different values contain a digit."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return True
    numeric = [re.search(r"\d|^(true|false)$", str(v).lower()) for v in _distinct(column)[1]]
    return 2 * sum(map(bool, numeric)) >= len(numeric)


def names(column: Column, what: str) -> tuple[list[Hashable], Ints]:
    """The sorted names, and each cell's index among them. A Categorical is taken as it is.

    Otherwise, spellings that differ only in spaces, punctuation, letter case or Unicode form are
    one name, which takes the commonest spelling.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        used = column.cat.remove_unused_categories().cat
        return used.categories.tolist(), np.asarray(used.codes, dtype=np.intp)
    codes, values = _distinct(column)
    keys = [_IGNORED_IN_NAMES.sub("", normalize("NFKC", str(v))).casefold() for v in values]
    spellings: dict[str, Counter[Any]] = defaultdict(Counter)
    for key, value, count in zip(keys, values, np.bincount(codes), strict=True):
        spellings[key][value] += count
    merged = [[*map(str, s)] for s in spellings.values() if len(set(map(str, s))) > 1]
    for found in merged:
        # A capital straight after a small letter suggests an id, in which the case matters.
        lowered = Counter(s.lower() for s in found)
        if any(re.search("[a-z][A-Z]", s) and lowered[s.lower()] > 1 for s in found):
            raise ValueError(
                f"in {what}, {_checks.brief(found)} may be one name or different ids. If they are "
                f"one name, spell them alike. {AS_TYPED}"
            )
    if merged:
        message = f"in {what}, these count as one name: {_checks.brief(merged)}. {AS_TYPED}"
        warnings.warn(message, stacklevel=3)
    ordered = sorted(
        spellings, key=lambda key: (np.nan_to_num(_number(key, np.nan), nan=np.inf), key)
    )
    index = {key: place for place, key in enumerate(ordered)}
    chosen = [spellings[key].most_common(1)[0][0] for key in ordered]
    return chosen, np.array([index[key] for key in keys], dtype=np.intp)[codes]
