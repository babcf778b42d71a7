import numpy as np
import pytest

from rlcore import plots
from rlcore.bandits import UCB, GaussianBandit, GradientBandit, trace
from tests.plots.bandits.gallery import THREE
from tests.plots.bandits.support import Mine, MineAtOnce, assert_line, levels, line


@pytest.mark.parametrize(
    ("agent", "of"),
    [(UCB(), "Q"), (GradientBandit(), "pi"), (Mine(2), "guess"), (MineAtOnce(), "slow")],
)
def test_each_arms_estimate_is_drawn_whatever_its_name(agent, of):
    runs = {f"seed {seed}": trace(THREE, agent, steps=20, seed=seed) for seed in (0, 1)}
    picture = plots.estimates(runs, of=of)
    table = picture.table()
    for ax, (name, run) in zip(picture.figure().axes, runs.items(), strict=True):
        assert ax.get_title() == name
        assert np.ptp(run.memory[of]) > 0
        for arm in range(3):
            drawn = line(ax, f"arm {arm}")
            assert_line(drawn, range(1, 21), run.memory[of][:, arm])
            same_colour = [one for one in ax.lines if one.get_color() == drawn.get_color()]
            if of == "Q":
                assert_line(same_colour[1], range(1, 21), [THREE.values[arm]] * 20)
        assert (table[table["run"] == name]["value"] == run.memory[of].ravel()).all()


def test_a_trace_holds_what_a_plain_agent_keeps_for_each_arm():
    class Hoarder(Mine):
        def start(self, k, rng):
            super().start(k, rng)
            self.history, self.last, self.names = [], dict.fromkeys(range(k), 0), ["a"] * k

        def update(self, action, reward):
            super().update(action, reward)
            self.history.append(reward)
            self.last[action] = reward

    run = trace(GaussianBandit(values=[0.5, 1.5], noise=0), Hoarder(2), steps=4)
    assert list(run.memory) == ["guess", "pulls", "last"]
    assert run.memory["guess"].tolist() == [[2, 2], [1.25, 2], [1.25, 1.75], [1.25, 1.625]]
    assert run.memory["last"][-1].tolist() == [0.5, 1.5]


def test_runs_in_a_list_are_named_by_their_parameters():
    picture = plots.estimates([trace(THREE, Mine(start), steps=5) for start in (1, 2)], of="guess")
    assert [ax.get_title() for ax in picture.figure().axes] == [
        "Mine, start = 1, step = 0.5",
        "Mine, start = 2, step = 0.5",
    ]


def test_when_there_is_no_such_array_the_names_are_listed():
    with pytest.raises(ValueError, match="of must be one of 'fast', 'slow', not 'Q'"):
        plots.estimates(trace(THREE, MineAtOnce(), steps=5))
    with pytest.raises(ValueError, match="'H', 'pi'"):
        plots.estimates(trace(THREE, GradientBandit(), steps=5))


@pytest.mark.parametrize("c", [2, 50])
def test_a_bar_runs_from_the_estimate_to_the_bound(c):
    run = trace(GaussianBandit(), UCB(c), steps=30)
    values, bonus = run.memory["Q"][-1], run.memory["bonus"][-1]
    picture = plots.bounds(run)
    ax = picture.figure().axes[0]
    assert [bar.get_y() for bar in ax.patches] == pytest.approx(values)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx(bonus)
    assert_line(line(ax, "the arm pulled"), [run.actions[-1]], [max(values + bonus)])
    assert levels(ax, "true value q*(a)") == pytest.approx(run.q_star[-1])
    assert ([values, bonus] == picture.table()[["estimate", "bonus"]].to_numpy().T).all()
