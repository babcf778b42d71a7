"""On other people's versions. `.ci/run` builds an environment for each file in stacks/, and does a
plain `pip install` of the project there."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.driver import (
    LabView,
    Notebook,
    free_port,
    jupyterlab,
    notebook_7,
    nudge,
    serving,
    until,
)
from tests.support import LESSONS, ROOT, lab_names

OUTSIDE = {"PYTHONPATH": "", "PIP_NO_INDEX": "1"}  # What runs is what was installed, from no index.


def python_of(stack):
    python = ROOT / ".venv" / "stacks" / stack / "bin" / "python"
    if not python.exists():
        pytest.skip(f"the {stack} stack is not built: .ci/run builds it")
    return str(python)


def pip(python, *words):
    command = [python, "-I", "-m", "pip", *map(str, words)]
    done = subprocess.run(command, env=os.environ | OUTSIDE, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def versions(python):
    found = json.loads(pip(python, "list", "--format=json"))
    return {f"{each['name'].lower().replace('-', '_')}=={each['version']}" for each in found}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pytest.importorskip("hatchling", reason="hatchling is not installed")
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("stack", ["colab", "hub"])
def test_installing_leaves_a_stack_alone(stack, wheel):
    python = python_of(stack)
    pip(python, "uninstall", "--yes", "rlcore")
    pip(python, "install", wheel)
    pip(python, "check")
    lines = (Path(__file__).parent / "stacks" / f"{stack}.txt").read_text().splitlines()
    pins = {line.replace("-", "_") for line in lines if not line.startswith("#")}
    assert pins and pins <= versions(python)


@pytest.mark.parametrize("front_end", ["JupyterLab", "Notebook"])
def test_a_lesson_on_an_older_hub(front_end, page, lessons):
    python = python_of("hub")
    launcher = (python, "-m", "jupyterlab", "--ip=127.0.0.1")
    lab = front_end == "JupyterLab"
    with jupyterlab(lessons, launcher=launcher) if lab else notebook_7(lessons, python) as server:
        notebook = Notebook(page, server.url("05_blackjack.ipynb"))
        assert page.evaluate("window.jupyterapp.version") == ("4.4.9" if lab else "7.4.7")
        notebook.run_all()
        nudge(notebook.lab("value_surfaces"), "ArrowRight")


@pytest.fixture(scope="module")
def colab(wheel, tmp_path_factory):
    """The classic Notebook on Colab's versions, serving the copies that were exported for Colab."""
    python, folder = python_of("colab"), tmp_path_factory.mktemp("colab")
    export = ["export", "colab", "--to", str(folder), "--source", wheel.as_uri()]
    subprocess.run([sys.executable, "-m", "rlcore", *export], check=True, capture_output=True)
    startup = folder / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "colab.py").write_text(
        "import sys; sys.modules['google.colab'] = type(sys)('colab')"
    )

    port, token = free_port(), secrets.token_hex(16)
    command = [python, "-m", "notebook", "--ip=127.0.0.1", f"--port={port}", "--no-browser"]
    command += ["--allow-root", f"--notebook-dir={folder}"]
    command += ["--NotebookApp.iopub_msg_rate_limit=0"]  # A slow machine's messages come in heaps.
    settings = {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(folder / "ipython"), "RLCORE_LABS": ""}
    with serving(command, f"http://127.0.0.1:{port}/api", **settings, **OUTSIDE) as server:
        server.python = python
        server.url = lambda name: f"http://127.0.0.1:{port}/notebooks/{name}?token={token}"
        yield server


LAST_CELL = """
import ipykernel, ipywidgets
from rlcore.labs.engine import chosen_mode
print(chosen_mode(), ipykernel.__version__, ipywidgets.__version__, sys.modules["rlcore"].__file__)
"""


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_each_lesson_on_colabs_versions(path, page, colab):
    pip(colab.python, "uninstall", "--yes", "rlcore")
    before = versions(colab.python)
    page.set_default_timeout(180_000)
    # This widget manager first waits in vain for a channel of ipywidgets 8's, and then asks for the
    # kernel's widgets. That question must not wait behind a Run All.
    with page.expect_console_message(lambda message: "jupyter.widget.control" in message.text):
        page.goto(colab.url(path.name))
    page.wait_for_function(
        "() => window.Jupyter?.notebook?.kernel?.widget_manager && Jupyter.notebook._fully_loaded"
    )
    page.evaluate(
        """source => {
            Jupyter.notebook.insert_cell_at_bottom('code').set_text(source);
            Jupyter.notebook.clear_all_output();
            Jupyter.notebook.execute_all_cells();
        }""",
        LAST_CELL,
    )
    last = page.locator(".code_cell").last.locator(".output_stdout")
    last.or_(page.locator(".output_error")).first.wait_for(timeout=600_000)
    assert page.locator(".output_error, .output_stderr").all_inner_texts() == []
    assert last.inner_text().startswith("plain 6.17.1 7.7.1 ")
    assert "site-packages" in last.inner_text()
    assert [name.split("==")[0] for name in before ^ versions(colab.python)] == ["rlcore"]

    labs = page.locator(".rlcore-lab")
    labs.nth(len(lab_names(path)) - 1).wait_for()
    assert all(LabView(lab).root.locator("img").is_visible() for lab in labs.all())
    lab = LabView(labs.filter(has=page.locator(".ui-slider-handle")).first)
    at_the_end = "100%" in lab.handles.first.get_attribute("style")
    pixels, _ = lab.look()
    lab.changed_by(lambda: lab.handles.first.press("ArrowLeft" if at_the_end else "ArrowRight"))
    until(lambda: lab.look()[0] != pixels, "new pixels")
    lab.root.get_by_text("Shown at:").wait_for(state="detached")
    lab.has_reported('"place":"visible"')
    page.evaluate("() => new Promise(done => Jupyter.notebook.session.delete(done))")
