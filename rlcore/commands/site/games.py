"""The two games, dealt in advance. They have too many positions to record one by one.

Every number comes from a call of the lab's own function. games.js shows them.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, product
from typing import Any

from rlcore.commands.site.positions import Control
from rlcore.labs.controls import Settings
from rlcore.labs.engine import Lab
from rlcore.plots import Picture

PULLS, CASINOS = 60, 5
HANDS, DECKS = 12, 3

Moves = tuple[str, ...]
State = tuple[int, int, bool]
FrameAt = Callable[[Settings], dict[str, Any]]


def dealt(lab: Lab, controls: list[Control], frame_at: FrameAt) -> dict[str, Any] | None:
    """None, unless the lab is one of the games. They are known by their controls and tables."""
    kinds = [control.kind for control in controls]
    table = lab.picture.data if lab.picture else None
    if table is None or kinds[:1] != ["buttons"] or controls[0].values[0]:
        return None
    names, buttons = [control.name for control in controls[:-1]], list(controls[0].buttons)

    def picture(*values: Any, seed: int) -> Picture:
        return lab.experiment(**dict(zip(names, values, strict=True)), seed=seed)

    def frame(*values: Any, seed: int) -> dict[str, Any]:
        return frame_at(dict(zip(names, values, strict=True), seed=seed))

    seeds: list[Any] = []
    if kinds == ["buttons", "switch", "seed"] and {"pull", "q_star"} <= set(table):
        name = "slotMachines"
        seeds = [_slot_machines(picture, buttons, lab.seed + n) for n in range(CASINOS)]
    elif kinds == ["buttons", "seed"] and "hit value" in table and buttons == ["hit", "stick"]:
        name = "blackjack"
        seeds = [_Blackjack(picture, frame, lab.seed + n).deal() for n in range(DECKS)]
    return {"name": name, "seeds": seeds} if seeds and all(seeds) else None


def _slot_machines(picture: Callable[..., Picture], arms: list[int], seed: int) -> Any:
    """What each arm pays at each pull, and what is revealed after each number of pulls."""
    tables = [picture((arm,) * PULLS, True, seed=seed).table()[:PULLS] for arm in arms]
    rewards = [table["reward"].tolist() for table in tables]
    revealed = []
    for count in range(PULLS + 1):
        order = [pull % len(arms) for pull in range(count)]
        shown = picture(tuple(arms[index] for index in order), True, seed=seed)
        paid = shown.table()["reward"][:count].tolist()
        if paid != [rewards[index][pull] for pull, index in enumerate(order)]:
            return None  # A reward depends on the earlier pulls.
        totals: Any = {} if shown.summary is None else shown.summary["total reward"].drop("you")
        revealed.append([[name, str(total)] for name, total in totals.items()])
    values = [table["q_star"].iloc[0] for table in tables]
    return {"rewards": rewards, "values": values, "revealed": revealed}


class _Blackjack:
    """For each hand, the frame after each series of moves. Any button deals the next hand."""

    def __init__(self, picture: Callable[..., Any], frame: Callable[..., Any], seed: int) -> None:
        self.picture, self.frame = partial(picture, seed=seed), partial(frame, seed=seed)
        # For each hand so far: each way to play it to its end, with the states on that way.
        self.endings: list[dict[Moves, list[State]]] = []

    def deal(self) -> list[dict[str, Any]] | None:
        hands = []
        for _ in range(HANDS):
            before = _history([next(iter(endings)) for endings in self.endings])
            otherwise = _history([next(reversed(endings)) for endings in self.endings])
            hand, endings, waiting = {}, {}, [Moves()]
            for moves in waiting:
                states = self._states(before, moves)
                if states != self._states(otherwise, moves):
                    return None  # The cards depend on how the earlier hands were played.
                result = self._score(before + moves) - self._score(before)
                if result.any():
                    endings[moves] = states
                else:
                    waiting += [(*moves, "stick"), (*moves, "hit")]
                words = self._sentences(moves, states[0] if result.any() else None)
                hand[",".join(moves)] = self.frame(before + moves) | words
                hand[",".join(moves)]["result"] = result.tolist()
            hands.append(hand)
            self.endings.append(endings)
        return hands

    def _score(self, moves: Moves) -> Any:
        return self.picture(moves).summary[["won", "drawn", "lost"]].iloc[0].astype(int)

    def _states(self, before: Moves, moves: Moves) -> list[State]:
        rows = self.picture(before + moves).table()[["sum", "dealer", "usable ace"]]
        return list(rows.itertuples(index=False))[len(rows) - len(moves) :]

    def _sentences(self, moves: Moves, updated: State | None) -> dict[str, Any]:
        """A finished hand updates the estimate of a state. So its sentence depends on the endings
        of those earlier hands that can reach this state."""
        choices, depends = [], []
        for number, endings in enumerate(self.endings):
            can_reach = any(updated in states for states in endings.values())
            choices.append(list(endings) if can_reach else list(endings)[:1])
            depends += [number] if can_reach else []
        sentences = {}
        for chosen in product(*choices):
            key = ";".join(",".join(chosen[number]) for number in depends)
            sentences[key] = self.picture(_history(chosen) + moves).headline[0]
        return {"depends": depends, "sentences": sentences}


def _history(endings: Iterable[Moves]) -> Moves:
    """All the presses that play hands to these endings, and then deal the next hand."""
    return tuple(chain.from_iterable((*moves, "hit") for moves in endings))
