"""The answer key: values and optimal policies, computed from a task's rules."""

from rlcore.exact.evaluation import Values, evaluate, start_values
from rlcore.exact.policy_iteration import solve

__all__ = ["Values", "evaluate", "solve", "start_values"]
