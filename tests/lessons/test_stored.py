"""A committed lesson reads well with no kernel."""

import nbformat
import pytest

from tests.support import LESSONS, private_names


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_stored_outputs_are_complete_clean_and_small(path):
    text = path.read_text(encoding="utf-8")
    code = [cell for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert all("image/png" in o.data for o in outputs if "rlcore_lab" in o.get("metadata", {}))
    assert "vnd.jupyter.widget" not in text
    assert path.stat().st_size < 2e6


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_uses_only_public_names(path):
    assert private_names(path) == []
