import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from rlcore import plots
from rlcore.bandits import UCB, trace
from rlcore.contextual import ColourBandit, LinearBandit, LinUCB, PerContext
from rlcore.plots.drawing.theme import style, tint
from tests.plots.bandits.gallery import GALLERY, LINES, PLANE
from tests.plots.bandits.support import assert_line, levels, line


def ridge_fit(run, arm):
    """One arm's weights and A⁻¹, from the run's own data."""
    x, rewards = run.contexts[run.actions == arm], run.rewards[run.actions == arm]
    inverse = np.linalg.inv(np.eye(x.shape[1]) + x.T @ x)
    return inverse @ x.T @ rewards, inverse


def test_the_truth_is_on_the_left_and_the_averages_on_the_right():
    run = trace(ColourBandit(k=3, colours=2), PerContext(UCB()), steps=60)
    truth = np.array([run.q_star[run.contexts == x][0] for x in range(2)])
    seen = [[(run.contexts == x) & (run.actions == a) for a in range(3)] for x in range(2)]
    averages = np.array([[run.rewards[steps].mean() for steps in row] for row in seen])
    picture = plots.colour_tables(run)
    for ax, table in zip(picture.figure().axes, (truth, averages), strict=True):
        written = [float(text.get_text().replace("−", "-")) for text in ax.texts]
        assert written == pytest.approx(table.ravel(), abs=0.05)
        cells = np.asarray(ax.images[0].get_array())
        assert cells.argmax(axis=2).tolist() == [[0] * 3, [1] * 3]  # a red row, and a green row
        assert [label.get_text() for label in ax.get_yticklabels()] == ["red", "green"]
        assert [round(box.get_center()[0]) for box in ax.patches] == table.argmax(axis=1).tolist()
    assert picture.table()["estimate"].to_numpy() == pytest.approx(averages.ravel())
    assert picture.table()["colour"].tolist() == ["red"] * 3 + ["green"] * 3


def test_each_arms_weights_with_two_standard_deviations():
    run = trace(LinearBandit(3, 4), LinUCB(), steps=40)
    picture = plots.credit(run)
    for arm, ax in enumerate(picture.figure().axes):
        weights, inverse = ridge_fit(run, arm)
        assert_line(ax.lines[0], range(4), weights)
        tops = [segment[1, 1] for segment in ax.collections[0].get_segments()]
        assert tops == pytest.approx(weights + 2 * np.sqrt(inverse.diagonal()))
        assert run.contexts @ levels(ax, "true weight") == pytest.approx(run.q_star[:, arm])
        assert picture.table().query(f"arm == {arm}")["weight"].tolist() == pytest.approx(weights)


def test_each_arms_line_band_and_data():
    run = trace(LINES, LinUCB(2), steps=40)
    picture = plots.bands(run)
    ax, x = picture.figure().axes[0], np.linspace(-1, 1, 101)
    contexts = np.column_stack([np.ones(101), x])
    uppers = picture.table()["upper"].to_numpy().reshape(3, 101)
    for arm in range(3):
        weights, inverse = ridge_fit(run, arm)
        fitted, edge, lower, dots, truth, strip = ax.lines[6 * arm : 6 * arm + 6]
        assert_line(fitted, x, contexts @ weights)
        assert_line(dots, run.contexts[run.actions == arm, 1], run.rewards[run.actions == arm])
        assert_line(truth, x, contexts @ LINES.fixed[arm])
        upper = contexts @ weights + 2 * np.sqrt(((contexts @ inverse) * contexts).sum(axis=1))
        assert uppers[arm] == pytest.approx(upper)
        assert_line(edge, x, upper)
        assert_line(lower, x, 2 * contexts @ weights - upper)
        assert ax.collections[arm].get_paths()[0].vertices[:, 1].max() == pytest.approx(upper.max())
        assert set(strip.get_xdata()) <= set(x[uppers.argmax(axis=0) == arm])


def numbers_in(text):
    return [float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))]


@pytest.mark.parametrize(("c", "ridge"), [(2, 1), (0, 3), (0.5, 0.1)])
def test_the_numbers_of_each_step_follow_the_rule(c, ridge):
    run = trace(LINES, LinUCB(c, ridge), steps=30)
    A, b = np.array([ridge * np.eye(2)] * 3), np.zeros((3, 2))
    for t, (x, arm, R) in enumerate(zip(run.contexts, run.actions, run.rewards, strict=True)):
        inverses = np.linalg.inv(A)
        Q, width = np.einsum("aij,aj,i->a", inverses, b, x), np.sqrt(inverses @ x @ x)
        scores = Q + c * width
        A[arm] += np.outer(x, x)
        b[arm] += R * x
        after = [np.linalg.solve(A[a], b[a]) @ x for a in range(3)]
        picture = plots.bands(run, step=t + 1)
        shown = np.array([numbers_in(" ".join(row)) for row in picture.summary.to_numpy()])
        assert shown == pytest.approx(np.column_stack([Q, [c] * 3, width, scores, after]), abs=5e-3)
        assert numbers_in(picture.headline[0]) == pytest.approx([t + 1, x[1], arm, R], abs=5e-3)
        assert scores[arm] == pytest.approx(scores.max())
        assert ("tie" in picture.headline[0]) == (np.isclose(scores, scores.max()).sum() > 1)


def test_a_step_shows_the_bands_before_its_reward_on_axes_that_hold_still():
    run = trace(LINES, LinUCB(2), steps=30)
    before = plots.bands(trace(LINES, LinUCB(2), steps=11)).table()
    assert plots.bands(run, step=12).table().to_numpy() == pytest.approx(before.to_numpy())
    first, last = (plots.bands(run, step=step).figure().axes[0] for step in (1, 30))
    assert first.get_ylim() == last.get_ylim()
    assert_line(line(last, "the new reward"), run.contexts[-1:, 1], run.rewards[-1:])
    for step in (0, 31):
        with pytest.raises(ValueError, match="step must be"):
            plots.bands(run, step=step)


def test_a_map_has_the_first_feature_across_and_the_second_up():
    run = trace(PLANE, LinUCB(0), steps=60)
    learned = np.array([ridge_fit(run, arm)[0] for arm in range(3)])
    picture, side = plots.regions([run]), np.linspace(-1, 1, 60)
    for ax, weights in zip(picture.figure().axes, (PLANE.fixed, learned), strict=True):
        assert ax.images[0].origin == "lower"
        for row, column in np.random.default_rng(0).integers(60, size=(40, 2)):
            scores = weights @ [1, side[column], side[row]]
            best = np.flatnonzero(scores == scores.max())
            shades = [to_rgb(tint(style(arm)["color"], 0.45)) for arm in best]
            assert tuple(ax.images[0].get_array()[row, column]) in shades
    rows = picture.table().query("policy == 'the best policy'").assign(one=1)
    assert (rows["arm"] == (rows[["one", "x1", "x2"]].to_numpy() @ PLANE.fixed.T).argmax(1)).all()
    with pytest.raises(ValueError, match="runs must all be on one problem"):
        plots.regions([run, trace(LinearBandit(3, 3), LinUCB(), steps=1)])


def test_images_keep_their_places_and_blue_is_positive():
    rows = {"a": np.arange(8.0).reshape(2, 4), "b": -np.arange(8.0).reshape(2, 4)}
    picture = plots.images(rows, titles=["x", "y"])
    drawn = picture.figure().axes[0].images
    assert np.array_equal([i.get_array() for i in drawn], np.reshape([*rows.values()], (4, 2, 2)))
    red, _, blue, _ = drawn[0].to_rgba(7.0)
    assert blue > red
    assert picture.table().iloc[-1][["row", "image", "pixel", "value"]].tolist() == [
        "b",
        "y",
        3,
        -7,
    ]


def test_replays_beside_the_truth():
    picture = plots.replays(**next(GALLERY["replays"]()))
    ax = picture.figure().axes[0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b"]
    assert [drawn.get_xydata().tolist() for drawn in ax.lines[:2]] == [[[0, 1]], [[1, -2]]]
    assert ax.collections[1].get_segments()[0][:, 1] == pytest.approx([-2.2, -1.8])
    assert list(line(ax, "what the agent really earns").get_ydata()) == [0.5, 0.5]
    assert picture.table()["reward"].tolist() == [0.5, 1, -2]
