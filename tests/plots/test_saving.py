import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, simulate
from rlcore.estimates import Estimate
from rlcore.plots.drawing import layout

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
    figure = race()[0].page(TITLE, 18)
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

    figure = plots.Picture(draw, "").page(font_size=18)
    assert layout.collisions(figure) == []
    assert figure.get_figwidth() > layout.WIDTH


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
    picture = plots.Picture(lambda ax: None, "", data=table)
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
        ("a.pdf", {"size": 5}, r"size must be \(width, height\)"),
        ("a.pdf", {"size": (1280, 720)}, r"size must hold numbers in \[2, 40\]"),
        ("a.pdf", {"size": (4, 2), "font_size": 40}, "size must have a height of at least"),
        ("a.pdf", {"xlabel": ["a", "b"]}, "xlabel must be a text, or a list with a text for each"),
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


def with_summary():
    cells = {"reward": [Estimate(1.234, 0.01), "none"], "share": [-0.84035, np.nan]}
    summary = pd.DataFrame(cells, index=["<b>$5^^ off$</b>", "UCB"])
    return plots.Picture(lambda ax: None, "Nothing.", "One & two.", summary=summary)


def test_the_summary_is_plain_text_for_nbval():
    assert repr(with_summary()).splitlines() == [
        "Nothing.",
        "One & two.",
        "<b>$5^^ off$</b>: reward 1.23 ± 0.02; share −0.84",
        "UCB: reward none",
    ]


def test_the_summary_is_a_real_table_in_which_names_stay_text():
    page = ElementTree.fromstring(f"<div>{with_summary().html()}</div>")
    assert page[0].text == "One & two."
    assert [[cell.text or "" for cell in row] for row in page.iter("tr")] == [
        ["", "reward", "share"],
        ["<b>$5^^ off$</b>", "1.23 ± 0.02", "−0.84"],
        ["UCB", "none", ""],
    ]


def test_a_saved_page_has_the_words_unless_they_are_left_out():
    picture = with_summary()
    assert [text.get_text() for text in picture.page().texts] == ["\n".join(picture.lines())]
    assert picture.page(words=False).texts == []


def test_panels_do_not_move_when_their_tick_labels_change():
    def places(top):
        picture = plots.Picture(lambda a, b: a.plot([0, top], label="a"), "", panels=2)
        return [ax.get_position().bounds for ax in picture.figure().axes]

    assert places(1) == places(25_000)


def test_a_long_legend_leaves_room_for_the_panels():
    def draw(ax):
        for n in range(30):
            ax.plot([0, n], label=f"a rival whose name is very long indeed, number {n}")

    figure = plots.Picture(draw, "").figure()
    assert layout.collisions(figure) == []
    assert figure.axes[0].bbox.height / figure.dpi >= 1.79


def test_a_slide_has_the_size_and_the_labels_that_were_asked_for(tmp_path):
    picture, options = (
        race()[0],
        {"size": (8, 4.5), "xlabel": "week", "ylabel": ["$5 off$", "jobs"]},
    )
    with Image.open(picture.save(tmp_path / "a.png", **options)) as image:
        assert image.size == (2400, 1350)
    text = picture.save(tmp_path / "a.svg", **options).read_text(encoding="utf-8")
    assert [text.count(f"<!-- {label} -->") for label in ("week", "$5 off$", "jobs")] == [2, 1, 1]
    assert picture.figure().axes[0].get_xlabel() == "step"


def test_a_cycle_shows_its_four_texts():
    figure = plots.cycle("agent", "$5$", forward="action", back="reward").figure()
    assert {text.get_text() for text in figure.axes[0].texts} >= {
        "agent",
        "$5$",
        "action",
        "reward",
    }
    assert layout.collisions(figure) == []
