"""Bandit problems, agents, and the simulator in which they meet."""

from rlcore.bandits.agents import (
    UCB,
    BetaThompson,
    EpsilonGreedy,
    GaussianThompson,
    GradientBandit,
    Softmax,
)
from rlcore.bandits.cohorts import InCohorts
from rlcore.bandits.interface import Agent, Problem, Setting, SimpleAgent
from rlcore.bandits.one_run import ArmSamples, Game, Trace, play_by_hand, sample_arms, trace
from rlcore.bandits.problems import BernoulliBandit, GaussianBandit, lai_robbins
from rlcore.bandits.results import Result, compare
from rlcore.bandits.simulation import simulate
from rlcore.bandits.study import parameter_study

__all__ = [
    "UCB",
    "Agent",
    "ArmSamples",
    "BernoulliBandit",
    "BetaThompson",
    "EpsilonGreedy",
    "Game",
    "GaussianBandit",
    "GaussianThompson",
    "GradientBandit",
    "InCohorts",
    "Problem",
    "Result",
    "Setting",
    "SimpleAgent",
    "Softmax",
    "Trace",
    "compare",
    "lai_robbins",
    "parameter_study",
    "play_by_hand",
    "sample_arms",
    "simulate",
    "trace",
]
