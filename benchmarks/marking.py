"""Marking by nbgrader: how long it takes, and what the scale gives to honest answers."""

import statistics
import tempfile
import time
import warnings
from pathlib import Path

from benchmarks.labs import missed
from tests.marking.answers import ENDLESS, FAULTY, HONEST
from tests.marking.course import ASSIGNMENTS, Course, entrant, model_answer, support

CLASS, SEEDS = 120, range(1, 7)


def times(_lessons):
    """nbgrader marks one submission at a time, so the projection leaves the second core idle."""
    print(f"| Submission | Mark | One, s | {CLASS}, minutes (≤ 60) |\n|---|---|---|---|")
    cases = [(name, "model", model_answer(name)) for name in ASSIGNMENTS]
    cases.append(("drift", "endless", FAULTY["drift"].format(body=ENDLESS)))
    with tempfile.TemporaryDirectory() as folder:
        course = Course(Path(folder), seed=123_456_789)
        for name in ASSIGNMENTS:
            course.nbgrader("generate_assignment", name)
        for name, student, answer in cases:
            course.hand_in(student, name, course.released(name, answer))
            began = time.perf_counter()
            course.nbgrader("autograde", name, "--student", student)
            seconds = time.perf_counter() - began
            minutes, mark = CLASS * seconds / 60, course.marks()[name, student]["code_score"]
            projected = f"{minutes:.0f}{missed(minutes <= 60)}" if student == "model" else ""
            print(f"| {name}, {student} | {mark} | {seconds:.1f} | {projected} |", flush=True)
    print()


def scale(_lessons):
    print(f"| Assignment | Answer | Score | Marks | Their SD over {len(SEEDS)} seeds |")
    print("|---|---|---|---|---|")
    for name in ASSIGNMENTS:
        assess = support(name)["assess"]
        for label, answer in (HONEST[name] | {"the model solution": model_answer(name)}).items():
            with warnings.catch_warnings(action="ignore"):
                reports = [assess(entrant(name, answer), seed) for seed in SEEDS]
            score, marks = statistics.mean(r.score for r in reports), [r.marks for r in reports]
            figures = f"{score:.3f} | {statistics.mean(marks):.1f} | {statistics.stdev(marks):.2f}"
            print(f"| {name} | {label} | {figures} |", flush=True)
    print()
