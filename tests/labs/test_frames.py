"""A lab's function is ordinary Python, and its picture is that of a plain call."""

import functools
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from PIL import Image

from rlcore import exact, plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from rlcore.labs import kept, lab, race
from rlcore.labs.frames import Position, Studio
from rlcore.plots.drawing.layout import collisions
from rlcore.tasks import Blackjack
from tests.labs.hand import SIZES, click, move, racing, words


def test_settings_become_a_picture_with_no_widget():
    def experiment(c):
        return plots.curves(simulate(GaussianBandit(), UCB(c), **SIZES))

    frame = Studio(experiment).frame(Position({"c": 0.5}))
    assert frame.picture.headline == experiment(0.5).headline
    plain = plots.Picture(frame.picture.draw, "", panels=2).figure().canvas.buffer_rgba()
    assert (np.asarray(Image.open(io.BytesIO(frame.png))) == np.asarray(plain)[..., :3]).all()


def test_every_curve_that_is_shown_is_whole():
    live, lengths = racing(), []
    live.image.observe(
        lambda _: lengths.extend(len(g.points) for g in live.frame.ghosts[:2]), "value"
    )
    for epsilon in (0.2, 0.3):
        move(live, epsilon=epsilon)
    assert lengths == [len(ghost.points) for ghost in racing().frame.ghosts[:2]] * 2
    assert {ghost.points[-1, 0] > 0.98 * SIZES["steps"] for ghost in live.frame.ghosts} == {True}


def test_a_result_can_be_read_to_its_end():
    def experiment(c=1.0):
        return words(simulate(GaussianBandit(), UCB(c), steps=500, runs=20).reward[499])

    live = lab(c=(0.0, 3.0))(experiment)
    move(live, c=2.0)
    assert live.picture.headline == experiment(2.0).headline


def test_edits_of_a_result_do_not_pile_up():
    game = Blackjack()

    def experiment(total=12):
        policy = exact.solve(game).policy
        rows = [game.state(total, dealer) for dealer in range(1, 11)]
        policy[rows] = policy[rows, ::-1]
        return words(exact.evaluate(game, policy).start_value)

    live = lab(total=(12, 21))(experiment)
    for total in (13, 14, 15, 12):
        live.controls["total"].value = total
        assert live.picture.headline == experiment(total).headline


def test_rivals_meet_the_same_problem_even_if_it_is_drawn_afresh():
    @race(k=(2, 10), **SIZES)
    def live(k=3):
        problem = GaussianBandit(values=np.random.default_rng().normal(size=k))
        return problem, dict.fromkeys("abc", UCB())

    move(live, k=5)
    assert len({line[1:] for line in live.picture.headline[:3]}) == 1


def test_a_cached_call_does_not_stand_in_for_the_next():
    @functools.cache
    def greedy():
        return simulate(GaussianBandit(), EpsilonGreedy(0), **SIZES)

    def experiment(c=1.0):
        return words(greedy(), simulate(GaussianBandit(), UCB(c), **SIZES))

    live = lab(c=(0.0, 3.0))(experiment)
    move(live, c=2.0)
    assert live.picture.headline == experiment(2.0).headline


class TestReuse:
    @pytest.fixture
    def starts(self, monkeypatch):
        started, start = [], GaussianBandit.start
        monkeypatch.setattr(GaussianBandit, "start", lambda *a: started.append(1) or start(*a))
        return started

    def test_a_fixed_rival_runs_once(self, starts):
        live = racing()
        move(live, epsilon=0.2)
        live._follower.studio.forget()  # as after a cell
        move(live, epsilon=0.3)
        assert len(starts) == 4

    def test_a_fresh_seed_is_fresh_each_time(self):
        live = lab(x=(0, 1))(
            lambda x=0: words(simulate(GaussianBandit(), UCB(), steps=9, seed=None).run_rewards[0])
        )
        before = live.picture.headline
        move(live, x=1)
        assert live.picture.headline != before

    def test_a_readers_own_agent_may_depend_on_anything(self):
        arms = [0]

        class Mine(SimpleAgent):
            start = update = lambda *_: None

            def choose(self):
                return arms[-1]

        @race(GaussianBandit(values=[0, 5], noise=0), steps=5, arm=(0, 1))
        def live(arm=0):
            arms.append(arm)
            return {"<b>$5 off$</b>": Mine()}

        move(live, arm=1)
        assert "100 runs" in live.picture.description
        assert "&lt;b&gt;$5 off$&lt;/b&gt;:  mean reward 5 ± 0" in live.headline.value

    def test_a_replaced_method_is_noticed(self, monkeypatch):
        live = racing()
        before = live.picture.headline[0]
        monkeypatch.setattr(UCB, "choose", lambda self: np.zeros(SIZES["runs"], int))
        move(live, epsilon=0.2)
        assert live.picture.headline[0] != before


def test_the_shelf_counts_a_shared_array_once_and_drops_the_oldest():
    shelf, fifth = kept.Shelf(), kept.BUDGET // 5
    shared = np.zeros(fifth, np.uint8)
    for key in range(3):
        own = pd.DataFrame({"x": np.zeros(fifth, np.uint8)})
        shelf.put(key, [shared[:5], lambda own=own: own])
    assert shelf.size == pytest.approx(4 * fifth, rel=0.01)
    shelf.get(0)
    shelf.put(3, np.zeros(2 * fifth - 100_000, np.uint8))
    assert [shelf.get(key) is not None for key in range(4)] == [True, False, True, True]


def bar(ax, n):
    ax.figure.colorbar(ax.imshow(np.arange(4.0).reshape(2, 2) * n), label="depth")


def pyplot_bar(ax, n):
    pyplot.colorbar(ax.imshow(np.eye(2) * n), ax=ax)


def twin(ax, n):
    ax.plot([0, n], label="left")
    ax.twinx().plot([1000 * n, 0], color="red", label="right")
    ax.figure.axes[1].set_ylabel("on the right")


DRAWS = [
    bar,
    pytest.param(pyplot_bar, marks=pytest.mark.filterwarnings("ignore:Adding colorbar")),
    twin,
    lambda ax, n: (ax.plot([1, 1000]), n > 1 and ax.set_yscale("log")),
    lambda ax, n: (ax.plot([0, n]), n > 1 and ax.invert_yaxis()),
    lambda ax, n: (ax.plot([0, n], label="a"), n > 1 and ax.set_title(f"n = {n}", loc="left")),
    lambda ax, n: ax.boxplot([np.arange(5 * i) for i in range(1, n + 1)]),
    lambda ax, n: (ax.plot([0, n], label="a"), n > 1 and ax.figure.suptitle(f"n = {n}")),
    lambda ax, n: ax.inset_axes((0.5, 0.5, 0.1 * n, 0.3)).plot([0, n]),
    lambda ax, n: pd.DataFrame(np.eye(n)).plot(ax=ax, kind="bar" if n > 2 else "line"),
]


@pytest.mark.parametrize("draw", DRAWS)
def test_any_drawing_gives_the_pixels_of_a_fresh_lab(draw):
    def opened(at):
        return lab(n=(1, 3))(lambda n=at: plots.Picture(lambda ax: draw(ax, n), "A drawing."))

    live = opened(3)
    for n in (2, 1):
        move(live, n=n)
        assert live.error is None
        assert live.image.value == opened(n).image.value
    click(live, "reset")
    assert collisions(live.picture.figure()) == []
    assert pyplot.get_fignums() == []


def test_a_log_scale_has_typeset_ticks():
    figure = plots.Picture(lambda ax: ax.semilogy([1, 1000]), "").figure()
    assert {label.get_parse_math() for label in figure.axes[0].get_yticklabels()} == {True}
    own = plots.Picture(lambda ax: (ax.semilogy([3, 8]), ax.set_yticks([5], ["$5 off$"])), "")
    ax = own.figure().axes[0]
    assert {label.get_parse_math() for label in ax.get_yticklabels(minor=True)} == {True}
    assert not ax.get_yticklabels()[0].get_parse_math()


def test_what_an_agent_prints_shows_under_the_lab_and_is_bounded(capsys):
    class Chatty(SimpleAgent):
        start = update = lambda *_: None

        def choose(self):
            print("<choosing>")
            return 0

    @race(GaussianBandit(), loud=False, **SIZES)
    def live(loud=False):
        return [Chatty() if loud else UCB()]

    move(live, loud=True)
    assert live.headline.value.count("&lt;choosing&gt;") == 8
    assert "lines printed: 6,000" in live.headline.value
    move(live, loud=False)
    assert "choosing" not in live.headline.value + capsys.readouterr().out


def test_a_warning_shows_as_its_words_alone():
    def experiment():
        print(warnings.formatwarning("cut short", UserWarning, __file__, 1), end="")
        print("done")
        return words()

    assert lab()(experiment).frame.printed == ["UserWarning: cut short", "done"]


@pytest.mark.parametrize("slip", ["1 / 0", "raise SystemExit"])
def test_an_error_in_the_readers_code_gives_its_line(slip, tmp_path):
    source = tmp_path / "cell.py"
    source.write_text(f"def mine(x=0):\n    {slip}\n")
    cell = {"__name__": "__main__"}
    exec(compile(source.read_text(), source, "exec"), cell)
    assert lab(x=(0, 1))(cell["mine"]).error.endswith(f"(in mine, at: {slip})")
