"""Pruning by p-value: drop the least significant column, refit, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dger
from scipy.special import fdtrc

from minigate.autograd import Array

from .columns import binary_size, sums_of_squares
from .filters import correlations
from .least_squares import Design


@dataclass(frozen=True)
class Pruning:
    ranking: Array  # Every column, best first. Dependent ones come last.
    kept: int
    pvalues: Array  # In the final model or, for a dropped column, when it was dropped.


def strongest_first(X: Array, targets: Array) -> Array:
    """Of columns that determine each other, the last is left out. This makes that the weakest."""
    strength = np.max([np.abs(correlations(X, y)) for y in targets], axis=0)
    return np.argsort(-strength.round(9), kind="stable")


def prune(X: Array, targets: Array, alpha: float, k: int | None) -> Pruning:
    """Prune until every p is below alpha or, given k, until k columns are left.

    `targets` has one row, or for many classes an indicator row for all but one. The partial F test
    is then that of Wilks's lambda.
    """
    order = strongest_first(X, targets)
    design = Design(X[:, order], intercept=True)
    fits = [design.solve(y / binary_size(np.abs(y).max())) for y in targets]
    theta, residuals, rounding = map(np.array, zip(*fits, strict=True))
    slopes, T, columns = theta[:, 1:].T, design.T[1:, 1:], order[design.columns]
    outputs, freedom = len(targets), len(X) - len(columns) - len(targets)
    if freedom < 1:
        raise ValueError(
            f"{len(X)} rows are too few for {len(columns)} columns and so many classes"
        )
    # As in `least_squares`, the noise is never taken to be less than rounding.
    errors = residuals @ residuals.T
    errors += np.diag(freedom * rounding**2 + 1e-13 * errors.diagonal().max() * (outputs > 1))

    pvalues, dropped = np.full(X.shape[1], np.nan), []
    while True:
        variances = sums_of_squares(T.T)
        f = np.vecdot(slopes, np.linalg.solve(errors, slopes.T).T) / variances * freedom / outputs
        if len(columns) <= (k or 0):
            break
        worst = len(f) - 1 - int(f[::-1].argmin())
        pvalues[columns[worst]] = fdtrc(outputs, freedom, f[worst])
        if k is None and pvalues[columns[worst]] < alpha:
            break
        # Refitting without a column projects its row out of T, which costs columns² and no rows.
        stay, pull = np.arange(len(f)) != worst, T @ T[worst] / variances[worst]
        errors += np.outer(slopes[worst], slopes[worst]) / variances[worst]
        slopes = (slopes - np.outer(pull, slopes[worst]))[stay]
        T = (
            dger(-1.0, T[worst], pull[stay], a=T[stay].T, overwrite_a=True).T
            if len(f) > 1
            else T[stay]
        )
        dropped.append(columns[worst])
        columns, freedom = columns[stay], freedom + 1

    pvalues[columns] = fdtrc(outputs, freedom, f)
    dependent = np.flatnonzero(np.isnan(pvalues))
    ranking = np.concatenate([columns[np.argsort(-f, kind="stable")], dropped[::-1], dependent])
    return Pruning(ranking.astype(np.intp), len(columns), pvalues)
