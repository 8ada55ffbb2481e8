"""Target leakage: rows that are alike in one column have all but the same target."""

import numpy as np

from minigate.autograd import Array

from .columns import sample_rows
from .sparse import cells

_FEWEST_ROWS, _MOST_ROWS = 20, 5000
_LEFT = 0.02  # The share of the target that such a column leaves unexplained.


def leaks(X: Array, kinds: Array, y: Array, columns: Array, units: Array | None) -> Array:
    """Those among `columns` that leak the target. Rows of one unit are alike in any case."""
    rows, is_labels = sample_rows(y, _MOST_ROWS, np.random.default_rng(0)), y.dtype.kind == "i"
    y = y[rows] if is_labels else np.searchsorted(np.sort(y[rows]), y[rows]).astype(float)

    def is_leak(column: Array, is_category: bool) -> bool:
        order = np.argsort(column, kind="stable")  # Gaps sort last.
        if units is not None:
            order = order[np.diff(units[rows[order]], prepend=-1) != 0]
        known = order[~np.isnan(column[order])]
        return any(
            _left(column[some], y[some], is_category, is_labels) < _LEFT
            for some in (order, known)[: 1 + (len(known) < len(order))]
            if len(some) >= max(_FEWEST_ROWS, len(order) / 2)
        )

    found = map(is_leak, cells(X, rows, columns).T.astype(float), kinds[columns] > 0, strict=True)
    return np.asarray(columns[np.fromiter(found, bool, len(columns))])


def _left(column: Array, y: Array, is_category: bool, is_labels: bool) -> float:
    """How much neighbours differ in y, beside how much any two rows do."""
    is_tie = (column[1:] == column[:-1]) | np.isnan(column[:-1])
    steps = np.diff(y)[is_tie] if is_category or is_tie.mean() > 0.8 else np.diff(y)
    if len(steps) < len(y) / 2 or not np.ptp(y):
        return 1.0
    if not is_labels:
        return float(np.mean(steps**2) / (2 * y.var()))
    # Even a perfect column has a step from each class to the next.
    shares = np.unique(y, return_counts=True)[1] / len(y)
    borders = (len(shares) - 1) * (len(steps) == len(y) - 1)
    changes, by_chance = np.count_nonzero(steps), len(steps) * (1 - shares @ shares)
    return float(max(int(changes - borders), 0) / by_chance) if by_chance > 4 * len(shares) else 1.0
