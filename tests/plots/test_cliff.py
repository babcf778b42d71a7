"""The pictures of the cliff. Lesson 06's tests check the updates that they show."""

import numpy as np
import pytest

from rlcore import plots
from rlcore.plots.drawing import layout
from rlcore.plots.drawing.theme import themed
from rlcore.tasks import Blackjack, RiskyGrid

GRID = RiskyGrid()


@pytest.mark.parametrize("episode", [None, 1, 40])
def test_no_labels_collide(episode):
    with themed():
        assert layout.collisions(plots.cliff(GRID, episode=episode).figure()) == []


@pytest.mark.parametrize("episode", [1, 5, 8, 40])
def test_the_path_and_the_boxes_are_those_of_the_episode(episode):
    picture = plots.cliff(GRID, episode=episode)
    steps, (ax,) = picture.table(), picture.figure().axes
    (path,) = (line for line in ax.lines if line.get_label() == "path in this episode")
    lanes = [{0: 0, -1: 1, -10: -1}[reward] for reward in steps["reward"]]
    assert path.get_ydata().tolist() == [0, *lanes]
    for step in steps.itertuples():
        lane, column = step.state
        action = GRID.actions.index(step.action)
        place = column, ["edge", "safe"].index(lane) + 0.27 * (action - 1)
        (text,) = (text for text in ax.texts if np.allclose(text.get_position(), place))
        assert float(text.get_text()[2:].replace("−", "-")) == pytest.approx(step.new, abs=0.00501)


@pytest.mark.parametrize(
    ("grid", "options", "name"),
    [
        (Blackjack(), {}, "grid"),
        (RiskyGrid(20), {}, "columns"),
        (GRID, {"episode": 0}, "episode"),
        (GRID, {"episode": 1, "epsilon": 2}, "epsilon"),
    ],
)
def test_bad_input_is_refused(grid, options, name):
    with pytest.raises((TypeError, ValueError), match=name):
        plots.cliff(grid, **options)
