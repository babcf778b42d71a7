import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rlcore.bayes import Beta, Normal, NormalInverseGamma, probability_best
from tests.support import assert_frequencies

counts = st.floats(-4, 6).map(lambda power: 10**power)


def test_exact_values():
    assert probability_best([Beta(2, 1), Beta(1, 1), Beta(1, 2)]) == pytest.approx(
        [0.6, 0.3, 0.1], abs=1e-10
    )
    assert probability_best([Beta(3, 4)]) == [1]
    assert probability_best([Beta(5, 5)] * 300) == pytest.approx(1 / 300)


@given(counts, counts)
def test_a_belief_beats_a_flat_one_with_the_probability_of_its_mean(a, b):
    assert probability_best([Beta(a, b), Beta(1, 1)])[0] == pytest.approx(a / (a + b), abs=1e-7)


@given(st.lists(counts, min_size=2, max_size=6))
def test_spikes_at_either_end(powers):
    # With P(θ < x) = x^a, an arm is best with probability a / Σa.
    shares = np.array(powers) / sum(powers)
    assert probability_best([Beta(a, 1) for a in powers]) == pytest.approx(shares, abs=1e-7)
    mirrored = probability_best([Beta(1, powers[1]), Beta(1, powers[0])])[0]
    assert mirrored == pytest.approx(powers[0] / sum(powers[:2]), abs=1e-7)


def test_counts_of_a_million():
    arms = [Beta(1e6, 1e6), Beta(1e6 + 1000, 1e6 - 1000), Beta(1e5, 9e5)]
    expected = [stats.norm.cdf(-1), stats.norm.cdf(1), 0]
    assert probability_best(arms) == pytest.approx(expected, abs=1e-6)


@given(st.floats(-5, 5), st.floats(1e-4, 100), st.floats(1e-4, 100))
def test_two_normals(gap, one, other):
    chance = probability_best([Normal(gap, one), Normal(0, other)])[0]
    assert chance == pytest.approx(stats.norm.cdf(gap / np.hypot(one, other)), abs=1e-7)


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ([Normal(1e6, 1e-12), Normal(1e6, 1)], [0.5, 0.5]),
        ([Normal(1e12, 1e-6)] * 2, [0.5, 0.5]),
        ([Normal(-1e12, 1e-24), Normal(-1e12, 1e12), Normal(-1e12, 1e-24)], [0.25, 0.5, 0.25]),
        ([Normal(0, 1e-20), Normal(1e9, 1e-20), Normal(0, 1e9)], [0, 0.8413447, 0.1586553]),
        ([NormalInverseGamma(1e9, 1e12, 1, 1e-12), Normal(1e9, 1)], [0.5, 0.5]),
        ([Beta(1e12, 1e12), Beta(1, 1)], [0.5, 0.5]),
        ([Beta(1e12, 25e10), Beta(1, 1)], [0.8, 0.2]),
    ],
)
def test_narrow_beliefs_far_from_zero(arms, expected):
    assert probability_best(arms) == pytest.approx(expected, abs=1e-6)


def test_heavy_tails_agree_with_sampling():
    arms = [NormalInverseGamma(0, 1, 0.5, 1), NormalInverseGamma(1, 5, 3, 2), Normal(0.5, 2)]
    draws = [arm.sample(100_000, seed=seed) for seed, arm in enumerate(arms)]
    assert_frequencies(np.argmax(draws, axis=0), probability_best(arms))


@pytest.mark.parametrize("beliefs", [[], Beta(), [(1, 1)], [Beta(), Normal()]], ids=str)
def test_bad_input(beliefs):
    with pytest.raises((TypeError, ValueError), match=r"beliefs.* must be"):
        probability_best(beliefs)
