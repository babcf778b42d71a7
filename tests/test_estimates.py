import numpy as np
import pytest
from scipy import stats

from rlcore.estimates import Curve, Estimate


@pytest.mark.parametrize(
    ("mean", "sem", "text"),
    [
        (1.2987, 0.014, "1.30 ± 0.03"),
        (-0.04312, 0.0006, "−0.043 ± 0.001"),
        (0.5, 0.0485, "0.5 ± 0.1"),
        (-0.001, 0.02, "0.00 ± 0.04"),
        (1234.56, 11, "1,235 ± 22"),
        (2.0, 0, "2 ± 0"),
        (12345.0, 0, "12,345 ± 0"),
        (-9999.9, 0, "−10,000 ± 0"),
        (1 / 3, 0, "0.3333 ± 0"),
        (1234.4, np.nan, "1,234 (error unknown)"),
        (2.0, np.inf, "2 (error unknown)"),
        (2.0, np.nan, "2 (error unknown)"),
        (np.nan, np.nan, "unknown"),
    ],
)
def test_prints_only_the_digits_that_the_error_supports(mean, sem, text):
    assert str(Estimate(mean, sem)) == text


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        ("", "−1.30 ± 0.03"),
        (".3f", "−1.299 ± 0.028"),
        (".0%", "−130% ± 3%"),
        ("+.1f", "−1.3 ± 0.0"),
        ("14.2f", "  −1.30 ± 0.03"),
        (".<14", "−1.30 ± 0.03.."),
    ],
)
def test_a_format_applies_to_both_numbers(spec, text):
    assert format(Estimate(-1.2987, 0.014), spec) == text


def test_a_format_keeps_the_unknown_unknown():
    assert f"{Estimate(2, np.nan):+.1f}" == "+2.0 (error unknown)"
    assert f"{Estimate(np.nan, np.nan):.1f}" == "unknown"


def test_a_curve_is_a_sequence_of_estimates():
    curve = Curve(np.arange(6.0), np.arange(6.0) / 2)
    assert len(curve) == 6
    assert list(curve[-2:]) == list(curve[[4, 5]]) == [Estimate(4, 2), Estimate(5, 2.5)]
    assert curve[np.int8(-1)] == next(reversed(curve)) == Estimate(5, 2.5)
    with pytest.raises(IndexError):
        curve[6]
    with pytest.raises(TypeError, match=r"index must be a whole number.*not 1\.5"):
        curve[1.5]


def test_percent():
    assert Estimate(0.798, 0.009).percent() == "80% ± 2%"


def test_the_error_survives_a_large_offset():
    samples = np.random.default_rng(0).normal(size=50)
    assert Estimate.of(samples + 1e9).sem == pytest.approx(stats.sem(samples))


def test_a_curve_of_samples_has_a_point_for_each_set():
    sets = [[1.0, 3.0], [2.0, 4.0, 9.0]]
    curve = Curve.of(iter(sets))
    assert curve.mean.tolist() == [2, 5]
    assert curve.sem == pytest.approx([stats.sem(samples) for samples in sets])
    with pytest.raises(TypeError, match="samples must be a list of sets"):
        Curve.of(3)


@pytest.mark.parametrize("samples", [[], 3.0, [[1.0, 2.0], [3.0, 4.0]]])
def test_samples_must_be_one_row(samples):
    with pytest.raises(ValueError, match=r"samples must have the shape \(n,\)"):
        Estimate.of(samples)
