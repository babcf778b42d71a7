"""Helpers that several test files share."""

import ast
import doctest
import importlib
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest

from rlcore.estimates import Estimate

ROOT = Path(__file__).parents[1]
LESSONS, HOMEWORK = (
    sorted(p for p in ROOT.glob(f"{folder}/*.ipynb") if re.fullmatch(r"0[1-9]_\w+", p.stem))
    for folder in ("notebooks", "instructors/homework")
)
SHIPPED = [ROOT / "notebooks" / "00_glossary.ipynb", *LESSONS]
SEEDS = (0, 1, 2)
# The first seed always, and the others with --full.
over_seeds = pytest.mark.parametrize(
    "seed", [SEEDS[0], *(pytest.param(seed, marks=pytest.mark.full) for seed in SEEDS[1:])]
)


def assert_near(estimate, truth, *, truth_sem=0.0, rounding=0.0):
    """Within four standard errors; `rounding` is half a unit in the last digit that is quoted."""
    margin = 4 * np.hypot(estimate.sem, truth_sem) + rounding
    assert abs(estimate.mean - truth) <= margin, f"{estimate} is not {truth} ± {margin:.2g}"


def assert_positive(samples):
    """The mean of independent samples is more than two standard errors above 0."""
    lead = Estimate.of(samples)
    assert lead.mean > 2 * lead.sem, f"{lead} is not clearly positive"


def assert_beats(winner, loser):
    """Both met the same problems, so their runs are compared in pairs."""
    assert_positive(winner.run_rewards - loser.run_rewards)


def assert_above(higher, lower):
    assert higher.mean - lower.mean > 2 * np.hypot(higher.sem, lower.sem), f"{higher}, {lower}"


def assert_same_means(slow, fast):
    """Two sets of runs, a row for each, agree in the mean of everything that they hold."""
    columns = (np.reshape(runs, (len(runs), -1)).T for runs in (slow, fast))
    for plain, vectorized in zip(*columns, strict=True):
        target = Estimate.of(vectorized)
        assert_near(Estimate.of(plain), target.mean, truth_sem=target.sem)


def assert_frequencies(draws, probabilities):
    probabilities = np.asarray(probabilities, dtype=float)
    shares = np.bincount(draws, minlength=len(probabilities)) / len(draws)
    margin = 4 * np.sqrt(probabilities * (1 - probabilities) / len(draws))
    assert (abs(shares - probabilities) <= margin).all(), f"{shares} is not {probabilities}"


def assert_standard(scores):
    """Independent errors, each divided by its standard error, have mean 0 and variance 1."""
    scores = np.asarray(scores)
    assert_near(Estimate(scores.mean(), len(scores) ** -0.5), 0)
    assert_near(Estimate((scores**2).mean(), (2 / len(scores)) ** 0.5), 1)


def recorded(task, monkeypatch):
    """A list that gains (policy, episodes) whenever the task is played."""
    played, play = [], task.play_runs

    def spy(policies, *arguments, **options):
        played.append((policies[0].copy(), play(policies, *arguments, **options)))
        return played[-1][1]

    monkeypatch.setattr(task, "play_runs", spy)
    return played


def stretch(curve, start=-100, stop=None):
    """The mean of some steps. Its error is at most the mean of theirs."""
    return Estimate(curve.mean[start:stop].mean(), curve.sem[start:stop].mean())


def lesson(number):
    return nbformat.read(LESSONS[number - 1], as_version=4)


def code_of(path):
    return "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code")


def lab_names(path):
    return re.findall(r"^@(?:lab|race)\(.*?^def (\w+)", code_of(path), re.S | re.M)


def private_names(path):
    """The names that a notebook takes from rlcore, and that no `__all__` offers."""
    nodes, modules, used = list(ast.walk(ast.parse(code_of(path)))), {}, []
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "rlcore":
            modules |= {alias.asname or alias.name: f"rlcore.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("rlcore."):
            used += [(node.module, alias.name) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            used.append((modules[node.value.id], node.attr))
    return [
        f"{module}.{name}"
        for module, name in used
        if name not in getattr(importlib.import_module(module), "__all__", ())
    ]


def run_examples(page, checker=None):
    """Fail unless a Markdown page has examples, and they print what it says."""
    text = page.read_text(encoding="utf-8").replace("```", "")
    if "import gymnasium" in text:
        pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    examples = doctest.DocTestParser().get_doctest(
        text, {"__name__": "example"}, page.name, page, 0
    )
    runner = doctest.DocTestRunner(checker, verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(examples)
    assert outcome.attempted > 0 == outcome.failed


def definitions(number):
    """A lesson's imports, plain functions and classes, without running its experiments."""
    namespace = {}
    for cell in lesson(number).cells:
        for node in ast.parse(cell.source).body if cell.cell_type == "code" else ():
            plain = isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.decorator_list
            if plain or isinstance(node, ast.Import | ast.ImportFrom):
                exec(compile(ast.Module([node], []), "lesson", "exec"), namespace)
    return namespace


def quoted(number):
    """A function that fails unless the lesson's prose holds a phrase, so that a claim cannot be
    reworded without a look at its test."""
    prose = "\n".join(cell.source for cell in lesson(number).cells if cell.cell_type == "markdown")

    def says(*phrases):
        for phrase in phrases:
            assert phrase in prose, f"lesson {number} no longer says: {phrase}"

    return says
