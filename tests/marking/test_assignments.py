"""The two assignments, without nbgrader's commands."""

import ast
import importlib

import nbformat
import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.bandits import UCB, EpsilonGreedy, simulate
from rlcore.estimates import Estimate
from rlcore.exercises import solution
from tests.marking.answers import FAULTY, PARTLY_RIGHT
from tests.marking.course import ASSIGNMENTS, COURSE, cell, entrant, model_answer, source, support
from tests.support import assert_near, assert_positive, private_names

each_assignment = pytest.mark.parametrize("name", ASSIGNMENTS)
worlds, tracks = support("drift"), support("racetrack")


def says(name, *phrases):
    prose = "\n".join(c.source for c in source(name).cells)
    for phrase in phrases:
        assert phrase in prose, f"{name} no longer says: {phrase}"


@each_assignment
def test_a_notebook_is_valid_and_holds_no_outputs(name):
    notebook = source(name)
    nbformat.validate(notebook)
    assert not any(c.get("outputs") for c in notebook.cells)
    assert [c.metadata.nbgrader.grade_id for c in notebook.cells if "nbgrader" in c.metadata] == [
        "answer",
        "mark",
        "written",
    ]


@each_assignment
def test_only_public_names_are_used(name):
    folder = COURSE / "source" / name
    assert private_names(folder / f"{name}.ipynb") == []
    module = ast.parse((folder / f"{ASSIGNMENTS[name][0]}.py").read_text("utf-8"))
    packages = {"mc": "rlcore.montecarlo", "exact": "rlcore.exact", "plots": "rlcore.plots"}
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rlcore."):
            assert {a.name for a in node.names} <= set(importlib.import_module(node.module).__all__)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in packages:
            assert node.attr in importlib.import_module(packages[node.value.id]).__all__


def test_the_students_are_told_the_numbers_that_are_used():
    for name, module in ("drift", worlds), ("racetrack", tracks):
        says(name, "{NO_MARKS} earns 0 marks, {FULL_MARKS} earns all {POINTS},".format(**module))
        assert cell(source(name), "mark").metadata.nbgrader.points == module["POINTS"]
    says("drift", f"{worlds['STEPS']} steps", "is {}, {} or {}.".format(*worlds["DRIFTS"]))
    says("drift", f"{worlds['RUNS'] // len(worlds['DRIFTS'])} runs at each drift")
    says("racetrack", f"It gets {tracks['EPISODES']} races", f"over {tracks['TRACKS']} tracks")


def test_the_worlds_drift_as_the_assignment_says():
    problem = worlds["DriftingWorlds"]()
    problem.start(3000, np.random.default_rng(0))
    first = problem.q_star.copy()
    for _ in range(100):
        problem.next_step()
    assert_near(Estimate.of(problem.q_star.ravel() ** 2), 1)
    for drift in worlds["DRIFTS"]:
        products = (first * problem.q_star)[:, problem.drift == drift]
        assert_near(Estimate.of(products.ravel()), (1 - drift**2) ** 50)


def test_faster_drift_wants_a_larger_step_size():
    says("drift", r"the best $\alpha$ is larger at $\sigma = 0.15$")
    small, large = (
        simulate(
            worlds["DriftingWorlds"](), EpsilonGreedy(0.1, alpha), steps=2000, runs=450
        ).problem
        for alpha in (0.2, 0.7)
    )
    assert_positive((small.regret - large.regret)[small.drift == 0.15])
    assert_positive((large.regret - small.regret)[small.drift == 0.03])


def test_the_car_obeys_the_rules():
    track = tracks["Racetrack"](0)
    bottom, width = len(track.map) - 1, len(track.map[0])

    def outcomes(car, push):
        rules = track.model
        rows = rules.pair == track.cars.index(car) * 9 + track.pushes.index(push)
        cars = [track.cars[state] if state >= 0 else None for state in rules.next[rows]]
        return list(zip(rules.probability[rows], cars, rules.reward[rows], strict=True))

    start, skid = (bottom, 2, 1, 0), (0.1, (bottom - 1, 2, 1, 0), -1)
    assert outcomes(start, (1, -1)) == [(0.9, (bottom - 2, 2, 2, 0), -1), skid]
    assert outcomes(start, (-1, 0)) == [(0.9, *skid[1:]), skid]  # It cannot stop.
    assert outcomes(start, (0, 1)) == [(0.9, None, -10 - bottom - (width - 3)), skid]
    assert not track.repeats


def test_tracks_differ_and_their_names_give_nothing_away():
    drawn = [tracks["Racetrack"](seed) for seed in range(5)]
    assert len({tuple(t.map) for t in drawn}) > 1
    assert len({tuple(t.pushes) for t in drawn}) == 5
    for track in drawn:
        assert track.states == tuple(range(track.n_states))
        assert track.actions == tuple(range(9))
        assert track.allowed.all()
    track = drawn[0]
    assert "ends in the goal" in repr(track.picture(exact.solve(track).policy))


def test_a_learner_cannot_solve_what_it_is_given():
    class Solver(mc.SimpleLearner):
        def start(self, task, rng):
            self.policy = exact.solve(task).policy

        def update(self, episode):
            pass

    with pytest.raises(TypeError, match="task must be a task"):
        tracks["assess"](Solver(), 0)


@each_assignment
def test_the_librarys_own_entrants_are_refused(name):
    """A vectorized agent, besides, would be told q*."""
    with pytest.raises(TypeError, match="must be your own"):
        support(name)["assess"]({"drift": UCB(), "racetrack": mc.OnPolicy()}[name], 0)


@each_assignment
def test_solution_does_not_print_the_model_answer(name):
    with pytest.raises(ValueError, match="exercise"):
        solution(type(entrant(name, FAULTY[name].format(body="pass"))))


def test_the_model_answers_do_well_on_a_small_trial():
    agent, learner = (entrant(name, model_answer(name)) for name in ASSIGNMENTS)
    assert worlds["assess"](agent, 0, runs=6).score > worlds["NO_MARKS"]
    assert tracks["assess"](learner, 0, tracks=3).score > tracks["NO_MARKS"]


@pytest.mark.full
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # One answer divides by N = 0.
@each_assignment
def test_the_scale_separates_the_answers_at_full_size(name):
    assess, seed = support(name)["assess"], 314_159_265_358
    assert assess(entrant(name, model_answer(name)), seed).marks >= 9
    assert 2 <= assess(entrant(name, PARTLY_RIGHT[name]), seed).marks <= 8.5
