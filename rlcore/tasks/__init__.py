"""Episodic tasks."""

from rlcore.tasks.blackjack import Blackjack, Hand, hand_value
from rlcore.tasks.episodes import Episodes
from rlcore.tasks.examples import RandomWalk, RiskyGrid, Treatment
from rlcore.tasks.grid import Grid
from rlcore.tasks.gym import from_gymnasium
from rlcore.tasks.tabular import TabularTask
from rlcore.tasks.task import Task

__all__ = [
    "Blackjack",
    "Episodes",
    "Grid",
    "Hand",
    "RandomWalk",
    "RiskyGrid",
    "TabularTask",
    "Task",
    "Treatment",
    "from_gymnasium",
    "hand_value",
]
