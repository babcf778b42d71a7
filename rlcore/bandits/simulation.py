"""The one simulator: an agent meets a problem, in many independent runs at once."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.bandits.fingerprint import fingerprint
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
from rlcore.bandits.scoreboard import Scoreboard
from rlcore.batch import Floats, Ints, generator, pick
from rlcore.estimates import Curve, Estimate

MAX_RUNS = 1_000_000
MAX_STEPS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What happened at each step, averaged over runs. A single run has no error: `sem` is NaN."""

    reward: Curve
    optimal: Curve  # the share of runs on a best arm
    regret: Curve  # the running sum of max q* − q*(A_t)
    best: Floats  # the mean of max q*: no agent can expect more
    run_rewards: Floats  # each run's mean reward over all steps
    agent: Agent  # the copy that played, with all that it learned
    problem: Problem  # the copy that was played, with its q*
    seed: int | None = None  # as it was given
    _problem_at_start: dict[str, str] = field(default_factory=dict)  # for `compare`
    # each run's regret at the last step
    run_regrets: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def mean_reward(self) -> Estimate:
        """The reward averaged over all steps and runs."""
        return Estimate.of(self.run_rewards)

    def __repr__(self) -> str:
        return (
            f"mean reward {self.mean_reward}; at step {len(self.best):,}, "
            f"optimal {self.optimal[-1].percent()}, regret {self.regret[-1]}"
        )


@reusable
def simulate(
    problem: Problem, agent: AnyAgent, *, steps: int = 1000, runs: int = 2000, seed: int | None = 0
) -> Result:
    """Play `runs` independent runs of `steps` steps.

    The same seed and `runs` give every agent the same problems, and fewer steps give a prefix of
    the same curves. Memory grows with runs × k + steps.
    """
    check_problem(problem)
    check_agent(agent)
    steps, runs = check_sizes(problem, [agent], steps, runs)
    return scored(problem, agent, steps, runs, seed, last=steps)


def scored(
    problem: Problem, agent: AnyAgent, steps: int, runs: int, seed: int | None, last: int
) -> Result:
    """`simulate`, with `run_rewards` taken over the `last` steps."""
    with _progress.progress(steps, "step") as report, np.errstate():
        # NumPy copies a table's rows about if several fit in its buffer. errstate undoes this.
        np.setbufsize(1024)
        problem, agent = set_up(problem, agent, runs, seed)
        at_start = fingerprint(problem)
        board = Scoreboard(steps, runs, last, type(problem).__name__)
        for t, (_, _, expected, rewards) in enumerate(play(problem, agent, steps, runs)):
            report(t)
            board.note(rewards, expected, problem.best)
    regrets = board.regret.copy()  # not a view, which would keep the whole block alive
    return Result(*board.curves(), board.run_rewards(), agent, problem, seed, at_start, regrets)


def play(
    problem: Problem, agent: Agent, steps: int, runs: int
) -> Iterator[tuple[Context | None, Ints, Floats, Floats]]:
    """Each step's context, actions, their q* and their rewards, just before the agent learns."""
    for _ in range(steps):
        context = problem.next_step()
        if context is not None:
            agent.observe(context)
        actions = checked_choice(agent, problem.k, runs)
        expected = pick(problem.q_star, actions)
        rewards = problem.pull(actions, expected)
        yield context, actions, expected, rewards
        agent.update(actions, rewards)
        agent.instruct(problem.q_star)


def set_up(problem: Problem, agent: AnyAgent, runs: int, seed: int | None) -> tuple[Problem, Agent]:
    """Copies of both, ready for the first step."""
    # The problem has random numbers of its own, so every agent meets the same problems.
    problem_rng, agent_rng = generator(seed).spawn(2)
    agent = started(agent, Setting(problem.k, runs, agent_rng, problem.clues, problem.features))
    problem = copy.deepcopy(problem)
    problem.start(runs, problem_rng)
    return problem, agent


def check_sizes(problem: Problem, agents: list[AnyAgent], steps: int, runs: int) -> tuple[int, int]:
    steps, runs = _checks.count("steps", steps, MAX_STEPS), _checks.count("runs", runs, MAX_RUNS)
    _checks.at_most("runs × k", runs * int(problem.k), MAX_MEMORY)
    check_work("runs × steps", runs * steps, agents, problem.k, problem.clues, problem.features)
    return steps, runs
