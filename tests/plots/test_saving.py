import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, simulate
from rlcore.plots.drawing import layout
from rlcore.plots.drawing.theme import themed

TITLE = "Upper confidence bounds against ε-greedy on the ten-armed testbed, at $5 a pull or $6"


def race(names=("UCB", "ε-greedy"), steps=30):
    results = [
        simulate(GaussianBandit(), a, steps=steps, runs=20) for a in (UCB(), EpsilonGreedy())
    ]
    return plots.curves(dict(zip(names, results, strict=True))), results


@pytest.mark.parametrize(
    ("name", "start"), [("a.pdf", b"%PDF"), ("a.SVG", b"<?xml"), ("a.png", b"\x89PNG")]
)
def test_each_format(name, start, tmp_path):
    assert race()[0].save(tmp_path / name, title="UCB").read_bytes().startswith(start)


def test_larger_type_is_larger_on_a_page_of_the_same_width(tmp_path):
    with themed():
        figure = layout.for_print(race()[0], TITLE, 18, race()[0].headline)
        assert layout.collisions(figure) == []
    assert figure.get_figwidth() == layout.WIDTH
    texts = [*figure.legends[0].texts, *figure.axes[0].get_xticklabels()]
    assert {round(text.get_fontsize()) for text in texts} == {18}
    assert TITLE in [text.get_text().replace("\n", " ") for text in figure.texts]
    with Image.open(race()[0].save(tmp_path / "a.png", font_size=18, headline=False)) as image:
        assert image.width == 2880


def test_the_page_grows_where_labels_would_collide():
    def draw(ax):
        ax.set_xticks(range(8), [f"treatment {n}" for n in range(8)])

    with themed():
        figure = layout.for_print(plots.Picture(draw, ""), "", 18, [])
        assert (layout.collisions(figure), figure.get_figwidth() > layout.WIDTH) == ([], True)


def test_collisions_are_found():
    def draw(ax):
        ax.text(0.5, 0.5, "one")
        ax.text(0.51, 0.5, "two")
        ax.text(1.02, 0.5, "far too long to fit")

    found = layout.collisions(plots.Picture(draw, "").figure())
    assert found == [("one", "two"), ("far too long to fit", "the edge")]


def test_the_table_of_a_readers_own_drawing():
    def draw(left, right):
        left.plot([1, 2], [3, 4], label="line")
        left.scatter([5], [6], label="dots")
        left.barh([7], [8], label="bars")
        right.figure.colorbar(right.imshow([[9.0]]))

    table = plots.Picture(draw, "", panels=2).table()
    assert table[["series", "x", "y"]].to_numpy().tolist()[:4] == [
        ["line", 1, 3],
        ["line", 2, 4],
        ["bars", 8, 7],
        ["dots", 5, 6],
    ]
    assert table.iloc[4:][["panel", "value"]].to_numpy().tolist() == [[1, 9]]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1"])
def test_a_label_stays_text_in_a_spreadsheet(label, tmp_path):
    table = pd.DataFrame({label: [-1.5], "name": pd.Categorical([label]), "ε": ['a, "b"']})
    picture = plots.Picture(lambda ax: None, "", numbers=lambda: table)
    content = picture.save(tmp_path / "a.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    saved = pd.read_csv(io.BytesIO(content)).to_dict("records")
    assert saved == [{f"'{label}": -1.5, "name": f"'{label}", "ε": 'a, "b"'}]
    assert picture.table().equals(table)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("a.docx", {}, "the ending of path must be one of '.pdf', '.svg', '.png'"),
        ("no/such/a.pdf", {}, "path must be in a folder that exists"),
        ("a.pdf", {"font_size": np.nan}, "font_size must be a number in"),
        ("a.pdf", {"title": 5}, "title must be text"),
    ],
)
def test_bad_arguments(path, options, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        plots.Picture(lambda ax: None, "").save(tmp_path / path, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value"),
    [("draw", 1), ("description", None), ("panels", 0), ("panels", (1, 0)), ("height", 1e9)],
)
def test_a_badly_built_picture_is_refused(name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name}.* must "):
        plots.Picture(**{"draw": print, "description": "", name: value})


@pytest.mark.parametrize(("given", "lines"), [("one", ["one"]), ([1.5], ["1.5"]), (2, ["2"])])
def test_a_headline_may_be_one_line_or_hold_numbers(given, lines):
    assert plots.Picture(print, "", given).headline == lines
