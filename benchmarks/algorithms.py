"""The library's calls against their yardsticks, and against themselves at ten times the size."""

import time
from functools import partial

import numpy as np

from benchmarks import yardsticks
from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    simulate,
)
from rlcore.contextual import LinearBandit, LinearThompson, LinUCB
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


def scaling(what, call, **size):
    """One large call against ten small ones: timings of equal length meet equal noise."""
    ((name, small),) = size.items()
    ten, large = seconds(
        lambda: [call(**size) and None for _ in range(10)], partial(call, **{name: 10 * small})
    )
    report(f"{what}: time for 10× the {name}", f"{large:.2f} s", 10 * large / ten, at_most=12)


def thompson():
    problem = BernoulliBandit(k=10)
    ours, floor = seconds(partial(simulate, problem, BetaThompson()), yardsticks.beta_draws)
    report("`BetaThompson`: time over its Beta draws", f"{ours:.2f} s", ours / floor, at_most=1.4)


def contextual():
    play = partial(simulate, LinearBandit(k=10, features=10), steps=1000, runs=100)
    ucb, sampling, mabwiser = seconds(
        partial(play, LinUCB()), partial(play, LinearThompson()), yardsticks.mabwiser_linucb
    )
    ratio = (mabwiser / 300) / (ucb / 100_000)
    report("LinUCB: speed over MABWiser, per run-step", f"{10 * ucb:.2f} µs", ratio, at_least=300)
    report(
        "linear Thompson: time over LinUCB", f"{10 * sampling:.2f} µs", sampling / ucb, at_most=2
    )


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
    scaling("ε-greedy", play, runs=2000)
    scaling("ε-greedy", play, steps=1000)


PARTS = {1: bandits, 2: thompson, 3: contextual}


def main(lessons):
    print("| What | Ours | Ratio | Target |\n|---|---|---|---|")
    for number, part in PARTS.items():
        if number in lessons or not lessons:
            part()
    print()
