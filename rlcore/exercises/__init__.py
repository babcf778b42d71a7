"""Checks, hints and solutions for the lessons' exercises, and for an instructor's own."""

from rlcore.exercises.checker import check, entered, hint, solution
from rlcore.exercises.exercise import Exercise

__all__ = ["Exercise", "check", "entered", "hint", "solution"]
