import numpy as np
import pytest

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, play_by_hand, sample_arms, trace
from rlcore.contextual import LinearBandit
from rlcore.estimates import Estimate
from tests.plots.bandits.support import assert_line, levels, line
from tests.support import assert_near

FIVE = GaussianBandit(k=5)


def test_each_violin_spans_the_rewards_of_its_arm():
    sample = sample_arms(FIVE, seed=3)
    assert (sample.q_star == trace(FIVE, UCB(), steps=1, seed=3).q_star[0]).all()
    ax = plots.testbed(sample).figure().axes[0]
    assert levels(ax, "true value q*(a)") == pytest.approx(sample.q_star)
    for arm, (violin, rewards) in enumerate(zip(ax.collections, sample.rewards, strict=True)):
        assert_near(Estimate.of(rewards), sample.q_star[arm])
        x, y = violin.get_paths()[0].vertices.T
        assert (y.min(), y.max()) == pytest.approx((rewards.min(), rewards.max()))
        assert (abs(x - arm) < 0.5).all()
    with pytest.raises(ValueError, match="problem must be one with no context"):
        sample_arms(LinearBandit())


def test_a_game_pays_for_the_arms_pulled_and_its_rivals_meet_the_same_arms():
    game = play_by_hand(GaussianBandit(k=5, noise=0), (4, 0, 4), rivals=[EpsilonGreedy(1)])
    assert game.rewards == pytest.approx(game.q_star[[4, 0, 4]])
    assert_near(game.rivals[0].mean_reward, game.q_star.mean())
    with pytest.raises(ValueError, match="each arm in pulls must be a whole number from 0 to 4"):
        play_by_hand(FIVE, [5])


def test_the_picture_of_a_game():
    game = play_by_hand(FIVE, [4, 0, 4], rivals=[UCB()], seed=2)
    picture = plots.casino(game, reveal=True)
    machines, score = picture.figure().axes
    x, y = line(machines, "a reward").get_data()
    assert (x.round().tolist(), y.tolist()) == ([4, 0, 4], game.rewards.tolist())
    assert_line(line(machines, "your average"), [0, 4], [y[1], (y[0] + y[2]) / 2])
    assert levels(machines, "true value q*(a), and best possible") == pytest.approx(game.q_star)
    assert_line(line(score, "you"), range(4), np.cumsum([0, *y]))
    rival = np.cumsum([0, *game.rivals[0].reward.mean])
    assert_line(line(score, "UCB, c = 2, on average"), range(4), rival)


def test_nothing_gives_the_other_arms_away_before_the_reveal():
    games = [play_by_hand(GaussianBandit(values=[0, q]), [0], rivals=[UCB()]) for q in (-50, 50)]
    one, other = (plots.casino(game) for game in games)
    assert one.headline == other.headline
    assert one.table().equals(other.table())
    assert np.array_equal(*(p.figure().canvas.buffer_rgba() for p in (one, other)))
