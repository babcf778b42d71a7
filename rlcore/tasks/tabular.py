"""Any finite task, written as a table."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.sampling import SimulatedTask
from rlcore.tasks.task import END, MAX_PAIRS, Model

Outcome = tuple[float, Any, float]  # probability, next state or None at the end, reward
Table = Mapping[Any, Mapping[Any, Sequence[Outcome]]]


class TabularTask(SimulatedTask):
    """`table[state][action]` is a list of (probability, next state or None at the end, reward).

    `start` is a state, or a dict of states and their weights. States and actions may have any
    names, and are numbered in the order of first appearance. States may offer different actions.
    """

    def __init__(self, table: Table, start: Any) -> None:
        _checks.instance("table", table, Mapping, "a dict: state → action → list of outcomes")
        for state, options in table.items():
            _checks.instance(f"table[{state!r}]", options, Mapping, "a dict: action → outcomes")
        if not table or None in table or not all(table.values()):
            raise ValueError(
                "table must have states, each with an action. To end an episode, lead to None, "
                "which is not a state"
            )
        self.states = tuple(table)
        self.actions = tuple(dict.fromkeys(a for options in table.values() for a in options))
        _checks.at_most("states × actions", self.n_states * self.n_actions, MAX_PAIRS)
        self.allowed = np.array([[a in table[s] for a in self.actions] for s in self.states])

        rows = []
        for pair in np.flatnonzero(self.allowed).tolist():
            state, action = self.states[pair // self.n_actions], self.actions[pair % self.n_actions]
            rows += self._rows(pair, table[state][action], f"table[{state!r}][{action!r}]")
        rows += self._rows(self.allowed.size, self._openings(start), "start")
        self._model = Model(*map(np.array, zip(*rows, strict=True)))

    def _openings(self, start: Any) -> list[Outcome]:
        """The outcomes of starting an episode."""
        given = start.items() if isinstance(start, Mapping) else [(start, 1)]
        weights = [(_checks.number(f"start[{s!r}]", weight, 0), s) for s, weight in given]
        total = sum(weight for weight, _ in weights)
        if not total or any(state is None for _, state in weights):
            raise ValueError(f"start must be a state, or a dict of their weights, not {start!r}")
        return [(weight / total, state, 0.0) for weight, state in weights]

    def _rows(self, pair: int, outcomes: Any, where: str) -> list[tuple[int, float, int, float]]:
        shape = "a list of (probability, next state or None, reward)"
        _checks.instance(where, outcomes, (list, tuple), shape)
        rows = []
        for outcome in outcomes:
            if not isinstance(outcome, list | tuple) or len(outcome) != 3:
                raise TypeError(f"{where} must be {shape}, not {_checks.brief(outcomes)}")
            probability = _checks.number(f"a probability in {where}", outcome[0], 0, 1 + 1e-6)
            reward, after = _checks.number(f"a reward in {where}", outcome[2]), outcome[1]
            if after is not None and not (isinstance(after, Hashable) and after in self._index):
                raise ValueError(
                    f"{where} must lead to one of the states {_checks.brief(self.states)} or to "
                    f"None, not to the unknown state {after!r}"
                )
            rows.append((probability, END if after is None else self._index[after], reward))
        if abs((total := sum(row[0] for row in rows)) - 1) > 1e-6:
            raise ValueError(f"the probabilities in {where} must sum to 1, not {total:.8g}")
        return [(pair, p / total, after, reward) for p, after, reward in rows if p > 0]

    @property
    def model(self) -> Model:
        return self._model

    @cached_property
    def repeats(self) -> bool:  # type: ignore[override]
        rules = self.model
        inner = (rules.next != END) & (rules.pair < self.allowed.size)
        here, there = rules.pair[inner] // self.n_actions, rules.next[inner]
        graph = scipy.sparse.csr_array((np.ones(len(here)), (here, there)), (self.n_states,) * 2)
        components, _ = scipy.sparse.csgraph.connected_components(graph, connection="strong")
        return bool(components < self.n_states or (here == there).any())

    @cached_property
    def _aliases(self) -> tuple[Ints, Floats, Floats, Ints, Floats]:
        """The tables of Walker's alias method, which draws an outcome in constant time: pick one
        of the pair's rows uniformly, keep it with the probability `keep`, or else take its alias.
        The outcome of row i is at 2i, and that of its alias at 2i + 1."""
        rules = self.model
        counts = np.bincount(rules.pair)
        firsts = np.cumsum(counts) - counts
        keep, alias = (rules.probability * counts[rules.pair]).tolist(), np.arange(len(rules.pair))
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            small = [row for row in range(first, first + count) if keep[row] < 1]
            large = [row for row in range(first, first + count) if keep[row] >= 1]
            while small and large:
                row, donor = small.pop(), large[-1]
                alias[row] = donor
                keep[donor] -= 1 - keep[row]
                if keep[donor] < 1:
                    small.append(large.pop())
        both = np.column_stack([np.arange(len(alias)), alias]).ravel()
        return firsts, counts.astype(float), np.array(keep), rules.next[both], rules.reward[both]

    def _draw(self, pairs: Ints | int, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        firsts, counts, keep, after, reward = self._aliases
        # The whole part of a draw picks the row, and its fraction decides whether to keep it.
        draws = rng.random(count)
        draws *= counts.take(pairs)
        rows = draws.astype(np.intp)
        draws -= rows
        rows += firsts.take(pairs)
        aliased = draws >= keep.take(rows)
        rows *= 2
        rows += aliased
        return after.take(rows), reward.take(rows)

    def begin(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        return self._draw(self.allowed.size, count, rng)

    def step(self, states: Ints, actions: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        pairs = states * len(self.actions)
        pairs += actions
        return self._draw(pairs, len(pairs), rng)

    def step_one(self, rng: np.random.Generator, state: int, action: int) -> tuple[int, float]:
        firsts, counts, keep, after, reward = self._aliases
        pair = state * len(self.actions) + action
        draw = rng.random() * counts.item(pair)
        row = firsts.item(pair) + int(draw)
        row = 2 * row if draw % 1 < keep.item(row) else 2 * row + 1
        return after.item(row), reward.item(row)
