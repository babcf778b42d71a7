"""The library's calls against their yardsticks, and against themselves at ten times the size."""

import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks import yardsticks
from rlcore import montecarlo as mc
from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    InCohorts,
    Softmax,
    parameter_study,
    simulate,
)
from rlcore.contextual import (
    ColourBandit,
    LinearBandit,
    LinearEpsilonGreedy,
    LinearGradient,
    LinearSoftmax,
    LinearThompson,
    LinUCB,
    PerContext,
)
from rlcore.tasks import Blackjack, RandomWalk, RiskyGrid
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
        lambda: [call(**size) and None for _ in range(10)],
        partial(call, **{name: 10 * small}),
        repeats=3,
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
    scaling("ε-greedy", play, steps=1000)


def more_runs():
    """Every agent at ten times a lab's runs. A linear lab has 200 runs, and the others 2000."""
    normal, coins, linear = GaussianBandit(), BernoulliBandit(k=10), LinearBandit(k=5, features=3)
    for problem, runs, agents in [
        (normal, 2000, [EpsilonGreedy(), UCB(), GradientBandit(), Softmax(), GaussianThompson()]),
        (coins, 2000, [BetaThompson(), InCohorts(BetaThompson(), 100)]),
        (ColourBandit(), 1000, [PerContext(EpsilonGreedy())]),
        (linear, 200, [LinUCB(), LinearThompson(), LinearEpsilonGreedy(), LinearSoftmax()]),
        (linear, 200, [LinearGradient()]),
    ]:
        for agent in agents:
            call = partial(simulate, problem, agent, steps=200)
            scaling(f"`{type(agent).__name__}`", call, runs=runs)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def episode_scaling(what, call, episodes):
    scaling(what, call, episodes=episodes)
    small, large = (peak_megabytes(partial(call, episodes=n)) for n in (episodes, 10 * episodes))
    report(
        f"{what}: peak memory for 10× the episodes", f"{large:.1f} MB", large / small, at_most=1.1
    )


def approximation():
    walk = RandomWalk()
    fit = partial(mc.gradient, walk, walk.uniform_policy(), mc.aggregation(walk, 10), alpha=2e-5)
    ours, loop = seconds(partial(fit, episodes=100_000), yardsticks.gradient_loop, repeats=3)
    ratio = (loop / 5000) / (ours / 100_000)
    report("gradient Monte Carlo: speed over a plain loop", f"{ours:.2f} s", ratio, at_least=15)
    episode_scaling("gradient Monte Carlo", fit, 20_000)


def blackjack(name, learn):
    game = Blackjack()
    call = partial(learn, game, game.stick_on(20))
    ours, stepped = seconds(
        partial(call, episodes=500_000), yardsticks.gymnasium_blackjack, repeats=3
    )
    ratio = (stepped / 20_000) / (ours / 500_000)
    report(f"{name}: speed over Gymnasium, per hand", f"{ours:.2f} s", ratio, at_least=120)
    episode_scaling(name, call, 500_000)


class Idle(mc.SimpleLearner):
    def start(self, task, rng):
        self.policy = Blackjack().stick_on(20)

    def update(self, episode):
        pass


def learners():
    cliff = partial(mc.learn, RiskyGrid(), mc.OnPolicy(0.1), episodes=20_000)
    many, one = seconds(partial(cliff, runs=20), cliff)
    report("control on the cliff: time of 20 runs over one", f"{many:.2f} s", many / one, at_most=5)
    scaling("control on the cliff", cliff, runs=20)
    hands = partial(mc.learn, Blackjack(), mc.OnPolicy(0.1), runs=10)
    episode_scaling("10 runs of control on blackjack", hands, 100_000)
    idle = partial(mc.learn, Blackjack(), Idle(), episodes=20_000)
    ours, stepped = seconds(idle, yardsticks.gymnasium_blackjack, repeats=3)
    what = "an idle `SimpleLearner`: speed over Gymnasium, per hand"
    report(what, f"{ours:.2f} s", stepped / ours, at_least=1)


def study():
    """Wall-clock time, with the pool's start included."""
    agents = [UCB(c) for c in np.linspace(0.1, 3, 24)]
    run = partial(parameter_study, GaussianBandit(), agents, steps=8000)
    start = time.perf_counter()
    run()
    middle = time.perf_counter()
    with ProcessPoolExecutor(2) as pool:
        run(executor=pool)
    shared = time.perf_counter() - middle
    report(
        "a study: speed on two processes",
        f"{shared:.0f} s",
        (middle - start) / shared,
        at_least=1.6,
    )


PARTS = {
    1: [bandits, more_runs, study],
    2: [thompson],
    3: [contextual],
    4: [approximation],
    5: [partial(blackjack, "blackjack prediction", mc.predict)],
    6: [partial(blackjack, "exploring starts", mc.exploring_starts), learners],
}


def main(lessons):
    print("| What | Ours | Ratio | Target |\n|---|---|---|---|")
    for number, parts in PARTS.items():
        for part in parts if number in lessons or not lessons else ():
            part()
    print()
