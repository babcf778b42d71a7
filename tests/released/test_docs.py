"""The examples in the released docs. Seeded figures may move between releases, within their
errors; all else must print as it did."""

import doctest
import math
import re
from pathlib import Path

import pytest

from tests.support import run_examples

NUMBER = r"-?\d+(?:\.\d+)?"
FIGURE = re.compile(rf"({NUMBER})%? ± ({NUMBER})")
# Simulated figures that print no error, with two standard errors of each. The study's are those
# of `mean_reward` above it; a learned policy's exact value varies by under 0.002 from seed to seed.
BARE = {"[1.5, 1.5, 1.41]\n": 0.03, "-0.05\n": 0.004}


def near(old, new, old_error, new_error):
    """Within four standard errors of the difference, and the rounding. An error is two of them."""
    rounding = 10.0 ** -len(old.partition(".")[2]) if old_error else 0
    return abs(float(old) - float(new)) <= 2 * math.hypot(old_error, new_error) + rounding


class WithinErrors(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        if want in BARE:
            pattern, error = re.compile(NUMBER), BARE[want]
            figures = (
                [(f"{float(n):.2f}", error) for n in pattern.findall(t)] for t in (want, got)
            )
        else:
            pattern = FIGURE
            figures = ([(n, float(e)) for n, e in pattern.findall(t)] for t in (want, got))
        return super().check_output(
            *(pattern.sub("#", t) for t in (want, got)), optionflags
        ) and all(
            near(old, new, old_error, new_error) and old_error / 2 <= new_error <= 2 * old_error
            for (old, old_error), (new, new_error) in zip(*figures, strict=True)
        )


@pytest.mark.parametrize("page", ["api.md", "instructors.md"])
def test_the_released_examples(page):
    run_examples(Path(__file__).parent / "docs" / page, WithinErrors())


@pytest.mark.parametrize(
    ("want", "got", "agree"),
    [
        ("(1.41 ± 0.03, '86% ± 2%', (1000,))", "(1.38 ± 0.03, '85% ± 2%', (1000,))", True),
        ("(1.41 ± 0.03, (1000,))", "(1.41 ± 0.03, (1001,))", False),
        ("1.41 ± 0.03", "1.25 ± 0.03", False),
        ("1.41 ± 0.03", "1.41 ± 0.3", False),
        ("2 ± 0", "3 ± 0", False),
        ("[1.5, 1.5, 1.41]", "[1.48, 1.52, 1.4]", True),
        ("[1.5, 1.5, 1.41]", "[1.5, 1.35, 1.41]", False),
        ("-0.05", "-0.08", False),
        ("(-0.277204, 0.823529)", "(-0.277205, 0.823529)", False),
    ],
)
def test_only_simulated_figures_may_move(want, got, agree):
    assert WithinErrors().check_output(f"{want}\n", f"{got}\n", 0) == agree
