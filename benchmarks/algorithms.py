"""The library's calls against their yardsticks, and against themselves at ten times the size."""

import time
from functools import partial

import numpy as np

from benchmarks import yardsticks
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, GradientBandit, simulate
from tests.support import definitions


def seconds(*works, repeats=5):
    """The least CPU time of each. They take turns, so that a busy moment costs them alike."""
    times = np.empty((repeats, len(works)))
    for row in times:
        for column, work in enumerate(works):
            start = time.process_time()
            work()
            row[column] = time.process_time() - start
    return times.min(axis=0)


def report(what, ours, ratio, *, at_least=None, at_most=None):
    met = (at_least is None or ratio >= at_least) and (at_most is None or ratio <= at_most)
    target = f"≥ {at_least}×" if at_least else f"≤ {at_most}×" if at_most else ""
    print(f"| {what} | {ours} | {ratio:,.3g}× | {target}{'' if met else ' MISSED'} |", flush=True)


def bandits():
    loops, rng = definitions(1), np.random.default_rng(0)
    q_star = rng.normal(size=10)
    for name, agent, loop, knob in [
        ("ε-greedy", EpsilonGreedy(0.1), "simple_bandit", 0.1),
        ("UCB", UCB(2), "ucb_bandit", 2),
        ("gradient", GradientBandit(0.1), "gradient_bandit", 0.1),
    ]:
        ours, vectorized, one_run = seconds(
            partial(simulate, GaussianBandit(), agent),
            partial(yardsticks.vectorized_testbed, name),
            partial(loops[loop], lambda arm: rng.normal(q_star[arm]), 10, 1000, knob, rng),
        )
        report(
            f"{name}: speed over untuned NumPy", f"{ours:.2f} s", vectorized / ours, at_least=2.5
        )
        report(f"{name}: speed over the lesson's loop", f"{ours:.2f} s", 2000 * one_run / ours)
    play = partial(simulate, GaussianBandit(), EpsilonGreedy(0.1))
    base, runs, steps = seconds(play, partial(play, runs=20_000), partial(play, steps=10_000))
    report("time for 10× the runs", f"{runs:.2f} s", runs / base, at_most=12)
    report("time for 10× the steps", f"{steps:.2f} s", steps / base, at_most=12)


PARTS = {1: bandits}


def main(lessons):
    print("| What | Ours | Ratio | Target |\n|---|---|---|---|")
    for number, part in PARTS.items():
        if number in lessons or not lessons:
            part()
    print()
