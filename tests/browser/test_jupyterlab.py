from rlcore.bandits import EpsilonGreedy, GaussianBandit, simulate
from tests.browser.driver import Notebook, jupyterlab


def test_the_picture_follows_a_dragged_slider(page, lessons):
    with jupyterlab(lessons) as server:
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

        notebook.command("docmanager:save")
        saved = (lessons / "01_bandits.ipynb").read_text(encoding="utf-8")
        assert '"version":' in saved  # JupyterLab has written it,
        assert "vnd.jupyter.widget" not in saved  # with pictures in place of the widgets.
