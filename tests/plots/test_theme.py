from itertools import combinations
from types import SimpleNamespace

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from rlcore import plots
from rlcore.plots.drawing import layout, marks
from rlcore.plots.drawing.picture import png
from rlcore.plots.drawing.theme import FAMILIES, INK, SPARE
from rlcore.plots.rivals import styles_of

# These act on linear RGB. The last two are from Machado, Oliveira and Fernandes (2009).
VISION = {
    "normal": np.eye(3),
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def test_the_readers_own_settings_are_left_alone():
    seen = []
    picture = plots.Picture(lambda ax: seen.append(mpl.rcParams["axes.grid"]), "")
    with mpl.rc_context():
        mpl.rcdefaults()  # An earlier picture may already have leaked the theme.
        before = mpl.rcParams.copy()
        picture.figure()
        assert [name for name in before if mpl.rcParams._get(name) != before._get(name)] == []
    assert all(seen) and seen and not before["axes.grid"]


def test_a_setting_that_the_reader_changes_during_a_drawing_stays():
    def draw(ax):  # This stands for a cell that runs while a lab draws on another thread.
        mpl.rcParams.update({"font.size": 30, "figure.dpi": 77, "interactive": True})

    with mpl.rc_context({"axes.grid": False, "interactive": False}):
        plots.Picture(draw, "").figure()
        names = "font.size", "figure.dpi", "interactive", "axes.grid"
        assert [mpl.rcParams[name] for name in names] == [30, 77, True, False]


def test_a_picture_looks_the_same_under_the_readers_dark_style():
    picture = plots.Picture(lambda ax: ax.plot([0, 1], label="a line"), "")
    usual = png(picture.figure())
    with matplotlib.style.context("dark_background"):
        assert png(picture.figure()) == usual


def family_styles(families):
    rivals = {str(index): SimpleNamespace(family=name) for index, name in enumerate(families)}
    return list(styles_of(rivals).values())


def test_an_algorithm_keeps_its_colour_and_nobody_else_takes_it():
    families = ["mine", "UCB", "UCB", "yours", "ε-greedy", "mine", "Thompson"]
    styles = family_styles(families)
    for family in "UCB", "ε-greedy", "Thompson":
        assert styles[families.index(family)]["color"] == FAMILIES[family]
    assert sum(style["color"] in FAMILIES.values() for style in styles) == 3
    for one, other in combinations(styles, 2):
        assert one["color"] != other["color"] and one["marker"] != other["marker"]
    assert len({style["color"] for style in family_styles(["mine"] * 7)}) == 7


@pytest.mark.parametrize("vision", VISION)
def test_the_rivals_colours_stand_out_from_white_and_from_each_other(vision):
    places = {}
    for colour in {*FAMILIES.values(), *SPARE, INK}:
        rgb = np.array(to_rgb(colour))
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        xyz = TO_XYZ @ np.clip(VISION[vision] @ linear, 0, 1) / TO_XYZ.sum(axis=1)
        assert 1.05 / (xyz[1] + 0.05) > 2, colour  # the ratio of contrast with white
        x, y, z = np.cbrt(xyz)
        places[colour] = np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])  # CIELAB
    for one, other in combinations(places, 2):
        assert np.linalg.norm(places[one] - places[other]) > 10, (one, other)


def test_a_log_axis_has_ticks_wherever_its_limits_move():
    ax = Figure().add_subplot()
    marks.log_axis(ax, "x", 1, 100)
    assert ax.get_xticks().tolist() == [1, 3, 10, 30, 100]
    ax.set_xlim(0.1, 1e4)
    assert ax.get_xticks() == pytest.approx([0.1, 1, 10, 100, 1000, 1e4])


def test_limits_move_only_at_the_end_that_the_data_pass():
    assert marks.widened((-3, 3), [0, 3], [float("inf")]) == (-3, 3)
    low, high = marks.widened((-3, 3), [0, 7.2])
    assert low == -3 and 7.2 < high < 10


@pytest.mark.parametrize("outliers", [[-100_000], [-300], [1e9], [-100_000, 5000]])
def test_an_outlier_leaves_room_for_the_range_that_matters(outliers):
    figure = plots.Picture(lambda ax: marks.value_axis(ax, -30, -13, outliers), "").figure()
    ax = figure.axes[0]
    points = [(0, y) for y in (-30, -13, *outliers)]
    low, high, *others = (ax.transData - ax.transAxes).transform(points)[:, 1]
    assert high - low > 0.3
    assert all(0 < share < 1 for share in others)
    assert np.sum((ax.get_yticks() >= -30) & (ax.get_yticks() <= -13)) >= 2
    assert layout.collisions(figure) == []


def test_without_an_outlier_the_axis_is_linear():
    ax = Figure().add_subplot()
    marks.value_axis(ax, -30, -13, [-100, np.nan])
    assert (ax.get_yscale(), ax.get_ylim()) == ("linear", (-110, -10))


def test_a_log_scale_has_typeset_ticks_and_a_name_on_it_stays_text():
    figure = plots.Picture(lambda ax: ax.semilogy([1, 1000]), "").figure()
    assert {label.get_parse_math() for label in figure.axes[0].get_yticklabels()} == {True}
    own = plots.Picture(lambda ax: (ax.semilogy([3, 8]), ax.set_yticks([5], ["$5 off$"])), "")
    ax = own.figure().axes[0]
    assert {label.get_parse_math() for label in ax.get_yticklabels(minor=True)} == {True}
    assert not ax.get_yticklabels()[0].get_parse_math()
