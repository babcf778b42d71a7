import numpy as np
import pytest
from scipy import stats

from rlcore.estimates import Estimate


@pytest.mark.parametrize(
    ("mean", "sem", "text"),
    [
        (1.2987, 0.014, "1.30 ± 0.03"),
        (-0.04312, 0.0006, "−0.043 ± 0.001"),
        (0.5, 0.0485, "0.5 ± 0.1"),
        (-0.001, 0.02, "0.00 ± 0.04"),
        (1234.56, 11, "1,235 ± 22"),
        (2.0, 0, "2 ± 0"),
        (2.0, np.nan, "2 (error unknown)"),
        (np.nan, np.nan, "unknown"),
    ],
)
def test_prints_only_the_digits_that_the_error_supports(mean, sem, text):
    assert str(Estimate(mean, sem)) == text


def test_percent():
    assert Estimate(0.798, 0.009).percent() == "80% ± 2%"


def test_the_error_survives_a_large_offset():
    samples = np.random.default_rng(0).normal(size=50)
    assert Estimate.of(samples + 1e9).sem == pytest.approx(stats.sem(samples))
