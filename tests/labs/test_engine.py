import asyncio
import gc
import weakref

import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, simulate
from rlcore.labs import Buttons, Slider, cells, engine, lab, race
from tests.bandits.test_simulation import Always

SIZES = {"steps": 120, "runs": 50}


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    """No test here depends on how quick the machine is."""
    for name in ("FIRST_SLICE", "SLICE", "PAUSE", "NEARLY_DONE"):
        monkeypatch.setattr(engine, name, 0)


def racing(**options):
    @race(GaussianBandit(), epsilon=(0.0, 0.5), **SIZES, **options)
    def agents(epsilon=0.1):
        return [UCB(), EpsilonGreedy(epsilon)]

    return agents


def move(live, **settings):
    async def hand():
        for name, value in settings.items():
            live.controls[name].value = value
        await live.settled()

    asyncio.run(hand())


def drawn(live):
    return [ghost.points[:, 1] for ghost in live.canvas.curves()]


def test_the_first_picture_is_partial_and_settles_to_the_plain_call():
    live = racing()

    async def hand():
        before = live.image.value
        live.controls["epsilon"].value = 0.3
        assert live.image.value != before
        assert "running" in live.status.value
        assert [len(y) == 1 for y in drawn(live)[:2]] == [False, True]  # UCB keeps its work
        await live.settled()

    asyncio.run(hand())
    plain = [simulate(GaussianBandit(), agent, **SIZES) for agent in (UCB(), EpsilonGreedy(0.3))]
    assert live.picture.headline == plots.curves(plain).headline
    assert str(plain[1].mean_reward) in live.headline.value
    assert live.status.value == "seed 0"


def test_work_that_is_nearly_done_gets_one_picture_only(monkeypatch):
    monkeypatch.setattr(engine, "NEARLY_DONE", 1e6)
    live = racing()

    async def hand():
        live.controls["epsilon"].value = 0.3
        assert live.status.value == "seed 0"
        assert {len(y) for y in drawn(live)} == {SIZES["steps"]}

    asyncio.run(hand())


def test_a_fast_drag_leaves_no_backlog_and_no_trace():
    calls = []

    @lab(epsilon=(0.0, 1.0))
    def live(epsilon=0.0):
        calls.append(epsilon)
        return plots.curves(simulate(GaussianBandit(), EpsilonGreedy(epsilon), **SIZES), steps=120)

    async def drag():
        for value in (0.9, 0.2, 0.4, 0.3):
            live.controls["epsilon"].value = value
        await live.settled()

    asyncio.run(drag())
    assert calls == [0, 0.9, 0.2, 0.4] + [0.3] * SIZES["steps"]
    dragged = live.image.value
    live.buttons["reset"].click()
    live.controls["epsilon"].value = 0.3
    assert live.image.value == dragged


def test_the_quick_canvas_draws_what_a_fresh_figure_would():
    live = racing()
    move(live, epsilon=0.4)
    fresh = plots.Picture(live.picture.draw, "", panels=2).figure().canvas.buffer_rgba()
    kept = live.canvas.figure.canvas.buffer_rgba()
    differing = (np.asarray(fresh) != np.asarray(kept)).any(axis=2)
    assert differing.mean() < 0.002  # The frame lies under the data here, and over it there.


def test_a_call_that_uses_an_earlier_result_waits_for_it():
    def experiment(c=1.0):
        first = simulate(GaussianBandit(), UCB(c), **SIZES)
        problem = GaussianBandit(mean=first.mean_reward.mean)
        return plots.curves(simulate(problem, UCB(), **SIZES))

    live = lab(c=(0.0, 3.0))(experiment)
    move(live, c=2.0)
    assert live.picture.headline == experiment(2.0).headline


def test_a_readers_own_agent_is_run_afresh_on_fewer_runs():
    @race(GaussianBandit(values=[0, 5], noise=0), steps=5, arm=(0, 1))
    def live(arm=0):
        return {"<b>$5 off$</b>": Always(arm)}

    move(live, arm=1)
    assert "100 runs" in live.picture.description
    assert "&lt;b&gt;$5 off$&lt;/b&gt;:  mean reward 5 ± 0" in live.headline.value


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


def test_an_error_while_refining_is_not_lost():
    class Late(Always):
        def choose(self):
            return self.answer if len(self.seen) > 20 else 0

    @race(GaussianBandit(k=2), arm=(0, 2), **SIZES)
    def live(arm=0):
        return [Late(arm)]

    move(live, arm=2)
    assert "Late.choose() must return" in live.error


def test_pin_new_seed_preset_and_reset():
    live = racing(presets={"bold": {"epsilon": 0.5}})
    opening, lines = live.image.value, len(live.canvas.figure.axes[0].lines)
    live.buttons["pin"].click()
    live.presets["bold"].click()
    assert len(live.canvas.figure.axes[0].lines) == lines + 2
    legend = [text.get_text() for text in live.canvas.figure.legends[0].texts]
    assert "pinned: ε exploration = 0.1" in legend
    live.buttons["new seed"].click()
    assert live.settings == {"epsilon": 0.5, "seed": 1}
    live.buttons["reset"].click()
    assert live.image.value == opening


def test_a_pin_that_differs_in_many_settings_gets_a_short_name():
    @race(GaussianBandit(), a=(0, 3), b=(0, 3), d=(0, 3), presets={"ones": {}}, **SIZES)
    def live(a=1, b=1, d=1):
        return [UCB(a + b + d)]

    for value in (2, 3):
        live.buttons["pin"].click()
        move(live, a=value, b=value, d=value)
    legend = [text.get_text() for text in live.canvas.figure.legends[0].texts]
    assert legend[-2:] == ["pinned: ones", "pinned: a = 2, and 2 more"]


def test_buttons_are_replayed_and_a_new_seed_starts_a_new_game():
    @lab(moves=Buttons(["a", "b"]))
    def live(moves=(), seed=0):
        return plots.Picture(lambda ax: None, "", ["".join(moves)])

    _, a, b = live.controls["moves"].children
    for press in (b, a, b):
        press.click()
    assert live.picture.headline == ["bab"]
    live.buttons["new seed"].click()
    assert live.picture.headline == [""]


def test_a_log_slider_stops_at_round_numbers_and_at_its_default():
    widget = Slider(0.01, 0.2, log=True).widget("α", [0.04])
    stops = [value for _, value in widget.options]
    assert stops == [0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.15, 0.2]


def test_one_output_holds_the_widget_a_picture_and_the_numbers():
    data, _ = racing()._repr_mimebundle_()
    assert set(data) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}
    assert "ε = 0.1:  mean reward" in data["text/plain"]


def test_running_a_cell_again_frees_its_old_lab(monkeypatch):
    class Shell:
        @property
        def parent_header(self):
            return {"metadata": {"cellId": "a"}, "header": {"msg_id": object()}}

    shown = []
    monkeypatch.setattr(cells, "get_ipython", Shell)
    monkeypatch.setattr(cells, "display", lambda data, **_: shown.append(data))
    monkeypatch.setattr(cells, "_shown", [])
    first = weakref.ref(racing())
    widgets = len(_instances)
    second = racing()
    gc.collect()
    assert (cells.open_labs(), len(shown), len(_instances), first()) == ([second], 2, widgets, None)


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
