"""Checks, hints and solutions for the lessons' exercises."""

from rlcore.exercises.checker import check, hint, solution

__all__ = ["check", "hint", "solution"]
