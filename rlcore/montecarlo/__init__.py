"""Monte Carlo methods. They only sample episodes, and never look at a task's rules."""

from rlcore.montecarlo.approximation import Gradient
from rlcore.montecarlo.batches import sample
from rlcore.montecarlo.control import ExploringStarts, OffPolicy, OnPolicy
from rlcore.montecarlo.features import Differentiable, NeuralNet, aggregation, fourier
from rlcore.montecarlo.interface import Learner, SimpleLearner
from rlcore.montecarlo.policies import improve
from rlcore.montecarlo.prediction import (
    EveryVisit,
    FirstVisit,
    OrdinaryImportance,
    WeightedImportance,
)
from rlcore.montecarlo.results import Fit, Learned, Prediction, Repetitions, Runs
from rlcore.montecarlo.runner import learn
from rlcore.montecarlo.shortcuts import (
    exploring_starts,
    gradient,
    off_policy,
    on_policy,
    predict,
    repeat,
)

__all__ = [
    "Differentiable",
    "EveryVisit",
    "ExploringStarts",
    "FirstVisit",
    "Fit",
    "Gradient",
    "Learned",
    "Learner",
    "NeuralNet",
    "OffPolicy",
    "OnPolicy",
    "OrdinaryImportance",
    "Prediction",
    "Repetitions",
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
