"""A lab's function is ordinary Python, and its picture is that of a plain call."""

import functools
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from rlcore import _progress, exact, plots
from rlcore import montecarlo as mc
from rlcore._reuse import reusable
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from rlcore.commands import running
from rlcore.labs import lab, race
from rlcore.labs.frames import Position, make_frame, memory_of
from rlcore.plots.drawing.layout import collisions
from rlcore.tasks import Blackjack, RandomWalk
from tests.labs.reader import SIZES, click, move, racing, run_cell, text_of, words


def test_settings_become_a_picture_with_no_widget():
    def experiment(c):
        return plots.curves(simulate(GaussianBandit(), UCB(c), **SIZES))

    frame = make_frame(experiment, Position({"c": 0.5}))
    assert frame.picture.headline == experiment(0.5).headline
    plain = plots.Picture(frame.picture.draw, "", panels=2).figure().canvas.buffer_rgba()
    assert (np.asarray(Image.open(io.BytesIO(frame.png))) == np.asarray(plain)[..., :3]).all()


def test_every_curve_that_is_shown_is_whole():
    live, lengths = racing(), []
    live.image.observe(
        lambda _: lengths.extend(len(c.points) for c in live.frame.pin.curves[:2]), "value"
    )
    for epsilon in (0.2, 0.3):
        move(live, epsilon=epsilon)
    assert lengths == [len(curve.points) for curve in racing().frame.pin.curves[:2]] * 2
    assert {curve.points[-1, 0] > 0.98 * SIZES["steps"] for curve in live.frame.pin.curves} == {
        True
    }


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
        move(live, total=total)
        assert live.picture.headline == experiment(total).headline


def test_rivals_meet_the_same_problem_even_if_it_is_drawn_afresh():
    @race(k=(2, 10), **SIZES)
    def live(k=3):
        problem = GaussianBandit(values=np.random.default_rng().normal(size=k))
        return problem, dict.fromkeys("abc", UCB())

    move(live, k=5)
    rewards = live.picture.table().groupby("agent")["reward"].sum()
    assert (len(rewards), rewards.nunique()) == (3, 1)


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
        """Each simulation that really runs reports its progress."""
        started, progress = [], _progress.progress
        monkeypatch.setattr(_progress, "progress", lambda *a: started.append(1) or progress(*a))
        return started

    def test_a_fixed_rival_runs_once(self, starts):
        live = racing()
        move(live, epsilon=0.2)
        move(live, epsilon=0.3)
        assert len(starts) == 4
        run_cell()
        move(live, epsilon=0.4)
        assert len(starts) == 6

    def test_an_argument_that_the_function_edits_makes_another_call(self):
        agent = UCB()

        def experiment(c=1.0):
            agent.c = c
            return words(simulate(GaussianBandit(), agent, **SIZES).mean_reward)

        live = lab(c=(0.0, 3.0))(experiment)
        move(live, c=3.0)
        assert live.picture.headline == experiment(3.0).headline != experiment(1.0).headline

    def test_a_task_that_a_cell_edits_gives_the_plain_calls_numbers(self):
        walk = RandomWalk(20, stride=2)

        def experiment(x=0):
            return words(mc.predict(walk, walk.uniform_policy(), episodes=50).steps)

        live = lab(x=(0, 1))(experiment)
        run_cell(lambda: setattr(walk, "stride", 10))
        move(live, x=1)
        assert live.picture.headline == experiment().headline

    def test_a_reused_result_refers_to_the_callers_own_task(self):
        def experiment(x=0):
            game = Blackjack()
            return words(exact.solve(game).task is game)

        live = lab(x=(0, 1))(experiment)
        move(live, x=1)
        assert live.picture.headline == ["True"]

    def test_a_generator_is_drawn_from_by_every_call(self):
        draw = reusable(lambda rng: rng.random())

        def experiment(x=0):
            rng = np.random.default_rng(0)
            return words(draw(rng), rng.random())

        live = lab(x=(0, 1))(experiment)
        move(live, x=1)
        assert live.picture.headline == experiment().headline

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
        assert "&lt;b&gt;$5 off$&lt;/b&gt;" in live.headline.value
        assert "5 ± 0" in text_of(live.headline)

    def test_a_replaced_method_may_depend_on_anything(self, monkeypatch):
        arms = [0]
        monkeypatch.setattr(UCB, "choose", lambda *_: np.full(SIZES["runs"], arms[-1]))

        @lab(arm=(0, 1))
        def live(arm=0):
            arms.append(arm)
            result = simulate(GaussianBandit(values=[0, 5], noise=0), UCB(), **SIZES)
            return words(result.mean_reward.mean)

        move(live, arm=1)
        assert live.picture.headline == ["5.0"]


def test_a_frames_memory_counts_what_its_picture_holds_but_not_what_frames_share():
    shared = np.zeros(3_000_000, np.uint8)

    def experiment():
        own = pd.DataFrame({"x": np.zeros(1_000_000, np.uint8)})
        return plots.Picture(lambda ax: ax.plot([len(own), len(shared)]), "A line.")

    first, second = (make_frame(experiment, Position({})) for _ in range(2))
    assert memory_of(second, besides=first) == pytest.approx(1_000_000, abs=100_000)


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


@pytest.mark.filterwarnings("default")
def test_a_warning_shows_at_every_move_even_from_a_call_that_could_be_reused():
    @reusable
    def library_call():
        warnings.warn("cut short", stacklevel=1)

    def experiment(x=0):
        library_call()
        print("done")
        return words()

    live = lab(x=(0, 2))(experiment)
    for x in (1, 2):
        move(live, x=x)
        assert live.frame.printed == ["UserWarning: cut short", "done"]


def test_pandas_plotting_in_a_lab_leaves_pyplot_to_the_reader(tmp_path):
    cells = [
        "import matplotlib.pyplot as plt, pandas as pd\n"
        "from rlcore import plots\n"
        "from rlcore.labs import lab\n"
        "@lab(n=(2, 3))\n"
        "def table(n=2):\n"
        "    return plots.Picture(lambda ax: pd.DataFrame({'a': range(n)}).plot(ax=ax), 'A line.')",
        "plt.plot([1, 2]);",
    ]
    notebook = new_notebook(cells=[new_code_cell(source) for source in cells])
    running.run({tmp_path / "new.ipynb": notebook})
    assert ["image/png" in output["data"] for output in notebook.cells[1].outputs] == [True]


@pytest.mark.parametrize("slip", ["1 / 0", "raise SystemExit"])
def test_an_error_in_the_readers_code_gives_its_line(slip, tmp_path):
    source = tmp_path / "cell.py"
    source.write_text(f"def mine(x=0):\n    {slip}\n")
    cell = {"__name__": "__main__"}
    exec(compile(source.read_text(), source, "exec"), cell)
    assert lab(x=(0, 1))(cell["mine"]).error.endswith(f"(line 2, in mine: {slip})")
