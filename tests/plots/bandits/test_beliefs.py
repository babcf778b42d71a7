import numpy as np
import pytest
from scipy import stats

from rlcore import plots
from rlcore.bandits import BetaThompson, trace
from rlcore.bayes import Beta, NormalInverseGamma, probability_best
from tests.plots.bandits.gallery import THREE
from tests.plots.bandits.support import assert_line, levels, line


def assert_density(drawn, density):
    x, y = drawn.get_data()
    assert y == pytest.approx(density(x))


def test_densities_and_the_interval_of_the_last():
    picture = plots.densities({"prior": Beta(9, 1), "posterior": Beta(12, 8)}, truth=0.3)
    ax = picture.figure().axes[0]
    assert_density(line(ax, "prior"), stats.beta(9, 1).pdf)
    assert_density(line(ax, "posterior"), stats.beta(12, 8).pdf)
    x = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert (x.min(), x.max()) == pytest.approx(stats.beta.interval(0.95, 12, 8))
    assert list(line(ax, "true value").get_xdata()) == [0.3, 0.3]
    rows = picture.table().query("belief == 'prior'")
    assert_line(line(ax, "prior"), rows["x"], rows["density"])


@pytest.mark.parametrize("belief", [Beta(1, 1e5), Beta(2e5, 2), Beta(1e6, 1e6)])
def test_a_narrow_belief_keeps_its_area(belief):
    _, x, y = plots.densities({"a": belief}).table().to_numpy().T
    inside = (belief.interval(0.99991)[0] <= x) & (x <= belief.interval(0.99991)[1])
    assert (np.diff(x[inside]) * y[inside][1:]).sum() == pytest.approx(1, abs=0.1)


def test_the_mean_is_on_the_left_and_the_noise_on_the_right():
    prior = NormalInverseGamma()
    belief = prior.update([1, 4, 0])
    mean, noise = plots.mean_and_noise(prior, belief, truth=(1.5, 2)).figure().axes
    for name, one in ("prior", prior), ("posterior", belief):
        assert_density(line(mean, name), one.density)
        assert_density(line(noise, name), one.noise_density)
    assert [line(ax, "true value").get_xdata()[0] for ax in (mean, noise)] == [1.5, 2]


def test_bars_are_the_picks_and_levels_the_exact_chances():
    beliefs = {"a": Beta(2, 1), "b": Beta(1, 1), "c": Beta(1, 2)}
    picture = plots.matching(beliefs, [2, 2, 2, 0])
    left, right = picture.figure().axes
    assert_density(line(left, "c"), stats.beta(1, 2).pdf)
    assert [bar.get_height() for bar in right.patches] == [0.25, 0, 0.75]
    assert levels(right, "exact P(best)") == pytest.approx([0.6, 0.3, 0.1])
    assert picture.table()["picked"].tolist() == [0.25, 0, 0.75]
    bars = plots.matching(beliefs).figure().axes[1].patches
    assert [bar.get_height() for bar in bars] == pytest.approx([0.6, 0.3, 0.1])


@pytest.mark.parametrize("picture", [plots.matching, plots.densities])
@pytest.mark.parametrize(
    "pair", [[(8503, 36199), (8280, 37211)], [(1, 300), (4, 290)], [(9000, 1), (9000, 3)]]
)
def test_narrow_beliefs_fill_the_axis(picture, pair):
    ax = picture(dict(enumerate(Beta(*counts) for counts in pair))).figure().axes[0]
    ends = [stats.beta.interval(0.99, *counts) for counts in pair]
    low, high = ax.get_xlim()
    assert 0 <= low <= np.min(ends) < np.max(ends) <= high <= 1
    assert np.ptp(ends) > (high - low) / 2
    assert ax.get_xlabel() == "θ"


def test_wide_beliefs_keep_the_whole_axis():
    assert plots.matching({"a": Beta(60, 40), "b": Beta(50, 50)}).figure().axes[0].get_xlim() == (
        0,
        1,
    )


@pytest.mark.parametrize("k", [13, 34, 45])
def test_many_arms_are_ranked(k):
    clicks = np.random.default_rng(0).permutation(k) + 1
    beliefs = {f"item {arm}": Beta(n, 300) for arm, n in enumerate(clicks)}
    picture, exact = plots.matching(beliefs, [3, 3, 3, 5]), probability_best(beliefs)
    order = np.argsort(-clicks)[:40]
    left, right = picture.figure().axes
    assert left.yaxis_inverted() and right.get_ylim() == left.get_ylim()
    assert [tick.get_text() for tick in left.get_yticklabels()] == [f"item {a}" for a in order]
    ends = np.array(left.collections[0].get_segments())[:, :, 0].T
    assert ends == pytest.approx(np.array(stats.beta.interval(0.95, clicks[order], 300)))
    assert [bar.get_width() for bar in right.patches] == pytest.approx(exact[order])
    picked = np.bincount([3, 3, 3, 5], minlength=k)[order] / 4
    assert_line(line(right, "share of the picks"), picked, range(len(order)))
    assert picture.headline[0].endswith(f"for “item {order[0]}”.")
    assert list(picture.summary.index[5:]) == [f"the other {k - 5} arms"]
    rest = float(picture.summary["probability of being best"].iloc[-1].rstrip("%"))
    assert rest == pytest.approx(100 * (1 - exact[order[:5]].sum()), abs=0.5)
    assert picture.table()["p_best"].to_numpy() == pytest.approx(exact)


def test_the_first_coins_story_and_the_error_of_all():
    tosses = np.random.default_rng(0).random((2, 4, 300))
    picture = plots.coin({"a": tosses[0], "b": tosses[1]}, truth=0.2)
    story, error = picture.figure().axes
    errors = np.sqrt(((tosses - 0.2) ** 2).mean(axis=1))
    for index, name in enumerate("ab"):
        n, y = line(story, name).get_data()
        assert y == pytest.approx(tosses[index, 0, n - 1])
        assert_line(error.lines[index], n, errors[index, n - 1])
        assert error.lines[index].get_color() == line(story, name).get_color()
    assert picture.table()["error"].to_numpy() == pytest.approx(errors.ravel())


@pytest.mark.parametrize("phase", [2, 4])
def test_a_round_shows_the_counts_so_far(phase):
    run = trace(THREE, BetaThompson(), steps=12)
    seen = slice(None if phase == 4 else -1)
    picture = plots.thompson_round(run, phase=phase)
    for arm, ax in enumerate(picture.figure().axes):
        paid = run.rewards[seen][run.actions[seen] == arm]
        assert_density(ax.lines[0], stats.beta(1 + paid.sum(), 1 + (1 - paid).sum()).pdf)
        assert picture.table()["alpha"][arm] == 1 + paid.sum()
        assert line(ax, "true θ (not known)").get_xdata()[0] == THREE.values[arm]
        if phase == 2:
            assert line(ax, "sampled θ").get_xdata()[0] == run.memory["theta"][-1, arm]
            assert (ax.texts[0].get_text() == "highest draw") == (arm == run.actions[-1])
