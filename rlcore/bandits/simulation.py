"""The one simulator: an agent meets a problem, in many independent runs at once."""

from typing import Protocol

import numpy as np

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.bandits.interface import (
    MAX_MEMORY,
    Agent,
    AnyAgent,
    Context,
    Problem,
    Setting,
    check_agent,
    check_problem,
    check_work,
    checked_choice,
    started,
)
from rlcore.bandits.results import Result, Scoreboard, summary_of
from rlcore.batch import Floats, Ints, generator, pick
from rlcore.copying import copy_for_run

MAX_RUNS = 1_000_000
MAX_STEPS = 10_000_000


class Recorder(Protocol):
    """Copies what it needs at once, since the problem and the agent may change their arrays."""

    def record_choice(self, context: Context | None, A: Ints, expected: Floats) -> None: ...

    def record_reward(self, R: Floats) -> None: ...


def play(problem: Problem, agent: Agent, steps: int, runs: int, recorder: Recorder) -> None:
    with _progress.progress(steps, "step") as report, np.errstate():
        np.setbufsize(1024)  # NumPy then does not copy a table's rows. errstate undoes this.
        for t in range(steps):
            report(t)
            context = problem.next_step()
            if context is not None:
                agent.observe(context)
            A = checked_choice(agent, problem.k, runs)
            expected = pick(problem.q_star, A)  # q*(A)
            problem.best = np.maximum.reduce(problem.q_star)
            recorder.record_choice(context, A, expected)
            R = checked_rewards(problem, A, expected)
            recorder.record_reward(R)
            agent.update(A, R)
            agent.instruct(problem.q_star)


@reusable
def simulate(
    problem: Problem, agent: AnyAgent, *, steps: int = 1000, runs: int = 2000, seed: int | None = 0
) -> Result:
    """Play `runs` independent runs of `steps` steps.

    The same seed and `runs` give every agent the same problems, and fewer steps give the start of
    the same curves. Memory grows with runs × k + steps.
    """
    check_agent(agent)
    steps, runs = check_sizes(problem, [agent], steps, runs)
    return simulate_unchecked(problem, agent, steps, runs, seed, last=steps)


def simulate_unchecked(
    problem: Problem, agent: AnyAgent, steps: int, runs: int, seed: int | None, last: int
) -> Result:
    """`simulate`, with `run_rewards` taken over the `last` steps."""
    problem, player = set_up(problem, agent, runs, seed)
    at_start = summary_of(problem)
    board = Scoreboard(problem, steps, runs, last)
    play(problem, player, steps, runs, board)
    return Result(
        label=agent.label,
        family=agent.family,
        reward=board.reward,
        optimal=board.optimal,
        regret=board.regret,
        best=board.best,
        run_rewards=board.earned / last,
        run_regrets=board.run_regrets,
        arm_pulls=board.arm_pulls,
        arm_rewards=board.arm_rewards,
        agent=player,
        problem=problem,
        seed=seed,
        problem_at_start=at_start,
    )


def set_up(problem: Problem, agent: AnyAgent, runs: int, seed: int | None) -> tuple[Problem, Agent]:
    """Copies of both, ready for the first step."""
    # The problem has random numbers of its own, so every agent meets the same problems.
    problem_rng, agent_rng = generator(seed).spawn(2)
    player = started(agent, Setting(problem.k, runs, agent_rng, problem.clues, problem.features))
    problem = copy_for_run(problem, problem_rng)
    problem.start(runs, problem_rng)
    return problem, player


def checked_rewards(problem: Problem, A: Ints, expected: Floats) -> Floats:
    R = problem.pull(A, expected)
    if not isinstance(R, np.ndarray) or R.shape != A.shape:
        raise ValueError(
            f"{type(problem).__name__}.pull() must return an array of {len(A)} rewards, one for "
            f"each run, not {_checks.brief(R)}"
        )
    return R


def check_sizes(problem: Problem, agents: list[AnyAgent], steps: int, runs: int) -> tuple[int, int]:
    check_problem(problem)
    steps, runs = _checks.count("steps", steps, MAX_STEPS), _checks.count("runs", runs, MAX_RUNS)
    _checks.at_most("runs × k", runs * int(problem.k), MAX_MEMORY)
    check_work("runs × steps", runs * steps, agents, problem.k, problem.clues, problem.features)
    return steps, runs
