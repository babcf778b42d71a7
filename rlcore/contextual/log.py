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
    """One row for each choice. `arm`, `reward` and `context` name columns of `frame`.

    A context column of numbers is one feature, used as given. A column of names, or a Categorical,
    gives a 0/1 feature for each value. Wholly empty rows are dropped. Arm number i is `arms[i]`.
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
        self.arms, self.actions = columns.names(arms, f"the column {arm!r}")
        _checks.at_most(f"the number of different arms in {arm!r}", len(self.arms), MAX_ARMS)
        advice = f'Yes/No and True/False work too, as from frame[{reward!r}] == "won"'
        self.rewards = columns.numbers(rewards, f"the reward column {reward!r}", advice)

        wanted: Any = [] if context is None else context
        if isinstance(wanted, str) or not isinstance(wanted, Iterable):
            wanted = [wanted]
        features: dict[str, Floats] = {}
        for name in wanted:
            if name in (arm, reward):
                raise ValueError(f"context must be known before the choice, so not {name!r}")
            features |= _features(_column(frame, "context", name))
            _checks.at_most("rows × features", len(frame) * len(features), 4 * MAX_MEMORY)
        self.features = list(features)
        self.contexts = np.column_stack(list(features.values())) if features else None
        # All columns but the arm and the reward. `replay` checks that the arm ignores them.
        self.other_columns = frame.drop(columns=[arm, reward])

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
        R = self.rewards
        advice = (
            "For an arm with 100 successes in 2000 trials, use Beta(1, 1).update(heads=100, "
            "tails=1900). For amounts, use rlcore.bayes: {arm: NormalInverseGamma().update("
            "log.rewards[log.actions == i]) for i, arm in enumerate(log.arms)}"
        )
        if len(outside := R[(R < 0) | (R > 1)]):
            raise ValueError(
                f"a Beta posterior needs rewards from 0 to 1, not {outside[0]:g}. {advice}"
            )
        heads, tails = np.bincount(self.actions, R), np.bincount(self.actions, 1 - R)
        # A Beta posterior assumes the variance m (1 − m) of single outcomes. Rates vary far less.
        m = (heads / (heads + tails))[self.actions]
        if np.sum((R - m) ** 2) < 0.1 * np.sum(m * (1 - m)):
            raise ValueError(
                "a Beta posterior needs one row for each trial, but these rewards look like rates: "
                f"they hardly vary within an arm. {advice}"
            )
        return {
            name: Beta(*priors[arm]).update(float(heads[arm]), float(tails[arm]))
            for arm, name in enumerate(self.arms)
        }


def _column(frame: pd.DataFrame, role: str, name: Hashable) -> columns.Column:
    """The one column of this name. It has no empty cells."""
    labels: list[Hashable] = list(frame.columns)
    if labels.count(name) != 1:
        raise ValueError(
            f"{role} must name exactly one column of the frame, not {name!r}; its columns are "
            f"{', '.join(map(repr, labels[:100]))}. If those are wrong, check the separator (sep=) "
            "and the title rows (skiprows=) with which the file was read"
        )
    column = frame.iloc[:, labels.index(name)]
    columns.refuse_blanks(column, f"the column {name!r}")
    return column


def _features(column: columns.Column) -> dict[str, Floats]:
    title, what = str(column.name).strip(), f"the context column {column.name!r}"
    if columns.holds_numbers(column):
        return {title: columns.numbers(column, what, columns.AS_TYPED)}
    names, codes = columns.names(column, what)
    _checks.at_most(f"the number of categories in {what}", len(names), MAX_CATEGORIES)
    _checks.at_most("rows × features", len(column) * len(names), 4 * MAX_MEMORY)
    return {f"{title} = {name}": (codes == i).astype(float) for i, name in enumerate(names)}
