from itertools import combinations

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

from rlcore import plots
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.theme import BLUE, FAMILIES, contrast, family_styles, tint


def test_the_readers_own_settings_are_left_alone():
    seen = []
    picture = plots.Picture(lambda ax: seen.append(mpl.rcParams["axes.grid"]), "")
    with mpl.rc_context():
        mpl.rcdefaults()  # An earlier picture may already have leaked the theme.
        before = mpl.rcParams.copy()
        picture.figure()
        assert [name for name in before if mpl.rcParams._get(name) != before._get(name)] == []
    assert all(seen) and seen and not before["axes.grid"]


def test_contrast_sees_as_a_colour_blind_reader_does():
    assert contrast("black", "white") == pytest.approx(1, abs=0.01)
    assert contrast("#c05030", "#508020") < 0.1  # a red and a green


@pytest.mark.parametrize("family", [*FAMILIES, "a student's"])
def test_relatives_differ_far_more_than_two_shades_do(family):
    first, second, third = (style["color"] for style in family_styles([family] * 3))
    shades = contrast(BLUE, tint(BLUE, 0.45))
    assert contrast(first, second) > 1.5 * shades
    assert min(contrast(first, third), contrast(second, third)) > shades


def test_an_algorithm_keeps_its_colour_and_nobody_else_takes_it():
    families = ["mine", "UCB", "UCB", "yours", "ε-greedy", "mine", "Thompson"]
    styles = family_styles(families)
    for family in "UCB", "ε-greedy", "Thompson":
        assert styles[families.index(family)]["color"] == FAMILIES[family]
    assert sum(style["color"] in FAMILIES.values() for style in styles) == 3
    for one, other in combinations(styles, 2):
        assert one["color"] != other["color"] and one["marker"] != other["marker"]
    assert len({style["color"] for style in family_styles(["mine"] * 7)}) == 7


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
