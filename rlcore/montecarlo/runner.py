"""The one runner: it plays any learner over independent runs, and takes the notes."""

import warnings
from typing import Any

import numpy as np

from rlcore import _progress
from rlcore._reuse import reusable
from rlcore.batch import Ints
from rlcore.estimates import Curve
from rlcore.labels import working_copy
from rlcore.montecarlo.interface import (
    BatchLearner,
    Knowledge,
    Learner,
    Plan,
    SimpleLearner,
    check_learner,
)
from rlcore.montecarlo.players import BatchPlayer, Player
from rlcore.montecarlo.policies import greedy, known
from rlcore.montecarlo.results import History, Runs
from rlcore.montecarlo.simple import SimplePlayer
from rlcore.tasks import Task

MAX_HISTORY = 4_000_000  # checkpoints × runs × states × actions; a larger table keeps fewer


@reusable
def learn(
    task: Task,
    learner: Learner,
    *,
    episodes: int,
    runs: int = 1,
    discount: float = 1.0,
    seed: int | None = 0,
    start: int | None = None,
    action: int | None = None,
    batch: int | None = None,
    max_steps: int | None = None,
) -> Runs:
    """Let a learner play `episodes` episodes, in each of `runs` independent runs.

    `start` is a state's index, in place of the task's own start, and `action` that of the first
    action there. `batch` is how much our learners take in at one update: episodes for control, and
    at most so many steps for `Gradient`. 1 is the textbook's algorithm; the default learns as well,
    in far less time. A `SimpleLearner` always gets one episode at a time.

    Prediction refuses an episode that has not ended after `max_steps` (100,000). Control cuts it
    there (at 1000), learns from what it earned so far, counts it in `.unfinished`, and warns.
    """
    check_learner(learner)
    plan = Plan(task, episodes, runs, discount, seed, max_steps, start, action, batch, scores=True)
    player: Player
    if isinstance(learner, SimpleLearner):
        player = SimplePlayer(task, learner, plan)
    else:
        assert isinstance(learner, BatchLearner)
        player = BatchPlayer(task, working_copy(learner), plan)

    marks = checkpoints(player)
    fitting = min(len(marks), max(2, MAX_HISTORY // plan.entries))
    kept = np.linspace(0, len(marks) - 1, fitting).round().astype(int)
    earned, scored = np.zeros((2, len(marks), plan.runs))
    notes = []
    with _progress.progress(plan.total, "episode") as report:
        for point, goal in enumerate(marks.tolist()):
            player.play_until(goal, report)
            earned[point], scored[point] = player.earned, player.scored
            if point in kept:
                notes.append(_completed(player.knowledge(), task, plan.runs))
    if player.unfinished:
        warnings.warn(player.cut_short(), stacklevel=3)  # past @reusable

    with np.errstate(invalid="ignore"):  # A user's task may leave out all episodes of a stretch.
        means = np.diff(earned, axis=0) / np.diff(scored, axis=0)
        run_returns = earned[-1] / scored[-1]
    spread = means.std(axis=1, ddof=1) if plan.runs > 1 else np.full(len(means), np.nan)
    past = {key: np.array([note[key] for note in notes]) for key in ("v", "q", "policy", "greedy")}
    epsilon = None if notes[0]["epsilon"] is None else np.array([n["epsilon"] for n in notes])
    return Runs(
        task=task,
        learner=learner,
        discount=plan.task.discount,
        episodes=plan.episodes,
        predicts=player.predicts,
        **{key: np.array(notes[-1][key], order="C") for key in [*past, "target"]},
        run_returns=run_returns,
        returns=Curve(means.mean(axis=1), spread / np.sqrt(plan.runs)),
        checkpoints=marks[1:],
        history=History(episodes=marks[kept], **past, epsilon=epsilon),
        unfinished=player.unfinished,
    )


def _completed(now: Knowledge, task: Task, runs: int) -> dict[str, Any]:
    """What a learner does not keep is worked out from what it does."""
    shape = runs, *task.allowed.shape
    policy = np.broadcast_to(now.policy, shape)
    target = policy if now.target is None else np.broadcast_to(now.target, shape)
    q = np.full(shape, np.nan) if now.q is None else now.q
    v = np.where(target > 0, target * q, 0).sum(axis=2) if now.v is None else now.v
    best = now.greedy
    if best is None:
        scores = np.array(policy) if now.q is None else q
        best = greedy(np.nan_to_num(scores), known(scores, task.allowed))
    policies = {"policy": policy, "target": target, "greedy": best}
    return {"v": v, "q": q, **policies, "epsilon": now.epsilon}


def checkpoints(player: Player) -> Ints:
    """Where to take notes, from 0 on: often at first, then evenly, and never inside a batch."""
    episodes, batch = player.plan.episodes, 1 if player.predicts else player.plan.batch or 1
    marks = [0]
    while marks[-1] < episodes:
        gap = max(1, min(0.7 * marks[-1], episodes / 16))
        marks.append(min(episodes, marks[-1] + batch * int(np.ceil(gap / batch))))
    if len(marks) > 2 and 4 * (marks[-1] - marks[-2]) < marks[-2] - marks[-3]:
        del marks[-2]  # A sliver at the end would make a noisy last point.
    return np.array(marks)
