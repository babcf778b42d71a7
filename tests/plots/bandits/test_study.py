import pandas as pd
import pytest

from rlcore import plots
from rlcore.bandits import (
    UCB,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    compare,
    parameter_study,
)
from tests.plots.bandits.gallery import race, study
from tests.plots.bandits.support import Mine, assert_line, legend, line


def panel(table, **options):
    return plots.study(table, **options).figure().axes[0]


def test_each_family_is_drawn_against_its_own_parameter():
    table = study(UCB(2), GradientBandit(0.4), UCB(0.5), GradientBandit(0.1), GaussianThompson())
    ax, reward = panel(table, best=1.5), table["reward"]
    assert_line(line(ax, "UCB (c)"), [0.5, 2], reward[[2, 0]])
    assert_line(line(ax, "gradient (α)"), [0.1, 0.4], reward[[3, 1]])
    assert_line(line(ax, table["agent"][4]), ax.get_xlim(), reward[[4, 4]])
    assert_line(line(ax, "best possible"), ax.get_xlim(), [1.5, 1.5])
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert y[x == 2].max() == pytest.approx(reward[0] + 2 * table["sem"][0])
    assert plots.study(table).table().equals(table)


@pytest.mark.parametrize(
    ("make", "values", "label", "scale"),
    [
        (Mine, [0.5, 1, 4], "Mine (start)", "log"),
        (Mine, [-2, 0, 5], "Mine (start)", "linear"),
        (lambda step: Mine(3, step), [0, 0.001, 1], "Mine (step)", "symlog"),
        (UCB, [0, 1, 2], "UCB (c)", "linear"),
        (lambda alpha: UCB(1, alpha), [0.1, 0.2, 1], "UCB (α)", "log"),
        (GaussianThompson, [-3, -2, -1], "Thompson (prior_mean)", "linear"),
        (EpsilonGreedy, [0.01, 0.1, 0.2], "ε-greedy (ε)", "log"),
        (lambda initial: EpsilonGreedy(0, 0.1, initial), [1, 2, 5], "optimistic (Q₁)", "log"),
    ],
)
def test_the_parameter_that_varies_is_the_axis(make, values, label, scale):
    table = study(*map(make, values))
    ax = panel(table)
    assert [drawn.get_label() for drawn in ax.lines] == [label]
    assert_line(ax.lines[0], values, table["reward"])
    assert ax.get_xscale() == scale


def test_a_greedy_agent_is_a_level_line_beside_the_curve_of_epsilon():
    table = study(*map(EpsilonGreedy, [0, 0.01, 0.1]))
    ax = panel(table)
    assert_line(line(ax, "greedy"), ax.get_xlim(), table["reward"][[0, 0]])
    assert_line(line(ax, "ε-greedy (ε)"), [0.01, 0.1], table["reward"][1:])


def test_a_second_parameter_gives_a_curve_for_each_of_its_values():
    table = study(*(UCB(c, alpha) for c in (1, 2, 4) for alpha in (None, 0.1)))
    ax = panel(table)
    assert legend(ax.figure) == ["UCB (c)", "UCB (c), α = 0.1"]
    for first, drawn in enumerate(ax.lines):
        assert_line(drawn, [1, 2, 4], table["reward"][first::2])
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_the_axis_says_which_steps_are_scored():
    assert panel(study(UCB(), last=10)).get_ylabel() == "average reward, last 10 steps"


def test_the_best_agent_is_compared_with_the_best_of_another_family():
    agents, sizes = [EpsilonGreedy(1), UCB(1), UCB(0.9), EpsilonGreedy(0.1)], {"steps": 300}
    table = parameter_study(GaussianBandit(), agents, runs=200, **sizes)
    results = race(GaussianBandit(), *agents, runs=200, **sizes)
    best, second = sorted(results[1:3], key=lambda result: -result.mean_reward.mean)
    picture = plots.study(table)
    assert list(picture.summary.loc["UCB"]) == [best.label, best.mean_reward]
    assert picture.headline[0].startswith(f"“{best.label}” is best")
    assert picture.headline[0].endswith(f"“ε = 0.1” by {compare(best, results[3])}.")
    among_relatives = plots.study(table[table["family"] == "UCB"]).headline[-1]
    assert f"“{second.label}”" in among_relatives
    assert f" {compare(best, second)}." in among_relatives


def test_no_lead_is_claimed_from_rows_that_were_not_paired_with_each_other():
    table = study(UCB(), EpsilonGreedy(), Mine())
    for rows in (
        table.drop(index=table["reward"].idxmax()),
        table.drop(columns=["behind", "behind_sem"]),
        pd.concat([study(UCB()), study(Mine(), seed=1)]),
    ):
        assert plots.study(rows).headline[0].startswith("The highest average reward is")
