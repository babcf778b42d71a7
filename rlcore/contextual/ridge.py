"""The linear algebra of the linear agents, for many runs at once.

The lecture's ridge regression is  A = λI + Σ x xᵀ,  b = Σ R x,  w = A⁻¹ b.  To solve that at every
step would take features³ operations. A rank-one update gives the same w in features² operations.
"""

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import MAX_MEMORY, Agent, Context, Setting
from rlcore.batch import Floats, Ints


def check_ridge(ridge: float) -> float:
    _checks.number("ridge", ridge, above=0)
    return _checks.number("ridge", ridge, 1e-12)  # Below this, rounding errors spoil the fit.


def rank_one_update(U: Floats, x: Floats) -> Floats:
    """A ← A + x xᵀ, in place, for each run. Returns the new A⁻¹x.

    By the Sherman–Morrison formula,  A⁻¹ ← A⁻¹ − (A⁻¹x)(A⁻¹x)ᵀ / (1 + xᵀA⁻¹x).  We apply this to a
    matrix U with A⁻¹ = UᵀU (Potter's form). It costs the same, and xᵀA⁻¹x = ‖Ux‖² cannot become
    negative through rounding, as it otherwise does when features are large.
    """
    u = (U @ x[:, :, None])[:, :, 0]
    old = (u[:, None, :] @ U)[:, 0]  # the old A⁻¹x
    s = 1 + np.einsum("rd,rd->r", u, u)[:, None]  # 1 + xᵀA⁻¹x
    U -= np.einsum("ri,rj->rij", u / (s + np.sqrt(s)), old)
    return np.asarray(old / s)


class LinearAgent(Agent):
    """Keeps the weights w, with the shape (runs, k, features), and this step's context x."""

    def start_weights(self, setting: Setting) -> None:
        self.rng, self.features = setting.rng, setting.features or setting.clues
        if not self.features:
            raise ValueError(
                f"problem must have a context for {type(self).__name__}, as LinearBandit and a "
                "Log with context columns do; with none, use a plain agent such as UCB"
            )
        _checks.at_most("runs × k × features", setting.runs * setting.k * self.features, MAX_MEMORY)
        self.w = np.zeros((setting.runs, setting.k, self.features))

    def observe(self, context: Context) -> None:
        if context.ndim == 1:  # A discrete context gives a feature of 0 or 1 for each value.
            context = (context[:, None] == np.arange(self.features)).astype(float)
        self.x = context

    def w_dot(self, x: Floats) -> Floats:
        """w_aᵀx, as a table (k, runs)."""
        return np.asarray(np.einsum("rad,rd->ar", self.w, x, order="C"))

    def add_to_weights(self, steps: Floats, x: Floats) -> None:
        """w_a ← w_a + steps(a) x, for every arm a."""
        self.w += np.einsum("ar,rd->rad", steps, x)

    @property
    def weights(self) -> Floats:
        """What has been learned, with the shape (k, features, runs)."""
        return self.w.transpose(1, 2, 0)

    def memory(self) -> dict[str, Floats]:
        others = {name: a for name, a in super().memory().items() if name not in ("w", "x", "U")}
        return {"weights": self.weights, **others}

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        return k * (features or clues)


class RidgeAgent(LinearAgent):
    """Also keeps each arm's U, where A_a⁻¹ = UᵀU."""

    def start_regression(self, setting: Setting, ridge: float, shared: bool = False) -> None:
        self.start_weights(setting)
        runs, matrices, d = setting.runs, 1 if shared else setting.k, self.features
        _checks.at_most("runs × k × features²", runs * matrices * d**2, 2 * MAX_MEMORY)
        self.U = np.tile(np.eye(d) / np.sqrt(ridge), (runs, matrices, 1, 1))

    def update_regression(self, arm: Ints, x: Floats, R: Floats) -> None:
        pulled = np.arange(len(arm)), arm
        U, w = self.U[pulled], self.w[pulled]
        # w = A⁻¹b becomes w + (R − wᵀx) A⁻¹x, with the new A
        error = R - np.einsum("rd,rd->r", w, x)
        self.w[pulled] = w + error[:, None] * rank_one_update(U, x)
        self.U[pulled] = U

    def widths(self, x: Floats) -> Floats:
        """√(xᵀA_a⁻¹x), as a table (k, runs)."""
        runs, k, d = self.w.shape
        u = (self.U.reshape(runs, -1, d) @ x[:, :, None]).reshape(runs, k, d)
        return np.asarray(np.sqrt(np.einsum("rad,rad->ar", u, u, order="C")))

    def predict(self, contexts: Floats, run: int = 0) -> tuple[Floats, Floats]:
        """One run's w_aᵀx and √(xᵀA_a⁻¹x) at each row of `contexts`, as two (k, rows) arrays."""
        x = np.atleast_2d(_checks.numbers("contexts", contexts)).T
        if len(x) != self.features:
            raise ValueError(f"contexts must have {self.features} columns, not {len(x)}")
        Q, widths = np.broadcast_arrays(self.w[run] @ x, np.linalg.norm(self.U[run] @ x, axis=1))
        return Q, widths

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        return k * (features or clues) ** 2
