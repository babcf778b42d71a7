"""The probability that each arm is best, by quadrature:

P(a is best) = ∫ density_a(x) Π_{b ≠ a} P(θ_b < x) dx.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np
import scipy

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.bayes.posteriors import Belief, Beta

MAX_BELIEFS = 2000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)


def probability_best(beliefs: Iterable[Belief] | Mapping[object, Belief]) -> Floats:
    """For independent beliefs, the probability that each has the highest mean reward."""
    _checks.instance("beliefs", beliefs, Iterable, "a list of beliefs such as Beta(2, 1)")
    arms = list(beliefs.values() if isinstance(beliefs, Mapping) else beliefs)
    _checks.count("the number of beliefs", len(arms), MAX_BELIEFS)
    for index, arm in enumerate(arms):
        _checks.instance(f"beliefs[{index}]", arm, Belief, "a belief such as Beta(2, 1)")
    if len({isinstance(arm, Beta) for arm in arms}) > 1:
        raise TypeError(f"beliefs must be all Beta or all Normal, not {_checks.brief(arms)}")

    # Near a million, floats are too far apart for a narrow belief. So x is measured from the peak
    # of the belief whose lower end is highest. Every belief that can be best extends to there.
    spans = [_span(arm) for arm in arms]
    origin, _, _ = max(spans, key=lambda span: Fraction(span[0]) - Fraction(span[2]))
    knots = [_knots(peak - origin, width, reach) for peak, width, reach in spans]
    edges = np.unique(np.concatenate(knots))
    edges = edges[edges >= max(own[0] for own in knots)]  # Lower down, one arm is surely higher.
    total = np.zeros(len(arms))
    for start in range(0, len(edges) - 1, 200):  # in pieces, to bound the memory
        piece = edges[start : start + 201, None]
        half = np.diff(piece, axis=0) / 2
        x, dx = (piece[:-1] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()
        density, below = np.swapaxes([_density_and_cdf(arm, origin, x) for arm in arms], 0, 1)
        below = np.maximum(below, 1e-300)
        total += (density * (below.prod(axis=0) / below)) @ dx
    return np.asarray(total / total.sum())


def _span(belief: Belief) -> tuple[float, float, float]:
    """The place of its peak, the peak's width, and the distance beyond which it is negligible."""
    if isinstance(belief, Beta):
        a, b = belief.alpha, belief.beta
        peak, width = np.log(a) - np.log(b), min(1, (1 / a + 1 / b) ** 0.5)
        return peak, width, min(40 * (width + 1 / a + 1 / b), 1e290)
    family, (*shape, peak, width) = belief._family()
    return peak, width, width * family.isf(1e-12, *shape)


def _knots(peak: float, width: float, reach: float) -> Floats:
    """Edges for the quadrature: close together at a belief's peak, however narrow it is, and ever
    further apart out to its reach."""
    end = np.arcsinh(reach / width)
    offsets = width * np.sinh(np.linspace(-end, end, round(10 * end)))
    # Rounded to powers of two, the edges of similar beliefs coincide, so there are fewer of them.
    unit = 2 ** np.floor(np.log2(np.gradient(offsets)))
    return np.asarray(np.round((peak + offsets) / unit) * unit)


def _density_and_cdf(belief: Belief, origin: float, x: Floats) -> tuple[Floats, Floats]:
    if not isinstance(belief, Beta):
        family, (*shape, peak, width) = belief._family()
        parameters = *shape, peak - origin, width
        return family.pdf(x, *parameters), family.cdf(x, *parameters)
    # For a Beta, x is the log-odds of θ. That keeps the order of the arms, and it spreads out the
    # spikes at 0 and 1 of a count below 1, much of whose mass no float could tell from the end.
    a, b, x = belief.alpha, belief.beta, origin + x
    log_norm = scipy.special.betaln(a, b)
    density = np.exp(a * scipy.special.log_expit(x) + b * scipy.special.log_expit(-x) - log_norm)
    near, far, depth = np.where(x < 0, a, b), np.where(x < 0, b, a), abs(x)
    theta = scipy.special.expit(-depth)  # from the nearer end
    if a + b > 1e6:  # Those logarithms are then huge, and cancel. SciPy's slower way does not.
        bulk = (density > 1e-30) & (depth < 100)
        pdf = scipy.stats.beta.pdf(theta[bulk], near[bulk] + 1, far[bulk] + 1)
        density[bulk] = pdf * a / (a + b) * b / (a + b + 1)
    tail = scipy.special.betainc(near, far, theta)
    deep = depth > 700  # θ underflows there, but the tail is θ^near / (near · B) to all digits
    tail[deep] = np.exp(-near[deep] * depth[deep] - np.log(near[deep]) - log_norm)
    return density, np.where(x < 0, tail, 1 - tail)
