"""Beliefs about an arm's mean reward, and the probability that it is the best."""

from rlcore.bayes.best import probability_best
from rlcore.bayes.posteriors import Beta, Normal, NormalInverseGamma

__all__ = ["Beta", "Normal", "NormalInverseGamma", "probability_best"]
