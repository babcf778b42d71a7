import numpy as np
import pytest
from scipy import stats

from rlcore import plots
from rlcore.bandits import (
    UCB,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    compare,
    lai_robbins,
    simulate,
)
from rlcore.contextual import LinearBandit, LinearEpsilonGreedy, LinUCB, Supervised
from rlcore.plots.drawing import marks
from tests.plots.bandits.gallery import THREE, race
from tests.plots.bandits.support import Mine, assert_line, legend, line, lines


def test_a_curve_is_the_result_and_its_band_two_standard_errors():
    result = simulate(GaussianBandit(), UCB(), steps=30)
    ax = plots.curves(result, show="reward").figure().axes[0]
    assert (ax.lines[0].get_ydata() == result.reward.mean).all()
    band = ax.collections[0].get_paths()[0].vertices
    mean, sem = result.reward.mean[10], result.reward.sem[10]
    assert sorted(band[band[:, 0] == 11, 1]) == pytest.approx([mean - 2 * sem, mean + 2 * sem])
    assert ax.lines[1].get_ydata() == pytest.approx(result.best[0])


def test_a_long_curve_is_smoothed_but_keeps_its_first_steps():
    result = simulate(GaussianBandit(), UCB(), steps=3000, runs=20)
    x, y = plots.curves(result).figure().axes[0].lines[0].get_data()
    assert len(x) < 200
    assert (y[:20] == result.reward.mean[:20]).all()
    assert y[-2] == pytest.approx(result.reward.mean[int(x[-2]) - 15 : int(x[-2]) + 15].mean())


@pytest.mark.parametrize("alpha", [None, 0.1, 1.0])
def test_the_weights_drawn_reproduce_the_estimate(alpha):
    result = simulate(GaussianBandit(k=1), EpsilonGreedy(0, alpha, 7), steps=20, runs=1)
    weights, first = plots.curves(result, show="weights").figure().axes[0].lines
    estimate = np.dot(weights.get_ydata(), result.reward.mean) + 7 * first.get_ydata()[0]
    assert estimate == pytest.approx(result.agent.Q[0, 0])


def test_each_panel_draws_its_own_measure_under_the_right_name():
    results = race(THREE, UCB(), EpsilonGreedy(), runs=1001)
    show = ["optimal", "regret", "log regret", "accuracy"]
    optimal, regret, log, accuracy = plots.curves(results, show=show).figure().axes
    for result in results:
        name = result.label
        assert_line(line(optimal, name), range(1, 41), result.optimal.mean)
        for ax in regret, log:
            t, y = line(ax, name).get_data()
            assert (t[0], t[-1]) == (1, 40)
            assert y == pytest.approx(result.regret.mean[t.astype(int) - 1])
        t = np.arange(20, 41)
        assert_line(line(accuracy, name), t, 1 - result.regret.mean[19:] / t)
    assert_line(log.lines[-1], [1, 40], [0, lai_robbins(THREE) * np.log(40)])


def test_only_a_curve_that_leaves_the_log_panel_may_leave():
    results = race(THREE, BetaThompson(), UCB(0.5), EpsilonGreedy(1), steps=500)
    plain, log = plots.curves(results, show=["regret", "log regret"]).figure().axes
    assert [drawn.get_gid() for drawn in plain.lines] == [marks.CURVE] * 3
    assert [drawn.get_gid() for drawn in log.lines[:3]] == [*[marks.CURVE] * 2, marks.MAY_LEAVE]


def test_each_arms_prior_is_drawn_in_its_row():
    prior = [(3, 7), (5, 5), (9, 2)]
    picture = plots.curves(race(THREE, BetaThompson(prior)), show="priors")
    ax = picture.figure().axes[0]
    for arm, (counts, band) in enumerate(zip(prior, ax.collections, strict=True)):
        x, y = band.get_paths()[0].vertices.T
        density = stats.beta.pdf(x, *counts)
        assert (y - arm)[y > arm] == pytest.approx(0.85 * (density / density.max())[y > arm])
        assert lines(ax, "true θ")[arm].get_xdata()[0] == pytest.approx(THREE.values[arm])
    rows = picture.table().dropna(subset="arm")
    assert rows[["prior_successes", "prior_failures"]].to_numpy().tolist() == list(map(list, prior))
    with pytest.raises(ValueError, match="show must leave out 'priors'"):
        plots.curves(race(THREE, UCB()), show="priors")


def test_the_table_has_every_step_unsmoothed():
    results = race(GaussianBandit(), UCB(), EpsilonGreedy(), steps=1500)
    table = plots.curves(results).table()
    for result in results:
        rows = table[table["agent"] == result.label]
        assert rows["step"].tolist() == list(range(1, 1501))
        for name in "reward", "optimal", "regret":
            assert (rows[name] == getattr(result, name).mean).all()
            assert (rows[f"{name}_sem"] == getattr(result, name).sem).all()


def test_names_appear_as_typed():
    (result,) = race(THREE, UCB())
    figure = plots.curves({r"$\nonsense$": result, "_mine": result}).figure()
    assert legend(figure)[:2] == [r"$\nonsense$", "_mine"]


def test_settings_of_ones_own_agent_are_named_and_told_apart():
    figure = plots.curves(race(THREE, Mine(0), Mine(1), Mine(5))).figure()
    assert legend(figure)[:3] == [f"Mine, start = {start}, step = 0.5" for start in (0, 1, 5)]
    drawn = figure.axes[0].lines[:3]
    assert len({one.get_color() for one in drawn}) == len({one.get_marker() for one in drawn}) == 3


def test_the_lead_is_that_of_the_best_over_the_second():
    results = race(GaussianBandit(), EpsilonGreedy(), EpsilonGreedy(1), UCB(1), steps=300, runs=200)
    lead = compare(results[2], results[0])
    picture = plots.curves(results)
    assert picture.headline == [
        f"“UCB, c = 1” is best: its average reward is better than that of “ε = 0.1” by {lead}."
    ]
    assert list(picture.summary["average reward"]) == [result.mean_reward for result in results]


def test_a_lead_within_two_errors_is_too_close_to_call():
    results = race(GaussianBandit(), UCB(1), UCB(1.001), steps=300, runs=200)
    lead = compare(*results)
    assert 0 < abs(lead.mean) < 2 * lead.sem
    assert "We cannot tell" in plots.curves(results).headline[-1]


def test_two_errors_are_not_enough_for_a_lead_over_two_runs():
    results = race(GaussianBandit(), UCB(1), EpsilonGreedy(1), steps=300, runs=2)
    lead = compare(*results)
    assert 2 * lead.sem < lead.mean < 12.7 * lead.sem  # Student's t, with one degree of freedom
    assert "We cannot tell" in plots.curves(results).headline[-1]


def test_duplicates_are_level():
    ucb, random = race(GaussianBandit(), UCB(1), EpsilonGreedy(1), steps=100)
    both = "“UCB, c = 1” and “UCB, c = 1 (again)”"
    assert plots.curves([ucb, ucb]).headline[-1] == f"{both} do equally well in every run."
    (sentence,) = plots.curves([random, ucb, ucb]).headline
    assert sentence.startswith(f"{both} are best together")
    assert sentence.endswith(f"“ε = 1” by {compare(ucb, random)}.")
    assert len(set(legend(plots.curves([ucb] * 4).figure()))) == 4 + 1


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {"seed": 1}), ({}, {"runs": 9}), ({}, {"steps": 9}), ({"runs": 1}, {"runs": 1})],
)
def test_no_lead_is_claimed_without_pairs(first, second):
    sizes = {"steps": 20, "runs": 8}
    results = [simulate(THREE, UCB(), **sizes | first), simulate(THREE, Mine(), **sizes | second)]
    assert plots.curves(results).headline[0].startswith(("These agents did not", "One run cannot"))


def test_a_yardstick_stands_aside():
    problem = LinearBandit(k=5)
    told, ucb, random = race(problem, Supervised(), LinUCB(), LinearEpsilonGreedy(1), steps=100)
    assert told.mean_reward.mean > ucb.mean_reward.mean
    lead = plots.curves([told, ucb, random]).headline[-1]
    assert lead.startswith("Among the bandit agents, “LinUCB, c = 1” is best")
    assert plots.curves([told, ucb]).headline[-1].startswith("“supervised” is best")


def test_one_terrible_arm_leaves_the_other_rewards_readable():
    problem = GaussianBandit(values=[-100_000, 0, 0.5, 1])
    ax = plots.curves(race(problem, UCB(), EpsilonGreedy(0)), show="reward").figure().axes[0]
    low, high = (ax.transData - ax.transAxes).transform([(0, 0), (0, 1)])[:, 1]
    assert high - low > 0.2


def test_the_arms_are_drawn_by_name_with_their_pulls_and_averages():
    problem = GaussianBandit(values={"$5 off$": -1.0, "none": 0.5})
    results = race(problem, UCB(), EpsilonGreedy(1))
    picture = plots.curves(results, show=["arms", "regret"])
    pulls, averages, _ = picture.figure().axes
    assert [text.get_text() for text in pulls.texts] == ["$5 off$", "none"]
    widths = np.concatenate([result.arms()["pulls"] for result in results])
    assert [bar.get_width() for bar in pulls.patches] == pytest.approx(widths)
    for result in results:
        assert list(line(averages, result.label).get_xdata()) == list(result.arms()["average"])
    assert [level.get_xdata()[0] for level in lines(averages, "true value")] == [-1, 0.5]
    assert list(picture.summary)[-2:] == ["$5 off$", "none"]
