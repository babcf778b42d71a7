"""Monte Carlo methods. They only sample episodes, and never look at a task's rules."""

from rlcore.montecarlo.approximation import Fit, gradient
from rlcore.montecarlo.control import Learned, exploring_starts, improve, on_policy
from rlcore.montecarlo.features import Differentiable, NeuralNet, aggregation, fourier
from rlcore.montecarlo.prediction import Prediction, off_policy, predict
from rlcore.montecarlo.repetition import Repetitions, repeat
from rlcore.montecarlo.stream import sample

__all__ = [
    "Differentiable",
    "Fit",
    "Learned",
    "NeuralNet",
    "Prediction",
    "Repetitions",
    "aggregation",
    "exploring_starts",
    "fourier",
    "gradient",
    "improve",
    "off_policy",
    "on_policy",
    "predict",
    "repeat",
    "sample",
]
