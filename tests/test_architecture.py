"""Imports run one way: algorithms ← plots ← labs ← notebooks."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT, run_examples

MODULES = sorted((ROOT / "rlcore").rglob("*.py"))
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if ">>> " in page.read_text("utf-8")]
DRAWING = {"matplotlib", "seaborn", "ipywidgets", "IPython", "rlcore.plots", "rlcore.labs"}
FORBIDDEN = {
    "labs": set(),
    "site": set(),  # It records labs, in a notebook's kernel.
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
        parts = path.relative_to(ROOT / "rlcore").parts
        layer = "site" if "site" in parts else parts[0]
        forbidden = FORBIDDEN.get(layer, DRAWING | {"rlcore.exercises"})
        for name in imported(ast.parse(path.read_text(encoding="utf-8"))):
            assert not any(f"{name}.".startswith(f"{banned}.") for banned in forbidden), (
                path,
                name,
            )


def test_algorithms_load_nothing_that_draws():
    """Nor by way of another library. `_progress` only looks for IPython among what is loaded."""
    layers = ["bandits", "bayes", "contextual", "exact", "exercises", "montecarlo", "tasks"]
    code = f"import sys; from rlcore import {', '.join(layers)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert DRAWING & set(loaded) == set()


def test_monte_carlo_never_looks_at_a_tasks_rules():
    for path in (ROOT / "rlcore" / "montecarlo").rglob("*.py"):
        assert "task.model" not in path.read_text(encoding="utf-8"), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # An example may save a file.
    run_examples(page)
