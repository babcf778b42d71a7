"""A record of past choices and their rewards, from the user's own DataFrame."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits.interface import MAX_MEMORY
from rlcore.bandits.problems import MAX_ARMS
from rlcore.batch import Floats
from rlcore.bayes.posteriors import Beta, prior_counts
from rlcore.contextual import columns

MAX_ROWS = 10_000_000
MAX_CATEGORIES = 1000


class Log:
    """One row for each choice, in the order in which they were made.

    `arm`, `reward` and `context` name columns of `frame`. A context column of numbers is one
    feature, used as given; a column of names, or a Categorical, gives a 0/1 feature for each value.
    Wholly empty rows are dropped. The agent's arm number i is `arms[i]`.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        arm: Hashable,
        reward: Hashable,
        context: Hashable | Iterable[Hashable] | None = None,
    ) -> None:
        _checks.instance("frame", frame, pd.DataFrame, "a pandas DataFrame, as from pd.read_csv")
        _checks.at_most("the number of rows of frame", len(frame), MAX_ROWS)
        empty = np.ones(len(frame), dtype=bool)
        for _, column in frame.items():
            empty[empty] = columns.blank(column[empty])
        if empty.all():
            raise ValueError("frame must have at least one row that is not empty, but has none")
        frame = frame[~empty]

        arms, rewards = _column(frame, "arm", arm), _column(frame, "reward", reward)
        self.arms, self.actions = columns.names(arms, f"the column {arms.name!r}")
        _checks.at_most(f"the number of different arms in {arms.name!r}", len(self.arms), MAX_ARMS)
        columns.warn_of_slips(self.counts, f"the column {arms.name!r}", rarity=0.1)
        self.rewards = columns.numbers(rewards, f"the reward column {rewards.name!r}")

        several = isinstance(context, Iterable) and not isinstance(context, str)
        wanted: Any = context if several else [] if context is None else [context]
        features: dict[str, Floats] = {}
        for name in wanted:
            column = _column(frame, "context", name)
            if column.name in (arms.name, rewards.name):
                raise ValueError(f"context must be known before the choice, so not {name!r}")
            features |= _features(column)
            _checks.at_most("rows × features", len(frame) * len(features), 4 * MAX_MEMORY)
        self.features = list(features)
        self.contexts = np.column_stack(list(features.values())) if features else None

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def counts(self) -> dict[Hashable, int]:
        """The number of rows of each arm."""
        return dict(zip(self.arms, np.bincount(self.actions).tolist(), strict=True))

    def __repr__(self) -> str:
        return f"Log of {len(self):,} rows; arms {self.counts}; context {self.features}"

    def posteriors(self, prior: ArrayLike = (1, 1)) -> dict[Hashable, Beta]:
        """Each arm's Beta posterior. `prior` is one pair of counts, or one for each of `arms`."""
        priors = prior_counts(prior, len(self.arms)).tolist()
        _checks.numbers("rewards", self.rewards, 0, 1)
        heads, tails = (np.bincount(self.actions, r) for r in (self.rewards, 1 - self.rewards))
        return {
            name: Beta(*priors[arm]).update(float(heads[arm]), float(tails[arm]))
            for arm, name in enumerate(self.arms)
        }


def _column(frame: pd.DataFrame, role: str, name: Hashable) -> "pd.Series[Any]":
    """The one column of this name, give or take spaces and letter case, with no empty cells."""
    _checks.instance(role, name, Hashable, "the name of a column")
    labels = list(frame.columns)
    loose = [str(label).strip().casefold() == str(name).strip().casefold() for label in labels]
    found = np.flatnonzero([label == name for label in labels] if name in labels else loose)
    if len(found) != 1:
        hint = ". It has only one: was it read with the wrong separator (sep=)?" * (
            len(labels) == 1
        )
        raise ValueError(
            f"{role} must name exactly one column of the frame, not {name!r}; its columns are "
            f"{', '.join(map(repr, labels[:100]))}{hint}"
        )
    column = frame.iloc[:, int(found[0])]
    columns.refuse_blanks(column, f"the column {column.name!r}")
    return column


def _features(column: "pd.Series[Any]") -> dict[str, Floats]:
    title, what = str(column.name).strip(), f"the context column {column.name!r}"
    if not columns.holds_categories(column, what):
        return {title: columns.numbers(column, what)}
    names, codes = columns.names(column, what)
    _checks.at_most(f"the number of categories in {what}", len(names), MAX_CATEGORIES)
    _checks.at_most("rows × features", len(column) * len(names), 4 * MAX_MEMORY)
    # Rare categories are ordinary, and "female" is no slip for "male": only punctuation counts.
    counts = dict(zip(names, np.bincount(codes).tolist(), strict=True))
    columns.warn_of_slips(counts, what, rarity=0)
    return {f"{title} = {name}": (codes == i).astype(float) for i, name in enumerate(names)}
