"""Online ridge regression, for many runs at once (Li, Chu, Langford & Schapire, 2010):

A = λI + Σ x xᵀ,   b = Σ R x,   w = A⁻¹ b.

Nothing is inverted or factorized. Each row changes A⁻¹ by the Sherman–Morrison formula,

A⁻¹ ← A⁻¹ − (A⁻¹x)(A⁻¹x)ᵀ / (1 + xᵀA⁻¹x).

We apply that to a root U, with A⁻¹ = UᵀU (Potter's form). It costs the same, and xᵀA⁻¹x = ‖Ux‖²
cannot turn negative through rounding, as it otherwise does when features are large.
"""

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import MAX_MEMORY
from rlcore.batch import Floats


def first_roots(runs: int, arms: int, features: int, ridge: float) -> Floats:
    """U for A = λI, with the shape (runs, arms, features, features)."""
    _checks.at_most("runs × k × features²", runs * arms * features**2, 2 * MAX_MEMORY)
    return np.tile(np.eye(features) / np.sqrt(ridge), (runs, arms, 1, 1))


def widths(roots: Floats, x: Floats) -> Floats:
    """√(xᵀA⁻¹x) for each arm and run."""
    runs, arms, features, _ = roots.shape
    u = (roots.reshape(runs, -1, features) @ x[:, :, None]).reshape(runs, arms, features)
    return np.asarray(np.sqrt(np.einsum("rad,rad->ar", u, u, order="C")))


def learn(roots: Floats, x: Floats) -> Floats:
    """Add each run's x to its one root, in place. Returns the new A⁻¹x, which is the step in
    w ← w + A⁻¹x (R − wᵀx)."""
    u = (roots @ x[:, :, None])[:, :, 0]
    direction = (u[:, None, :] @ roots)[:, 0]  # the old A⁻¹x
    s = 1 + np.einsum("rd,rd->r", u, u)[:, None]  # 1 + xᵀA⁻¹x
    roots -= np.einsum("ri,rj->rij", u / (s + np.sqrt(s)), direction)
    return np.asarray(direction / s)
