"""The probability that each arm is best, by quadrature:

P(a is best) = ∫ density_a(x) Π_{b ≠ a} P(θ_b < x) dx.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import special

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

    knots = [_knots(arm) for arm in arms]
    edges = np.unique(np.concatenate(knots))
    edges = edges[edges >= max(own[0] for own in knots)]  # Lower down, one arm is surely higher.
    total = np.zeros(len(arms))
    for start in range(0, len(edges) - 1, 200):  # in pieces, to bound the memory
        piece = edges[start : start + 201, None]
        half = np.diff(piece, axis=0) / 2
        x, dx = (piece[:-1] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()
        density, below = np.swapaxes([_density_and_cdf(arm, x) for arm in arms], 0, 1)
        below = np.maximum(below, 1e-300)
        total += (density * (below.prod(axis=0) / below)) @ dx
    return np.asarray(total / total.sum())


def _knots(belief: Belief) -> Floats:
    """Edges for the quadrature: close together at the belief's peak, however narrow it is, and
    ever further apart out to where its tails are empty."""
    if isinstance(belief, Beta):
        a, b = belief.alpha, belief.beta
        peak, width = np.log(a) - np.log(b), min(1, (1 / a + 1 / b) ** 0.5)
        reach = min(40 * (width + 1 / a + 1 / b), 1e290)
    else:
        family, (*shape, peak, width) = belief._family()
        reach = width * family.isf(1e-12, *shape)
    end = np.arcsinh(reach / width)
    offsets = width * np.sinh(np.linspace(-end, end, round(10 * end)))
    # Rounded to powers of two, the edges of similar beliefs coincide, and are paid for once.
    unit = 2 ** np.floor(np.log2(np.gradient(offsets)))
    return np.asarray(np.round((peak + offsets) / unit) * unit)


def _density_and_cdf(belief: Belief, x: Floats) -> tuple[Floats, Floats]:
    if not isinstance(belief, Beta):
        family, parameters = belief._family()
        return family.pdf(x, *parameters), family.cdf(x, *parameters)
    # For a Beta, x is the log-odds of θ. That keeps the order of the arms, and it spreads out the
    # spikes at 0 and 1 of a count below 1, much of whose mass no float could tell from the end.
    a, b = belief.alpha, belief.beta
    log_norm = special.betaln(a, b)
    density = np.exp(a * special.log_expit(x) + b * special.log_expit(-x) - log_norm)
    near, far, depth = np.where(x < 0, a, b), np.where(x < 0, b, a), abs(x)
    tail = special.betainc(near, far, special.expit(-depth))
    deep = depth > 700  # θ underflows there, but the tail is θ^near / (near · B) to all digits
    tail[deep] = np.exp(-near[deep] * depth[deep] - np.log(near[deep]) - log_norm)
    return density, np.where(x < 0, tail, 1 - tail)
