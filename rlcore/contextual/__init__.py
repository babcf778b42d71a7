"""Bandits with a context: problems, agents, and logs of real choices."""

from rlcore.contextual.agents import (
    LinearEpsilonGreedy,
    LinearGradient,
    LinearSoftmax,
    LinearThompson,
    LinUCB,
    PerContext,
    Supervised,
)
from rlcore.contextual.log import Log
from rlcore.contextual.problems import ClassificationBandit, ColourBandit, LinearBandit
from rlcore.contextual.replaying import Replay, replay

__all__ = [
    "ClassificationBandit",
    "ColourBandit",
    "LinUCB",
    "LinearBandit",
    "LinearEpsilonGreedy",
    "LinearGradient",
    "LinearSoftmax",
    "LinearThompson",
    "Log",
    "PerContext",
    "Replay",
    "Supervised",
    "replay",
]
