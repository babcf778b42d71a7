"""Many agents on one problem, each summed up in one row."""

import pickle
from collections.abc import Iterable
from concurrent.futures import Executor, ProcessPoolExecutor, wait
from typing import Any

import numpy as np
import pandas as pd

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.bandits.interface import MAX_MEMORY, AnyAgent, Problem, check_agent, check_problem
from rlcore.bandits.simulation import check_sizes, scored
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
    check_problem(problem)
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
    result = scored(problem, agent, **sizes)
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
        if value is not None and name not in ("label", "family")
    }
    return {"agent": agent.label, "family": agent.family, **settings, **figures}


def _on_workers(
    executor: Executor, problem: Problem, agents: list[AnyAgent], sizes: dict[str, int]
) -> list[Score]:
    # A pool's worker dies if it cannot unpickle its arguments, and takes the pool with it. So we
    # pickle them here, and unpickle them in the job, where the failure can be explained.
    pack = _pickled if isinstance(executor, ProcessPoolExecutor) else tuple
    jobs = [pack((problem, agent)) for agent in agents]
    futures = [executor.submit(_work, job, sizes) for job in jobs]
    try:
        with _progress.progress(len(futures), "agent") as report:
            waiting = set(futures)
            while waiting:
                report(len(futures) - len(waiting))
                finished, waiting = wait(waiting, timeout=0.02)
                for future in finished:
                    future.result()  # A worker's error surfaces at once.
    except BaseException:
        for future in futures:
            future.cancel()
        raise
    return [future.result() for future in futures]


def _cannot_import(error: Exception) -> TypeError:
    return TypeError(
        f"a worker process cannot import your agent or problem ({error}). A class that is defined "
        "in a notebook or in a function exists only there: move it to a .py file and import it, "
        "or use a Dask executor, or leave executor out."
    )


def _pickled(job: tuple[Problem, AnyAgent]) -> bytes:
    try:
        return pickle.dumps(job)
    except (AttributeError, pickle.PicklingError) as error:
        raise _cannot_import(error) from None


def _work(job: Any, sizes: dict[str, int]) -> Score:
    try:
        problem, agent = pickle.loads(job) if isinstance(job, bytes) else job
    except (AttributeError, ImportError) as error:
        raise _cannot_import(error) from None
    token = _progress.WATCHER.set(lambda share: None)  # The caller shows the one bar.
    try:
        return _score(problem, agent, sizes)
    finally:
        _progress.WATCHER.reset(token)
