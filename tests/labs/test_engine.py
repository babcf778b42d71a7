import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from IPython.core.events import EventManager, available_events
from ipywidgets.widgets.widget import _instances
from PIL import Image

from rlcore import _files, plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit
from rlcore.labs import KEEP, Buttons, engine, lab, notebook, race
from rlcore.labs.pins import with_pins
from rlcore.plots.drawing import marks
from tests.labs.reader import SIZES, click, move, racing, run_cell, text_of, words


def figure_of(live):
    return with_pins(live.picture, live.frame.position.pins).figure()


def legend_of(live):
    return [text.get_text() for text in figure_of(live).legends[0].texts]


def test_an_error_shows_in_words_and_the_next_move_works():
    @race(GaussianBandit(), alpha=(0.0, 1.0), **SIZES)
    def live(alpha=0.5):
        return [EpsilonGreedy(alpha=alpha)]

    move(live, alpha=0.0)
    assert "alpha must be a number in (0, 1], not 0.0" in live.headline.value
    assert live.image.layout.visibility == "hidden"
    move(live, alpha=0.2)
    assert live.error is None
    assert live.image.layout.visibility == "visible"


def test_pin_new_seed_preset_and_reset():
    live = racing(presets={"bold": {"epsilon": 0.5}})
    opening, lines = live.image.value, len(figure_of(live).axes[0].lines)
    click(live, "pin")
    click(live, "bold")
    assert len(figure_of(live).axes[0].lines) == lines + 2
    assert "pinned: ε exploration = 0.1" in legend_of(live)
    click(live, "pin")
    assert len(figure_of(live).axes[0].lines) == lines + 4  # Pinned curves are not pinned again.
    click(live, "new seed")
    assert live.settings == {"epsilon": 0.5, "seed": 1}
    click(live, "reset")
    assert live.image.value == opening


def test_a_pin_draws_again_but_does_not_call_again():
    calls = []

    @lab(x=(0, 1))
    def live(x=0):
        calls.append(x)
        return plots.Picture(lambda ax: marks.curve(ax, [0, 1], [0, x]), "A line.")

    click(live, "pin")
    assert (calls, legend_of(live)) == ([0], ["pinned"])


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(("pinned", "now"), [(1, 100), (100, 1)])
def test_pinned_curves_stay_in_view(scale, inverted, pinned, now):
    @lab(n=(1, 100))
    def live(n=pinned):
        def draw(ax):
            marks.curve(ax, [n, 2 * n], [n, 2 * n])
            ax.set(yscale=scale, xlim=(n, 2 * n), ylim=(n, 2 * n)[:: -1 if inverted else 1])

        return plots.Picture(draw, "A line.")

    click(live, "pin")
    move(live, n=now)
    (ax,) = figure_of(live).axes
    assert [low <= 1 and high >= 200 for low, high in (ax.get_xbound(), ax.get_ybound())] == [1, 1]
    assert ax.yaxis_inverted() == inverted


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_an_axis_that_a_pin_widens_has_ticks_all_along(scale):
    @lab(n=(3, 100))
    def live(n=100):
        def draw(ax):
            marks.curve(ax, [1, n], [0, 1])
            ax.set(xscale=scale, xlim=(1, n), xticks=[1, 2, n])

        return plots.Picture(draw, "A line.")

    click(live, "pin")
    move(live, n=3)
    assert any(50 < tick <= 100 for tick in figure_of(live).axes[0].get_xticks())


def test_a_pin_that_differs_in_many_settings_gets_a_short_name():
    @race(GaussianBandit(), a=(0, 3), b=(0, 3), d=(0, 3), presets={"ones": {}}, **SIZES)
    def live(a=1, b=1, d=1):
        return [UCB(a + b + d)]

    for value in (2, 3):
        click(live, "pin")
        move(live, a=value, b=value, d=value)
    assert legend_of(live)[-2:] == ["pinned: ones", "pinned: a = 2, and 2 more"]


def test_a_preset_resets_the_other_controls_unless_it_keeps_them():
    @lab(a=(0, 3), b=(0, 3), presets={"resets": {"a": 2}, "keeps": {"a": 3, "b": KEEP}})
    def live(a=0, b=0):
        return words(a, b)

    move(live, b=1)
    click(live, "keeps")
    assert live.settings == {"a": 3, "b": 1}
    click(live, "resets")
    assert live.settings == {"a": 2, "b": 0}


def test_buttons_are_replayed_and_a_new_seed_starts_a_new_game_with_nothing_revealed():
    @lab(moves=Buttons(["a", "b"]), reveal=False, k=(2, 5))
    def live(moves=(), reveal=False, k=2, seed=0):
        return words("".join(moves), reveal, k)

    _, a, b = live.controls["moves"].children
    for press in (b, a, b):
        press.click()
    move(live, reveal=True, k=3)
    assert live.picture.headline == ["bab", "True", "3"]
    click(live, "new seed")
    assert live.picture.headline == ["", "False", "3"]


def test_outside_a_game_a_new_seed_leaves_the_switches_alone():
    live = lab(on=False)(lambda on=False, seed=0: words(on, seed))
    move(live, on=True)
    click(live, "new seed")
    assert live.picture.headline == ["True", "1"]


class TestSave:
    @pytest.fixture(autouse=True)
    def lesson(self, tmp_path, monkeypatch):
        (tmp_path / "lesson.ipynb").touch()
        monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "lesson.ipynb"))

    def test_it_writes_the_present_picture_and_numbers_and_overwrites_nothing(self, tmp_path):
        (tmp_path / "agents-1.csv").write_text("mine")
        live = racing()
        move(live, epsilon=0.3)
        click(live, "save")
        assert f"Saved agents-2.png and agents-2.csv in {tmp_path}." == text_of(live.remark)
        assert (tmp_path / "agents-1.csv").read_text() == "mine"
        with Image.open(tmp_path / "agents-2.png") as image:
            assert (image.width >= 2880, round(image.info["dpi"][0])) == (True, 300)
        saved, table = pd.read_csv(tmp_path / "agents-2.csv"), live.picture.table()
        assert "ε = 0.3" in saved.to_string()
        numbers = table.select_dtypes("number").astype(float)
        assert np.allclose(saved[numbers.columns], numbers, rtol=1e-12, equal_nan=True)

    def test_the_table_holds_the_pinned_curves(self, tmp_path):
        live = racing()
        pinned = live.picture.table()
        click(live, "pin")
        move(live, epsilon=0.3)
        click(live, "save")
        saved = pd.read_csv(tmp_path / "agents-1.csv")
        expected = {"present": live.picture.table(), "pinned: ε exploration = 0.1": pinned}
        assert list(saved["picture"].unique()) == list(expected)
        for name, table in expected.items():
            numbers = table.select_dtypes("number").astype(float)
            rows = saved[saved["picture"] == name]
            assert np.allclose(rows[numbers.columns], numbers, rtol=1e-12, equal_nan=True)

    @pytest.mark.parametrize("change", ["random", "a changed global"])
    def test_it_writes_what_is_on_screen_when_a_new_drawing_would_differ(self, change, tmp_path):
        scale, drawn = [1.0], []

        def draw(ax):
            drawn.append(np.random.default_rng().random() if change == "random" else scale[0])
            ax.plot([0, drawn[-1]])

        @lab()
        def line():
            return plots.Picture(draw, "A line.")

        run_cell(lambda: scale.insert(0, 7.0))
        click(line, "save")
        assert pd.read_csv(tmp_path / "line-1.csv")["y"].tolist() == pytest.approx([0, drawn[0]])
        assert (tmp_path / "line-1.png").read_bytes() == line.image.value
        assert "The PNG is the screen's" in text_of(line.remark)

    def test_a_failure_is_said_and_leaves_no_file(self, tmp_path, monkeypatch):
        def full(path, content, write=_files.write, **options):
            if path.suffix == ".csv":
                raise OSError(28, "No space left on device")
            write(path, content, **options)

        live = lab()(lambda: words())
        monkeypatch.setattr(_files, "write", full)
        click(live, "save")
        assert "Nothing was saved: OSError: [Errno 28] No space left on device" in text_of(
            live.remark
        )
        assert [path.name for path in tmp_path.iterdir()] == ["lesson.ipynb"]


def test_the_stored_lab_is_a_picture_and_real_text_that_names_its_settings(monkeypatch):
    outputs = []
    monkeypatch.setattr(engine, "display", lambda data, **_: outputs.append(data))
    live = racing()
    live._ipython_display_()
    picture, text = outputs
    view = "application/vnd.jupyter.widget-view+json"
    assert set(picture) == {view, "image/png", "text/plain"}
    assert set(text) == {view, "text/html", "text/plain"}
    caption = "Shown at: ε exploration = 0.1, seed = 0."
    assert text["text/plain"].splitlines() == [*live.picture.lines(), caption]
    assert live.picture.html() in text["text/html"] and caption in text["text/html"]
    assert (live.headline.value, live.status.value) == (live.picture.html(), "")


def test_the_stored_caption_names_buttons_only_after_a_press(monkeypatch):
    outputs = []
    monkeypatch.setattr(engine, "display", lambda data, **_: outputs.append(data))

    @lab(moves=Buttons(["hit", "stick"]))
    def live(moves=(), seed=0):
        return plots.Picture(lambda ax: None, "Nothing.")

    for moves, caption in [((), "seed = 0"), (("hit",), "moves = hit, seed = 0")]:
        move(live, moves=moves)
        live._ipython_display_()
        assert outputs[-1]["text/plain"] == f"Shown at: {caption}."


def test_running_a_cell_again_frees_its_old_lab(monkeypatch):
    class Shell:
        events = EventManager(None, available_events)

        @property
        def parent_header(self):
            return {"metadata": {"cellId": "a"}, "content": {}, "header": {"msg_id": object()}}

    shown = []
    monkeypatch.setattr(notebook, "get_ipython", Shell)
    monkeypatch.setattr(engine, "display", lambda data, **_: shown.append(data))
    first = weakref.ref(racing())
    widgets = len(_instances)
    second = racing()
    gc.collect()
    assert notebook.open_labs() == [second]
    assert (len(shown), len(_instances), first()) == (4, widgets, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": (0, 1)}, "the control eps must be a parameter of agents, which has epsilon"),
        ({"epsilon": 0.5}, r"epsilon must be a pair \(low, high\)"),
        ({"epsilon": (0.2, 1)}, r"epsilon must be a number in \[0.2, 1\], not 0.1"),
        ({"epsilon": (1, 0)}, "high must be"),
        ({"epsilon": (0, 1), "presets": {"x": {"alpha": 1}}}, "must be one of 'epsilon'"),
        ({"show": "rewards"}, "show must be one of 'reward'"),
        ({"runs": 0}, "runs must be"),
        ({"problem": GaussianBandit}, "with brackets"),
    ],
)
def test_a_badly_built_lab_is_refused(options, message):
    def agents(epsilon=0.1):
        return [EpsilonGreedy(epsilon)]

    with pytest.raises((TypeError, ValueError), match=message):
        race(**{"problem": GaussianBandit(), **options})(agents)


@pytest.mark.parametrize("returned", [None, [], UCB(), [UCB]], ids=repr)
def test_a_wrong_return_value_is_explained(returned):
    assert " must " in race(GaussianBandit(), **SIZES)(lambda: returned).error
