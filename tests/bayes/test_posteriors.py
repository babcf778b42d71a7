import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore.bayes import Beta, Normal, NormalInverseGamma
from rlcore.estimates import Estimate
from tests.support import assert_frequencies, assert_near


def test_the_beta_update_is_counting():
    prior = Beta(9, 1)
    assert prior.update(heads=3, tails=7) == Beta(12, 8)
    assert (prior, Beta(12, 8).mean) == (Beta(9, 1), 0.6)
    assert Beta(1, 1).interval(0.9) == pytest.approx((0.05, 0.95))


REWARDS = np.array([2.0, -1.0, 4.5])


def test_the_normal_posterior_is_prior_times_likelihood():
    prior, mu = Normal(1, 2, noise=3), np.linspace(-15, 15, 3001)
    product = prior.density(mu) * np.exp(-((REWARDS[:, None] - mu) ** 2).sum(axis=0) / 18)
    assert prior.update(REWARDS).density(mu) == pytest.approx(product / np.trapezoid(product, mu))


def test_the_normal_inverse_gamma_posterior_is_prior_times_likelihood():
    mu, sigma = np.linspace(-25, 25, 1001)[:, None], np.linspace(0.05, 40, 1600)
    prior = sigma ** (-2 * 3 - 2) * np.exp(-(2 * 4 + 2 * (mu - 1) ** 2) / (2 * sigma**2))
    joint = prior * sigma**-3 * np.exp(-sum((r - mu) ** 2 for r in REWARDS) / (2 * sigma**2))
    joint /= np.trapezoid(np.trapezoid(joint, sigma), mu[:, 0])
    posterior = NormalInverseGamma(mean=1, count=2, shape=3, scale=4).update(REWARDS)
    assert posterior.density(mu[:, 0]) == pytest.approx(np.trapezoid(joint, sigma), abs=1e-6)
    of_sigma = np.trapezoid(joint, mu[:, 0], axis=0)
    assert posterior.noise_density(sigma) == pytest.approx(of_sigma, abs=1e-6)


@given(
    st.lists(st.floats(-100, 100), max_size=6), st.sampled_from([Normal(), NormalInverseGamma()])
)
def test_one_reward_at_a_time_is_the_same_as_all_at_once(rewards, belief):
    at_once = belief.update(rewards)
    for reward in rewards:
        belief = belief.update(reward)
    assert vars(belief) == pytest.approx(vars(at_once))


def beta_world(rng):
    theta = rng.beta(2, 0.5)
    heads = rng.binomial(5, theta)
    return theta, Beta(2, 0.5).update(heads, 5 - heads).interval(0.8)


def normal_world(rng):
    mu = rng.normal(1, 2)
    return mu, Normal(1, 2, noise=3).update(rng.normal(mu, 3, 4)).interval(0.8)


def unknown_world(rng, about="mean"):
    sigma = (3 / rng.gamma(2)) ** 0.5
    mu = rng.normal(1, sigma / 0.5**0.5)
    belief = NormalInverseGamma(1, 0.5, 2, 3).update(rng.normal(mu, sigma, 3))
    return (mu, belief.interval(0.8)) if about == "mean" else (sigma, belief.noise_interval(0.8))


@pytest.mark.parametrize(
    "world", [beta_world, normal_world, unknown_world, lambda rng: unknown_world(rng, "noise")]
)
@pytest.mark.parametrize("count", [300, pytest.param(3000, marks=pytest.mark.full)])
def test_intervals_cover_at_their_rate_when_the_truth_comes_from_the_prior(world, count):
    rng = np.random.default_rng(0)
    places = [np.searchsorted(ends, truth) for truth, ends in (world(rng) for _ in range(count))]
    assert_frequencies(places, [0.1, 0.8, 0.1])


@pytest.mark.parametrize(
    "belief", [Beta(2, 5), Normal(3, 2), NormalInverseGamma(3, 2, 4, 5)], ids=str
)
def test_samples_follow_the_belief(belief):
    draws = belief.sample(20_000, seed=0)
    assert_near(Estimate.of(draws), belief.mean)
    assert_frequencies(np.searchsorted(belief.interval(0.5), draws), [0.25, 0.5, 0.25])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Beta(0, 1), r"prior count alpha must be a number in \(0,"),
        (lambda: Beta(1, -2), "prior count beta"),
        (lambda: Beta().update(heads=-1), "heads must be"),
        (lambda: Beta().interval(95), "level must be"),
        (lambda: Beta().sample(10**10), "size must be"),
        (lambda: Normal(sd=0), "sd must be"),
        (lambda: Normal().update([1, np.nan]), "rewards must hold numbers"),
        (lambda: NormalInverseGamma(scale=0), "scale must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("small", [np.uint8, np.int16, np.float16, np.float32])
def test_small_numpy_numbers_do_not_wrap_round(small):
    big, half = small(200), small(100)
    assert Beta(big, 1).update(half) == Beta(200, 1).update(half) == Beta(300, 1)
    assert Beta(big, half).mean == 2 / 3
    assert Normal(big, big, big).update([big, half]) == Normal(200, 200, 200).update([200, 100])
    assert Normal(200, 100).density(half) == Normal(200, 100).density(100)
    ours, plain = NormalInverseGamma(big, big, big, big), NormalInverseGamma(200, 200, 200, 200)
    assert ours.update([half] * 100).interval() == plain.update([100] * 100).interval()
