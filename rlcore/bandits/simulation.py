"""The one simulator: an agent meets a problem, in many independent runs at once."""

import copy
from dataclasses import dataclass

import numpy as np

from rlcore import _checks, _jobs
from rlcore.bandits.interface import (
    MAX_MEMORY,
    Agent,
    AnyAgent,
    Context,
    Problem,
    Setting,
    check_agent,
    check_problem,
    checked_choice,
    started,
)
from rlcore.batch import Floats, Ints, generator, pick
from rlcore.estimates import Curve, Estimate, mean_and_sem

MAX_RUNS = 1_000_000
MAX_STEPS = 10_000_000
MAX_WORK = 10**12  # runs × steps × k: some hours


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

    @property
    def mean_reward(self) -> Estimate:
        """The reward averaged over all steps and runs."""
        return Estimate.of(self.run_rewards)

    def __repr__(self) -> str:
        return (
            f"mean reward {self.mean_reward}; at step {len(self.best):,}, "
            f"optimal {self.optimal[-1].percent()}, regret {self.regret[-1]}"
        )


def check_sizes(problem: Problem, steps: int, runs: int) -> tuple[int, int]:
    steps, runs = _checks.count("steps", steps, MAX_STEPS), _checks.count("runs", runs, MAX_RUNS)
    _checks.at_most("runs × k", runs * problem.k, MAX_MEMORY)
    _checks.at_most("runs × steps × k", runs * steps * problem.k, MAX_WORK)
    return steps, runs


class Simulation:
    """A simulation that can pause after any step, so that a lab can draw it as it grows."""

    unit = "step"

    def __init__(
        self, problem: Problem, agent: AnyAgent, *, steps: int, runs: int, seed: int | None
    ) -> None:
        check_problem(problem)
        check_agent(agent)
        self.total, runs = check_sizes(problem, steps, runs)
        # The problem has random numbers of its own, so every agent meets the same problems.
        problem_rng, agent_rng = generator(seed).spawn(2)
        self.setting = Setting(problem.k, runs, agent_rng, problem.clues, problem.features)
        self.agent = started(agent, self.setting)
        self.problem = copy.deepcopy(problem)
        self.problem.start(runs, problem_rng)
        self.done = 0
        self.context: Context | None = None
        self._total_reward, self._regret = np.zeros(runs), np.zeros(runs)
        self._record = np.empty((self.total, 6))

    def choose(self) -> Ints:
        """The first half of a step: the agent sees the context, if any, and picks its arms."""
        self.context = self.problem.next_step()
        if self.context is not None:
            self.agent.observe(self.context)
        return checked_choice(self.agent, self.setting)

    def pull(self, actions: Ints) -> Floats:
        """The second half: the arms pay, we keep the score, and the agent learns."""
        expected = pick(self.problem.q_star, actions)
        rewards = self.problem.pull(actions, expected)
        gaps = self.problem.best - expected
        self._total_reward += rewards
        self._regret += gaps
        self._record[self.done] = (
            *mean_and_sem(rewards),
            *mean_and_sem(self._regret),
            np.count_nonzero(gaps == 0),
            np.add.reduce(self.problem.best),
        )
        self.done += 1
        self.agent.update(actions, rewards)
        self.agent.instruct(self.problem.q_star)
        return rewards

    def advance(self) -> None:
        self.pull(self.choose())

    def result(self) -> Result:
        """The steps played so far."""
        runs = self.setting.runs
        reward, reward_sem, regret, regret_sem, hits, best = self._record[: self.done].T.copy()
        if not np.isfinite(reward).all():
            raise ValueError(f"{type(self.problem).__name__}.pull() must return finite rewards")
        share = hits / runs
        share_sem = np.sqrt(share * (1 - share) / (runs - 1 or np.nan))
        return Result(
            reward=Curve(reward, reward_sem),
            optimal=Curve(share, share_sem),
            regret=Curve(regret, regret_sem),
            best=best / runs,
            run_rewards=self._total_reward / self.done,
            agent=self.agent,
            problem=self.problem,
        )


def simulate(
    problem: Problem, agent: AnyAgent, *, steps: int = 1000, runs: int = 2000, seed: int | None = 0
) -> Result:
    """Play `runs` independent runs of `steps` steps.

    The same seed and `runs` give every agent the same problems, and fewer steps give a prefix of
    the same curves. Memory grows with runs × k + steps.
    """
    return _jobs.run(Simulation, problem, agent, steps=steps, runs=runs, seed=seed)
