"""A sparse table may be too large to search whole. Its most promising columns are searched."""

from typing import Any

import numpy as np
lazy from scipy.sparse.linalg import lsqr

from minigate.autograd import Array
from minigate.stats.sparse import owners, with_values

from .data import Data

MOST_CELLS = 20_000_000
_FEWEST_COLUMNS = 1000
_PARTS = 8
_ROUNDS = 3


def promising_columns(data: Data, most_rows: int) -> Array:
    """As many columns as may be made dense.

    Strong columns hide weak ones, so each round tests what the columns so far leave unexplained.
    """
    X: Any = data.X
    rows, columns = X.shape
    room = max(MOST_CELLS // min(rows, most_rows), _FEWEST_COLUMNS)
    if columns <= room:
        return np.arange(columns)
    values = np.nan_to_num(X.data.astype(float))
    usual = np.bincount(owners(X), np.abs(values), columns) / np.maximum(np.diff(X.indptr), 1)
    tame = np.tanh(values / (usual[owners(X)] + 1e-300) / 2)
    views = with_values(X, tame), with_values(X, np.ones(len(values)))

    # Only columns that are often filled can meet often enough to matter in combination.
    chosen = np.argsort(-np.diff(X.indptr), kind="stable")[: room // 5]
    is_chosen = np.isin(np.arange(columns), chosen)
    target = data.components(np.arange(rows))[:_PARTS].astype(float)
    residual, leaders = target, chosen[:0]
    for rounds_left in range(_ROUNDS, 0, -1):
        scores = np.max([chi_squares(view, residual) for view in views], axis=0)
        best = np.argsort(-scores, kind="stable")
        is_chosen[best[~is_chosen[best]][: (room - is_chosen.sum()) // rounds_left]] = True
        strong = best[scores[best] > 2 * np.log(columns) + 3 * len(target)]
        leaders = np.union1d(leaders, strong[: rows // 10])
        fitted = views[0][:, leaders]
        if len(leaders) and rounds_left > 1:
            residual = np.array([y - fitted @ lsqr(fitted, y, iter_lim=30)[0] for y in target])
    return np.flatnonzero(is_chosen)


def chi_squares(X: Any, residual: Array) -> Array:
    """For the slope of each column of a sparse matrix, summed over the residuals."""
    centred = residual - residual.mean(axis=1, keepdims=True)
    centred /= centred.std(axis=1, keepdims=True) + 1e-20
    ones = np.ones(X.shape[0])
    spread = ones @ with_values(X, X.data**2) - (ones @ X) ** 2 / len(ones)
    return np.asarray(np.square(centred @ X).sum(axis=0) / (np.maximum(spread, 0) + 1e-9))
