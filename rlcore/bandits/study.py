"""Many agents on one problem, each summed up in one row."""

import dataclasses
import pickle
from collections.abc import Iterable
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from typing import Any

import pandas as pd

from rlcore import _checks, _jobs
from rlcore.bandits.interface import AnyAgent, Problem, check_agent, check_problem
from rlcore.bandits.simulation import Simulation, check_sizes

Row = dict[str, Any]


def parameter_study(
    problem: Problem,
    agents: Iterable[AnyAgent],
    *,
    steps: int = 1000,
    runs: int = 2000,
    seed: int | None = 0,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """A table with a row for each agent, in order; all agents meet the same problems.

    "reward" is the mean over all steps and "sem" its standard error; "regret" and "regret_sem"
    are taken at the last step. Each of the agents' parameters gets a column too. An `executor`
    shares the agents among its workers, and gives the same table.
    """
    check_problem(problem)
    _checks.instance("agents", agents, Iterable, "a list of agents")
    rivals = list(agents)
    if not rivals:
        raise ValueError("agents must hold at least one agent, not []")
    for index, agent in enumerate(rivals):
        check_agent(agent, f"agents[{index}]")
    steps, runs = check_sizes(problem, steps, runs)
    if executor is None:
        rows = _jobs.run(_Study, problem, rivals, steps=steps, runs=runs, seed=seed)
    else:
        _checks.instance("executor", executor, Executor, "a concurrent.futures.Executor or None")
        sizes = {"steps": steps, "runs": runs, "seed": _checks.seed(seed)}  # one seed for all
        rows = _on_workers(executor, problem, rivals, sizes)
    return pd.DataFrame(
        {"agent": agent.label, "family": agent.family, **_parameters(agent), **row}
        for agent, row in zip(rivals, rows, strict=False)  # In a lab, rows arrive one by one.
    )


def _parameters(agent: Any) -> Row:
    fields = dataclasses.fields(agent) if dataclasses.is_dataclass(agent) else ()
    values = {field.name: getattr(agent, field.name) for field in fields}
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def _summary(simulation: Simulation) -> Row:
    result = simulation.result()
    reward, regret = result.mean_reward, result.regret[-1]
    return {
        "reward": reward.mean,
        "sem": reward.sem,
        "regret": regret.mean,
        "regret_sem": regret.sem,
    }


class _Study:
    """The agents in turn, with one simulation in memory at a time."""

    unit = "step"

    def __init__(
        self, problem: Problem, agents: list[AnyAgent], *, steps: int, runs: int, seed: int | None
    ) -> None:
        self.done, self.total = 0, steps * len(agents)
        seed = _checks.seed(seed)
        self.waiting = (Simulation(problem, a, steps=steps, runs=runs, seed=seed) for a in agents)
        self.playing = next(self.waiting)
        self.rows: list[Row] = []

    def advance(self) -> None:
        self.playing.advance()
        self.done += 1
        if self.playing.done == self.playing.total:
            self.rows.append(_summary(self.playing))
            self.playing = next(self.waiting, self.playing)

    def result(self) -> list[Row]:
        return self.rows or [_summary(self.playing)]


def _on_workers(
    executor: Executor, problem: Problem, agents: list[AnyAgent], sizes: dict[str, int]
) -> list[Row]:
    # A pool's worker dies if it cannot unpickle its arguments, and takes the pool with it. So we
    # pickle them here, and unpickle them in the job, where the failure can be explained.
    pack = _pickled if isinstance(executor, ProcessPoolExecutor) else tuple
    jobs = [pack((problem, agent)) for agent in agents]
    futures = [executor.submit(_work, job, sizes) for job in jobs]
    try:
        with _jobs.progress(len(futures), "agent") as report:
            for done, future in enumerate(as_completed(futures), 1):
                future.result()  # A worker's error surfaces at once.
                report(done)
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


def _work(job: Any, sizes: dict[str, int]) -> Row:
    try:
        problem, agent = pickle.loads(job) if isinstance(job, bytes) else job
    except (AttributeError, ImportError) as error:
        raise _cannot_import(error) from None
    simulation = Simulation(problem, agent, **sizes)
    for _ in range(simulation.total):
        simulation.advance()
    return _summary(simulation)
