"""Monte Carlo prediction: a value is the average of the returns that follow it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _jobs
from rlcore.batch import Floats, Ints
from rlcore.estimates import Estimate
from rlcore.montecarlo.averages import Averages, check_alpha, first_visits
from rlcore.montecarlo.stream import Stream
from rlcore.tasks import Episodes, Task
from rlcore.tasks.task import MAX_STEPS, checked_policy


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Estimates are NaN where nothing was seen, and errors where fewer than 30 episodes were."""

    v: Floats
    sem: Floats
    visits: Ints  # how many returns went into v
    q: Floats
    q_sem: Floats
    q_visits: Ints
    start_value: Estimate  # the mean return of a whole episode
    episodes: int
    steps: int

    def __repr__(self) -> str:
        seen = f"{np.count_nonzero(self.visits):,} of {len(self.v):,} states seen"
        return f"{self.episodes:,} episodes; {seen}; the start is worth {self.start_value}"


@dataclass
class Method:
    """How episodes become estimates."""

    task: Task
    policy: Any
    visit: str
    alpha: float | None
    discount: float
    behaviour: Any = None  # the policy that acts, if it is not the one whose values we want
    weighted: bool = True

    def __post_init__(self) -> None:
        off = self.behaviour is not None
        self.policy = checked_policy(self.task, self.policy, "target" if off else "policy")
        _checks.one_of("visit", self.visit, ("first", "every"))
        self.alpha = check_alpha(self.alpha)
        self.discount = _checks.number("discount", self.discount, 0, 1)
        _checks.flag("weighted", self.weighted)
        self.acting = self.policy
        if off:
            self.acting = checked_policy(self.task, self.behaviour, "behaviour")
            if self.alpha is not None:
                raise ValueError(f"alpha must be None with a behaviour policy, not {self.alpha}")
            for state, action in np.argwhere((self.policy > 0) & (self.acting == 0))[:1]:
                raise ValueError(
                    "behaviour must cover the target, but never takes the target's action "
                    f"{self.task.actions[action]!r} in the state {self.task.states[state]!r}"
                )

    def ratios(self, batch: Episodes) -> Floats | None:
        """ρ_t = Π π(A_k | S_k) / b(A_k | S_k), from k = t to the end."""
        if self.behaviour is None:
            return None
        taken = batch.states, batch.actions
        with np.errstate(over="ignore", invalid="ignore"):
            ratios = batch.products(self.policy[taken] / self.acting[taken])
        if not (ratios < 1e100).all():
            raise ValueError(
                "behaviour must be nearer to the target: an importance ratio overflows"
            )
        return ratios

    def add(
        self,
        averages: Averages,
        batch: Episodes,
        keys: Ints,
        returns: Floats,
        ratios: Floats | None,
    ) -> None:
        steps = first_visits(batch, keys) if self.visit == "first" else slice(None)
        episode = batch.episode if self.visit == "every" and self.task.repeats else None
        if ratios is not None and self.weighted:  # V = Σ ρ G / Σ ρ
            averages.add(keys[steps], returns[steps], episode, ratios[steps])
        elif ratios is not None:  # V = Σ ρ G / n
            averages.add(keys[steps], (ratios * returns)[steps], episode)
        else:  # V = Σ G / n
            averages.add(keys[steps], returns[steps], episode)


class _Predicting(Stream):
    def __init__(self, method: Method, episodes: int, *stream: Any) -> None:
        super().__init__(method.task, episodes, *stream)
        self.method = method
        # The last key of v is a bin for returns that do not count.
        self.v = Averages(self.task.n_states + 1, method.alpha)
        self.q = Averages(self.task.allowed.size, method.alpha)
        self.whole = Averages(1, None)

    def advance(self) -> None:
        method, batch = self.method, self.next_batch(self.method.acting)
        returns, ratios, states = batch.returns(method.discount), method.ratios(batch), batch.states
        whole_ratios = later_ratios = None
        if ratios is not None:
            whole_ratios = np.where(
                batch.lengths > 0, np.append(ratios, 1)[batch.ends - batch.lengths], 1
            )
            later_ratios = np.roll(ratios, -1)  # q(s, a) takes its first action as given
            later_ratios[batch.ends[batch.lengths > 0] - 1] = 1
        method.add(
            self.q, batch, states * self.task.n_actions + batch.actions, returns, later_ratios
        )
        if self.exploring_starts:  # The first action was not the policy's, so it says nothing of v.
            states = np.where(batch.t == 0, self.task.n_states, states)
        else:
            totals, weights = batch.totals(returns), whole_ratios
            if weights is not None and not method.weighted:
                totals, weights = totals * weights, None
            self.whole.add(np.zeros(len(batch), dtype=np.intp), totals, None, weights)
        method.add(self.v, batch, states, returns, ratios)
        self.done = self.played

    def result(self) -> Prediction:
        v, q, shape = self.v, self.q, self.task.allowed.shape
        return Prediction(
            v=v.mean()[:-1],
            sem=v.sem()[:-1],
            visits=v.visits[:-1].copy(),
            q=q.mean().reshape(shape),
            q_sem=q.sem().reshape(shape),
            q_visits=q.visits.reshape(shape).copy(),
            start_value=Estimate(self.whole.mean().item(), self.whole.sem().item()),
            episodes=self.done,
            steps=self.steps,
        )


def predict(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    visit: str = "first",
    alpha: float | None = None,
    discount: float = 1.0,
    start: int | None = None,
    exploring_starts: bool = False,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Prediction:
    """Estimate v_π and q_π by first-visit or every-visit Monte Carlo.

    `alpha` is a constant step size, applied in episode order from V = 0; None gives sample
    averages. `start` is a state's index, in place of the task's own start. With `exploring_starts`,
    each episode starts from a random state and action.
    """
    method = Method(task, policy, visit, alpha, discount)
    return _jobs.run(_Predicting, method, episodes, seed, max_steps, start, exploring_starts)


def off_policy(
    task: Task,
    target: ArrayLike,
    behaviour: ArrayLike,
    *,
    episodes: int,
    weighted: bool = True,
    visit: str = "first",
    discount: float = 1.0,
    start: int | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Prediction:
    """Estimate the target's values from the behaviour's episodes, by weighted or ordinary
    importance sampling. Where ratios vary wildly, the errors are themselves unreliable, and mostly
    too small."""
    acting = checked_policy(task, behaviour, "behaviour")
    method = Method(task, target, visit, None, discount, acting, weighted)
    return _jobs.run(_Predicting, method, episodes, seed, max_steps, start)
