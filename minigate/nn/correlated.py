"""The stochastic gate with a penalty that ties correlated columns to each other."""

from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array, diags_array, vstack

from minigate.autograd import Array, Rule, Tensor, normal_cdf, op

from .checks import require_number
from .gates import StochasticGate

MODES = ("representative", "together")
_NARROW = 64  # Up to this many columns, every correlation counts.
_STRONG = 0.5
NEAR_COPY = 0.95
_MOST_PARTNERS = 64  # Or a table of nothing but copies would fill the whole matrix.
_BLOCK_CELLS = 1 << 22


@op()
def quadratic_form(x: Array, *, matrix: Any) -> Rule:
    """xᵀMx, for a symmetric matrix M that may be sparse."""
    product = matrix @ x
    return np.vdot(x, product).astype(x.dtype), (lambda g: product * (2 * g),)


class CorrelatedGate(StochasticGate):
    """A stochastic gate whose Ω has a second term. With Φ = Φ(μ/σ) and C = |correlation|:

    "representative": Σ Φ + α Σ C[d, d'] Φ[d] Φ[d'] over d ≠ d', which keeps one of several copies.
    "together":       Σ Φ + α Σ C[d, d'] (Φ[d] − Φ[d'])², which keeps or drops them all.
    """

    def __init__(
        self,
        columns: int,
        mode: str = "representative",
        alpha: float = 0.5,
        mu: float = 0.5,
        sigma: float = 0.5,
    ):
        if mode not in MODES:
            raise ValueError(f"mode must be {' or '.join(map(repr, MODES))}, not {mode!r}")
        super().__init__(columns, mu, sigma)
        self.mode, self.keeps_copies = mode, mode == "together"
        self.alpha = require_number("alpha", alpha, zero_allowed=True)
        self.correlation: csr_array | None = None

    def observe(self, X: Array) -> None:
        """Compute C. If the gates are still level, those of near copies also get their start."""
        self._adopt(correlation := correlations(X))
        if np.ptp(self.parameter.data) == 0:
            leads = _leads(correlation > NEAR_COPY)
            self.parameter.data += self.sigma * (abs(leads) if self.mode == "together" else leads)

    def _adopt(self, correlation: csr_array) -> None:
        # Both second terms are ΦᵀMΦ. For "together", M is twice the Laplacian of C.
        self.correlation = matrix = correlation
        if self.mode == "together":
            matrix = 2 * csr_array(diags_array(correlation.sum(axis=1)) - correlation)
        self._ties = self.alpha * matrix

    def penalty(self) -> Tensor:
        if self.correlation is None:
            raise ValueError("this gate has no correlations yet; call observe(X), as train does")
        chances = normal_cdf(self.parameter / self.sigma)
        return chances.sum() + quadratic_form(chances, matrix=self._ties)

    def shift(self, amount: float | Array) -> None:
        """A shift stands in for the penalty, so gates that the penalty charges more fall behind."""
        if self.correlation is not None:
            price = 1 + 2 * (self._ties @ self.openness())  # ∂Ω/∂Φ
            amount = amount - np.abs(amount) * np.clip(price / price.mean() - 1, -1, 1)
        super().shift(amount)

    def take(self, columns: Array) -> Self:
        subset = super().take(columns)
        if self.correlation is not None:
            positions = np.arange(len(self.parameter))[columns]
            subset._adopt(self.correlation[positions][:, positions])
        return subset


def _leads(copies: csr_array) -> Array:
    """1 for the first of each set of copies, −1 for the others, and 0 for a column with none.

    Copies share their credit, so from a level start they sink together until all are lost.
    """
    leads = np.zeros(copies.shape[0])
    for column in np.flatnonzero(copies.sum(axis=1)):
        if not leads[column]:
            leads[copies.indices[copies.indptr[column] : copies.indptr[column + 1]]] = -1
            leads[column] = 1
    return leads


def correlations(X: Array) -> csr_array:
    """|correlation| between different columns, as a sparse matrix that is built in blocks.

    A wide table keeps only the strong ones, since the many weak ones would drown them.
    A constant column correlates with nothing.
    """
    rows, columns = X.shape
    unit = X - X[:1] + 0.0  # A constant column is now exactly zero.
    unit /= np.maximum(np.abs(unit).max(axis=0), np.finfo(unit.dtype).tiny)
    unit -= unit.mean(axis=0)
    unit /= np.maximum(np.linalg.norm(unit, axis=0), np.finfo(unit.dtype).tiny)
    is_wide = columns > _NARROW
    if is_wide:
        unit = unit.astype(np.float32, copy=False)
    # With few rows, chance alone gives correlations that would otherwise be strong.
    least = max(_STRONG, np.tanh(np.sqrt(4 * np.log(columns) / rows))) if is_wide else 0

    blocks, height = [], max(1, _BLOCK_CELLS // columns)
    for start in range(0, columns, height):
        block = unit[:, start : start + height].T @ unit[:, start:]
        np.abs(block, out=block)
        block[np.tril_indices(len(block))] = 0  # Each pair once, and no column with itself.
        strong = block > least
        for crowded in np.flatnonzero(is_wide & (strong.sum(axis=1) > _MOST_PARTNERS)):
            strong[crowded, np.argpartition(-block[crowded], _MOST_PARTNERS)[_MOST_PARTNERS:]] = 0
        left, right = np.nonzero(strong)
        blocks.append(csr_array((block[left, right], (left, start + right)), (len(block), columns)))
    upper = vstack(blocks)
    return csr_array(upper + upper.T)
