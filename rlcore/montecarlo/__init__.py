"""Monte Carlo methods. They only sample episodes, and never look at a task's rules."""

from rlcore.montecarlo.batches import improve
from rlcore.montecarlo.calls import (
    exploring_starts,
    gradient,
    learn,
    off_policy,
    on_policy,
    predict,
    repeat,
    sample,
)
from rlcore.montecarlo.control import ExploringStarts, OffPolicy, OnPolicy
from rlcore.montecarlo.features import Differentiable, NeuralNet, aggregation, fourier
from rlcore.montecarlo.interface import Learner, SimpleLearner
from rlcore.montecarlo.prediction import (
    EveryVisit,
    FirstVisit,
    Gradient,
    OrdinaryImportance,
    WeightedImportance,
)
from rlcore.montecarlo.results import Runs

__all__ = [
    "Differentiable",
    "EveryVisit",
    "ExploringStarts",
    "FirstVisit",
    "Gradient",
    "Learner",
    "NeuralNet",
    "OffPolicy",
    "OnPolicy",
    "OrdinaryImportance",
    "Runs",
    "SimpleLearner",
    "WeightedImportance",
    "aggregation",
    "exploring_starts",
    "fourier",
    "gradient",
    "improve",
    "learn",
    "off_policy",
    "on_policy",
    "predict",
    "repeat",
    "sample",
]
