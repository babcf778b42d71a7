"""Bandits and Monte Carlo reinforcement learning: the code behind the lessons."""

__all__ = ["__version__"]
__version__ = "0.3.0"
