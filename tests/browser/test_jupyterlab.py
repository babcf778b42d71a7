import re
import subprocess
import sys

import pytest

from rlcore.bandits import EpsilonGreedy, GaussianBandit, simulate
from tests.browser.driver import LabView, Notebook, assert_private, free_port, jupyterlab, serving
from tests.support import LESSONS, lab_names


def nudge(lab):
    """Move the lab's first slider from the keyboard, and see the picture and the numbers change."""
    before = lab.look()
    after = lab.changed_by(lambda: lab.handles.first.press("ArrowLeft"))
    assert after[0] != before[0]
    assert after[1] != before[1]


def test_the_picture_follows_a_dragged_slider(page, tmp_path):
    command = (sys.executable, "-m", "rlcore", "lab", str(tmp_path), "--")
    with jupyterlab(tmp_path, launcher=command) as server:
        assert_private(server, f"{server.base}api/contents")
        notebook = Notebook(page, server.url("01_bandits.ipynb"))
        notebook.run_all()
        lab = notebook.lab("exploration")
        pixels, headline = lab.look()

        new_pixels, new_headline = lab.changed_by(
            lambda: lab.drag(0, 0.6)
        )  # The mouse is still down.
        page.mouse.up()
        assert new_pixels != pixels
        assert new_headline != headline
        epsilon = float(lab.root.locator(".widget-readout").first.inner_text())
        assert 0.5 < epsilon < 0.7
        assert str(simulate(GaussianBandit(), EpsilonGreedy(epsilon)).mean_reward) in new_headline

        notebook.command("notebook:run-cell")
        assert notebook.lab("exploration").look()[1] == headline
        assert page.locator(".jp-Cell.jp-mod-active .jp-OutputArea-output").count() == 1


@pytest.mark.parametrize(
    ("path", "name"),
    list(
        zip(
            LESSONS,
            ["confidence", "boltzmann", "clues", "averaging", "value_surfaces", "cliff"],
            strict=True,
        )
    ),
    ids=lambda x: getattr(x, "stem", x),
)
def test_each_lesson_on_a_shared_server(path, name, page, lessons):
    """As on Binder or JupyterHub: under a URL prefix, with one CPU."""
    with jupyterlab(lessons, prefix="/user/student/") as server:
        if hasattr(server, "cpu_affinity"):
            server.cpu_affinity(server.cpu_affinity()[:1])
        notebook = Notebook(page, server.url(path.name))
        notebook.run_all()
        nudge(notebook.lab(name))
        for each in lab_names(path):
            lab = notebook.lab(each)
            assert lab.root.bounding_box()["height"] < 595, f"{each} does not fit on the screen"
            assert lab.root.locator("img").get_attribute("title")


def test_labs_recover(page, lessons):
    with jupyterlab(lessons) as server:
        notebook = Notebook(page, server.url("05_blackjack.ipynb"))
        notebook.run_all()

        notebook.append("mc.predict(game, policy, episodes=10**9)")
        page.keyboard.press("Control+Enter")
        page.wait_for_timeout(2000)
        notebook.command("notebook:interrupt-kernel")
        page.get_by_text("KeyboardInterrupt").first.wait_for()
        notebook.command("notebook:delete-cell")
        nudge(notebook.lab("value_surfaces"))

        page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        notebook.wait_for_kernel()
        notebook.run_all()
        nudge(notebook.lab("value_surfaces"))

        # Saved and reopened, it shows pictures; and the cell brings the controls back.
        notebook.command("docmanager:save")
        saved = (lessons / "05_blackjack.ipynb").read_text(encoding="utf-8")
        assert '"version":' in saved  # JupyterLab has written it.
        assert "vnd.jupyter.widget" not in saved
        notebook = Notebook(page, server.url("05_blackjack.ipynb"))
        notebook.select("value_surfaces")
        page.locator(".jp-Cell.jp-mod-active .jp-RenderedImage img").wait_for()
        assert "model not found" not in page.content()
        notebook.command("notebook:run-cell")
        nudge(notebook.lab("value_surfaces"))


def test_present(page):
    pytest.importorskip("voila", reason="the present extra is not installed")
    base = f"http://127.0.0.1:{(port := free_port())}/"
    command = [
        sys.executable,
        "-m",
        "rlcore",
        "present",
        "thompson",
        "--",
        f"--port={port}",
        "--no-browser",
    ]
    with serving(command, base) as server:
        assert_private(server, base)
        token = re.search(r"token=(\w+)", server.log.read_text(encoding="utf-8"))[1]
        page.goto(f"{base}?token={token}", timeout=180_000)
        nudge(LabView(page.locator(".rlcore-lab").first))
        text = page.locator("body").inner_text()
        assert "Predict first" in text
        assert not any(part in text for part in ("def boltzmann", "Exercise", "levels off near"))
        assert page.locator("details").count() > 5
        size = page.get_by_text("Predict first").first.evaluate("e => getComputedStyle(e).fontSize")
        assert float(size.removesuffix("px")) >= 20


def test_a_handout_has_every_picture(lessons):
    for path in sorted(lessons.glob("*.ipynb")):
        command = [sys.executable, "-m", "nbconvert", "--to", "html", str(path)]
        subprocess.run(command, check=True, capture_output=True)
        handout = path.with_suffix(".html").read_text(encoding="utf-8")
        pictures = path.read_text(encoding="utf-8").count('"image/png": "')
        assert len(re.findall(r'<img [^>]*src="data:image/png', handout)) == pictures > 0
        assert "vnd.jupyter.widget-view" not in handout
