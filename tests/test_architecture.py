"""Imports run one way: algorithms ← plots ← labs ← notebooks."""

import ast
import doctest

import pytest

from tests.support import ROOT

MODULES = sorted((ROOT / "rlcore").rglob("*.py"))
DRAWING = {"matplotlib", "seaborn", "ipywidgets", "IPython", "rlcore.plots", "rlcore.labs"}
FORBIDDEN = {
    "labs": set(),
    "commands": {"rlcore.labs", "rlcore.plots"},
    "plots": {"ipywidgets", "rlcore.labs", "rlcore.exercises"},
    "exercises": DRAWING,
    "montecarlo": DRAWING | {"rlcore.exercises", "rlcore.exact"},
    "tasks": DRAWING | {"rlcore.exercises", "rlcore.exact", "rlcore.montecarlo"},
}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for path in MODULES:
        layer = path.relative_to(ROOT / "rlcore").parts[0]
        forbidden = FORBIDDEN.get(layer, DRAWING | {"rlcore.exercises"})
        for name in imported(ast.parse(path.read_text(encoding="utf-8"))):
            assert not any(f"{name}.".startswith(f"{banned}.") for banned in forbidden), (
                path,
                name,
            )


def test_monte_carlo_never_looks_at_a_tasks_rules():
    for path in (ROOT / "rlcore" / "montecarlo").glob("*.py"):
        assert "task.model" not in path.read_text(encoding="utf-8"), path


@pytest.mark.parametrize("page", ["api.md", "instructors.md"])
def test_the_examples_in_the_docs(page):
    pytest.importorskip("gymnasium", reason="the gymnasium extra is not installed")
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "example"}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted > 0 == outcome.failed
