import matplotlib as mpl
import numpy as np
import pytest

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, simulate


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
    assert estimate == pytest.approx(result.agent.values[0, 0])


def test_names_appear_as_typed_and_the_readers_settings_are_left_alone():
    before = mpl.rcParams["axes.grid"]
    result = simulate(GaussianBandit(), UCB(), steps=3, runs=3)
    figure = plots.curves({r"$\nonsense$": result, "_mine": result}).figure()
    assert [text.get_text() for text in figure.legends[0].texts][:2] == [r"$\nonsense$", "_mine"]
    assert mpl.rcParams["axes.grid"] == before
