import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.tasks import RandomWalk
from tests.support import assert_same_means

WALK, SMALL = RandomWalk(), RandomWalk(50, 8)
NET = mc.NeuralNet(np.linspace(-1, 1, 50), hidden=4)


def error(walk, fit):
    return exact.evaluate(walk, walk.uniform_policy()).msve(fit.v) ** 0.5


def test_the_neural_nets_gradient_is_its_slope():
    net = mc.NeuralNet(np.random.default_rng(0).normal(size=(6, 2)), hidden=3)
    theta, states = np.random.default_rng(1).normal(size=13), np.arange(6)
    slopes = [
        (net.values(theta + h, states) - net.values(theta - h, states)) / 2e-6
        for h in 1e-6 * np.eye(13)
    ]
    assert net.gradients(theta, states) == pytest.approx(np.transpose(slopes), abs=1e-7)


def test_batch_1_is_the_pseudocode_for_any_differentiable_model():
    class Fixed(mc.NeuralNet):
        def first_weights(self, rng):
            return np.linspace(-1, 1, 13)

    net, policy = Fixed(np.linspace(-1, 1, 50), hidden=4), SMALL.leaning(0.55)
    theta = net.first_weights(None)
    for episode in mc.sample(SMALL, policy, episodes=40):
        for t, (S, _, _) in enumerate(episode):
            G = 0.95 ** (len(episode) - 1 - t) * episode[-1][2]
            theta += 0.01 * (G - net.values(theta, [S])[0]) * net.gradients(theta, [S])[0]
    fit = mc.gradient(SMALL, policy, net, alpha=0.01, episodes=40, discount=0.95, batch=1)
    assert fit.weights == pytest.approx(theta)


def test_figure_9_1():
    fit = mc.gradient(
        WALK, WALK.uniform_policy(), mc.aggregation(WALK, 10), alpha=2e-5, episodes=100_000
    )
    assert 0.054 < error(WALK, fit) < 0.060


@pytest.mark.parametrize(
    ("features", "alpha", "seeds"),
    [
        (mc.aggregation(SMALL, 5), 1e-3, 12),
        pytest.param(mc.fourier(SMALL, 5), 3e-4, 12, marks=pytest.mark.full),
        pytest.param(mc.fourier(SMALL, 20), 0.08, 12, marks=pytest.mark.full),
        pytest.param(NET, 1e-3, 30, marks=pytest.mark.full),
    ],
    ids=["groups", "waves", "waves near the limit", "net"],
)
def test_the_default_batch_ends_within_5_percent_of_the_error_of_batch_1(features, alpha, seeds):
    def errors(batch):
        options = {"alpha": alpha, "episodes": 200, "batch": batch}
        policy = SMALL.uniform_policy()
        fits = (mc.gradient(SMALL, policy, features, seed=seed, **options) for seed in range(seeds))
        return np.array([error(SMALL, fit) for fit in fits])

    single = errors(1)
    gap = Estimate.of(errors(None) - single)  # A seed gives both the same episodes.
    assert abs(gap.mean) + 2 * gap.sem < 0.05 * single.mean()


def test_each_run_has_weights_of_its_own():
    learner = mc.Gradient(SMALL.uniform_policy(), mc.aggregation(SMALL, 5), alpha=1e-3)
    together = mc.learn(SMALL, learner, episodes=200, runs=40).v
    apart = [mc.learn(SMALL, learner, episodes=200, seed=seed).v[0] for seed in range(1, 41)]
    assert len(np.unique(together[:, 0])) == 40
    assert_same_means(np.array(apart)[:, ::10], together[:, ::10])


def test_divergence_is_blamed_on_alpha():
    with pytest.raises(ValueError, match="alpha=1 is too large"):
        mc.gradient(SMALL, SMALL.uniform_policy(), mc.fourier(SMALL, 20), alpha=1, episodes=100)


@pytest.mark.parametrize(
    "features", [np.ones(50), np.ones((49, 2)), np.full((50, 2), np.nan), mc.NeuralNet([1, 2])]
)
def test_bad_features(features):
    with pytest.raises(ValueError, match="features must"):
        mc.gradient(SMALL, SMALL.uniform_policy(), features, alpha=0.1, episodes=1)


def test_a_new_net_says_0_everywhere_and_its_units_differ():
    theta, states = NET.first_weights(np.random.default_rng(0)), np.arange(50)
    assert not NET.values(theta, states).any()
    assert np.linalg.matrix_rank(NET.gradients(theta, states)) == 1 + NET.hidden
