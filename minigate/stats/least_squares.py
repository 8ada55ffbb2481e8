"""Ordinary least squares, to the last digits that the data allow.

All of it rests on a matrix T that makes the columns of A·T orthonormal, so that (AᵀA)⁻¹ = T·Tᵀ.
An easy problem gets T from Cholesky. A hard one gets it from QR, and is refined with extra digits.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, qr_delete
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import fdtrc, stdtr, stdtrit

from minigate.autograd import Array

from . import exact
from .columns import EPSILON, TINY, binary_size, means_of, sums_of_squares
from .structure import sums_by

_EASY_INFLATION = 100.0
_CHOLESKY_INFLATION = 1e9
_EASY_CANCELLATION = 300.0
_ROUNDING = 4 * EPSILON  # Of each term, in data that were computed from other data.


class Design:
    """The independent columns of X, after a column of ones if there is an intercept."""

    def __init__(self, X: Array, intercept: bool):
        rows, self.start = len(X), int(intercept)
        if rows <= X.shape[1] + intercept:
            raise ValueError(
                "p-values need more rows than coefficients, but there are "
                f"{rows} rows and {X.shape[1]} columns{' and an intercept' * intercept}"
            )
        low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
        size = binary_size(np.maximum(-low, high))
        A = np.ones((rows, self.start + len(size)))
        np.divide(X, size, out=A[:, self.start :])
        mean = np.where(low < high, means_of(A[:, self.start :]), low / size) * intercept
        centred = A[:, self.start :] - mean
        gram = centred.T @ centred
        squares = gram.diagonal()
        lengths = np.sqrt(squares + rows * mean**2)
        precision = float(np.finfo(X.dtype).eps) if X.dtype == np.float32 else 0
        self.columns, inner = _orthonormaliser(centred, gram, (8 * _ROUNDING + precision) * lengths)

        kept = self.columns
        if len(kept) < len(size):
            A, centred = A[:, np.r_[: self.start, self.start + kept]], centred[:, kept]
        self.A, self.centred, self.mean, self.squares = A, centred, mean[kept], squares[kept]
        self.size, self.lengths, self.inner = size[kept], lengths[kept], inner
        self.T = np.zeros((A.shape[1],) * 2)
        self.T[self.start :, self.start :] = inner
        if intercept:
            self.T[0] = rows**-0.5, *(-self.mean @ inner)
        self.is_easy = self.inflation.max(initial=0) < _EASY_INFLATION
        if not self.is_easy:
            basis = exact.product(A, self.T)
            self.T = self.T @ dtrtri(dpotrf(basis.T @ basis)[0])[0]

    @property
    def inflation(self) -> Array:
        return np.asarray(sums_of_squares(self.T[self.start :].T) * self.squares)

    def solve(self, y: Array) -> tuple[Array, Array, float]:
        """For a y below 2 in size: the coefficients of A, the residual, and how long a residual
        rounding alone could leave.
        """
        mean = y.mean() * self.start
        slopes = self.inner @ ((y - mean) @ self.centred @ self.inner)
        residual = y - mean - self.centred @ slopes
        theta = np.concatenate([[mean - self.mean @ slopes] * self.start, slopes])
        terms = float(np.sqrt(y @ y) + np.abs(slopes) @ self.lengths)
        if not self.is_easy or terms > _EASY_CANCELLATION * np.sqrt(residual @ residual):
            residuals = exact.Residuals(self.A, y)
            for _ in range(1 if self.is_easy else 2):
                residual, products = residuals(theta)
                step = self.T @ (products @ self.T)
                theta, residual = theta + step, residual - self.A @ step
        return theta, residual, _ROUNDING * terms


def _orthonormaliser(centred: Array, gram: Array, noise: Array) -> tuple[Array, Array]:
    """The columns that no earlier ones explain, and the inverse of their triangular factor.

    `noise` is the length of the rounding error that each column may hold.
    """
    factor, failed = dpotrf(gram)
    if not failed:
        inverse = dtrtri(factor)[0]
        with np.errstate(over="ignore"):
            inflation = sums_of_squares(inverse.T) * gram.diagonal()
        if inflation.max() < _CHOLESKY_INFLATION and not _is_rounding(inverse, noise).any():
            return np.arange(len(gram)), inverse

    factor, inverse = qr(centred, mode="raw", check_finite=False)[1], np.zeros_like(gram)
    kept: list[int] = []
    for column in range(len(gram)):
        at = len(kept)
        # The mix of this column and the earlier ones that is left over, and its length.
        mix, left = np.append(-inverse[:at, :at] @ factor[:at, at], 1), factor[at, at]
        if _is_rounding(mix, noise[[*kept, column]], abs(left)):
            factor = qr_delete(np.eye(len(factor)), factor, at, which="col", check_finite=False)[1]
        else:
            inverse[: at + 1, at] = mix / left
            kept.append(column)
    return np.array(kept, np.intp), inverse[: len(kept), : len(kept)]


def _is_rounding(mix: Array, noise: Array, left: float = 1.0) -> Array:
    """Whether what is left of a mix of columns is no more than the rounding of its terms."""
    return np.asarray(left <= noise @ np.abs(mix))


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The arrays have an entry for the intercept, if there is one, then one for each column."""

    coef: Array
    stderr: Array
    tvalues: Array
    pvalues: Array
    vif: Array
    r_squared: float
    adjusted_r_squared: float
    f: float
    f_pvalue: float
    residual_std: float
    rows: int
    freedom: int

    def intervals(self, level: float = 0.95) -> Array:
        """A row of lower and upper confidence limits for each coefficient."""
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, not {level!r}")
        reach = -stdtrit(self.freedom, (1 - level) / 2) * self.stderr
        return np.column_stack([self.coef - reach, self.coef + reach])


def cluster_factor(groups: int, rows: int, coefficients: int) -> float:
    """The usual small-sample correction of a cluster-robust covariance."""
    return groups / (groups - 1) * (rows - 1) / (rows - coefficients)


def wald(estimates: Array, scores: Array) -> float:
    """F for these estimates, whose covariance is scores·scoresᵀ. It needs more groups than them."""
    if not 0 < len(estimates) < scores.shape[1]:
        return np.nan
    lengths = np.linalg.norm(scores, axis=1) + TINY
    solution = np.linalg.lstsq(scores / lengths[:, None], estimates / lengths)[0]
    return float(solution @ solution / len(estimates))


def least_squares(X: Array, y: Array, intercept: bool, groups: Array | None = None) -> LeastSquares:
    """A dependent column gets the coefficient 0, and NaN for its statistics.

    With `groups`, as codes, the errors are cluster-robust.
    """
    design, y_size = Design(X, intercept), float(binary_size(np.abs(y).max()))
    y, slopes = y / y_size, len(design.columns)
    theta, residual, rounding = design.solve(y)
    freedom, left = len(y) - len(theta), float(residual @ residual)
    centred = y - y.mean() * intercept
    total, explained = float(centred @ centred), float(np.sum((centred - residual) ** 2))
    std, spread = (left / freedom) ** 0.5, np.sqrt(sums_of_squares(design.T.T))
    # After an exact fit, rounding error over more rounding error would look like evidence.
    noise = max(std, rounding, TINY)
    t, f = theta / spread / noise, explained / noise**2 / slopes if slopes else np.nan
    errors, adjusted = std * spread, 1 - left / total * (len(y) - intercept) / freedom
    if groups is not None:
        scores = design.T @ sums_by(groups, (design.A @ design.T).T * residual)
        scores *= cluster_factor(scores.shape[1], len(y), len(theta)) ** 0.5
        errors, freedom = np.linalg.norm(scores, axis=1), scores.shape[1] - 1
        t = theta / np.maximum(errors, spread * max(rounding, TINY))
        f = wald(theta[design.start :], scores[design.start :])

    places = np.concatenate([np.arange(design.start), design.start + design.columns])

    def each(values: Array, missing: float = np.nan) -> Array:
        full = np.full(intercept + X.shape[1], missing, float)
        full[places] = values
        return full

    unit = y_size / np.concatenate([[1.0] * intercept, design.size])
    return LeastSquares(
        coef=each(theta * unit, missing=0),
        stderr=each(errors * unit),
        tvalues=each(t),
        pvalues=each(2 * stdtr(freedom, -np.abs(t))),
        vif=each(np.concatenate([[np.nan] * intercept, design.inflation])),
        r_squared=1 - left / total,
        adjusted_r_squared=adjusted,
        f=f,
        f_pvalue=float(fdtrc(slopes, freedom, f)),
        residual_std=std * y_size,
        rows=len(y),
        freedom=freedom,
    )
