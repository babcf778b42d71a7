"""Bandit problems, agents, and the simulator in which they meet."""

from rlcore.bandits.agents import UCB, EpsilonGreedy, GradientBandit, Softmax
from rlcore.bandits.casino import ArmSamples, Game, play_by_hand, sample_arms
from rlcore.bandits.comparison import compare
from rlcore.bandits.interface import Agent, Problem, Setting, SimpleAgent
from rlcore.bandits.problems import BernoulliBandit, GaussianBandit
from rlcore.bandits.regret import lai_robbins
from rlcore.bandits.simulation import Result, simulate
from rlcore.bandits.study import parameter_study
from rlcore.bandits.thompson import BetaThompson, GaussianThompson
from rlcore.bandits.tracing import Trace, trace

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
