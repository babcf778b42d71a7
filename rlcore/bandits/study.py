"""Many agents on one problem, each summed up in one row."""

from collections.abc import Iterable
from concurrent.futures import Executor, wait
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.bandits.interface import MAX_MEMORY, AnyAgent, Problem, check_agent
from rlcore.bandits.simulation import check_sizes, simulate_unchecked
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.labels import parameters

Score = tuple[Floats, Estimate]  # each run's mean reward, and the regret


@reusable
def parameter_study(
    problem: Problem,
    agents: Iterable[AnyAgent],
    *,
    steps: int = 1000,
    runs: int = 2000,
    seed: int | None = 0,
    last: int | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """A table with a row for each agent, in order; all agents meet the same problems.

    "reward" is the mean over all steps, or over the `last` ones, and "sem" its standard error.
    "behind" and "behind_sem" are the gap to the best agent's reward, paired run by run. "regret"
    and "regret_sem" are taken at the final step. Each of the agents' parameters gets a column too.
    An `executor` shares the agents among its workers, and gives the same table.
    """
    _checks.instance("agents", agents, Iterable, "a list of agents")
    rivals = list(agents)
    if not rivals:
        raise ValueError("agents must hold at least one agent, not []")
    for index, agent in enumerate(rivals):
        check_agent(agent, f"agents[{index}]")
    steps, runs = check_sizes(problem, rivals, steps, runs)
    _checks.at_most("runs × the number of agents", runs * len(rivals), MAX_MEMORY)
    last = None if last is None else _checks.count("last", last, steps)
    sizes = {"steps": steps, "runs": runs, "seed": _checks.seed(seed), "last": last or steps}
    if executor is None:
        scores = []
        with _progress.progress(len(rivals), "agent") as report:
            for done, agent in enumerate(rivals, 1):
                scores.append(_score(problem, agent, sizes))
                report(done)
    else:
        _checks.instance("executor", executor, Executor, "a concurrent.futures.Executor or None")
        scores = _on_workers(executor, problem, rivals, sizes)
    leader = max((rewards for rewards, _ in scores), key=np.mean)
    table = pd.DataFrame(_row(*pair, leader) for pair in zip(rivals, scores, strict=True))
    table.attrs = {"steps": steps, "runs": runs, "last": last}
    return table


def _score(problem: Problem, agent: AnyAgent, sizes: dict[str, int]) -> Score:
    result = simulate_unchecked(problem, agent, **sizes)
    return result.run_rewards, result.regret[-1]


def _row(agent: AnyAgent, score: Score, leader: Floats) -> dict[str, Any]:
    rewards, regret = score
    reward, behind = Estimate.of(rewards), Estimate.of(leader - rewards)
    figures = {
        "reward": reward.mean,
        "sem": reward.sem,
        "regret": regret.mean,
        "regret_sem": regret.sem,
        "behind": max(0.0, behind.mean),  # A tie may round to just below 0.
        "behind_sem": behind.sem,
    }
    settings = {
        f"{name} (parameter)" if name in ("agent", *figures) else name: value
        for name, value in parameters(agent).items()
    }
    return {"agent": agent.label, "family": agent.family, **settings, **figures}


def _on_workers(
    executor: Executor, problem: Problem, agents: list[AnyAgent], sizes: dict[str, int]
) -> list[Score]:
    # Unlike pickle, cloudpickle can send a class that was defined in a notebook.
    jobs = [cloudpickle.dumps((problem, agent)) for agent in agents]
    futures = [executor.submit(_score_on_worker, job, sizes) for job in jobs]
    try:
        with _progress.progress(len(futures), "agent") as report:
            waiting = set(futures)
            while waiting:
                report(len(futures) - len(waiting))
                finished, waiting = wait(waiting, timeout=0.02)
                for future in finished:
                    future.result()  # A worker's error is raised at once.
    except BaseException:
        for future in futures:
            future.cancel()
        raise
    return [future.result() for future in futures]


def _score_on_worker(job: bytes, sizes: dict[str, int]) -> Score:
    problem, agent = cloudpickle.loads(job)
    with _progress.without_bars():  # The caller shows the one bar.
        return _score(problem, agent, sizes)
