"""`ols` and `diagnose`: linear regression with its statistics, under the columns' names."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minigate.nn.checks import require_share
from minigate.stats.least_squares import LeastSquares, least_squares
from minigate.table import (
    Target,
    column_names,
    numbered_names,
    read_features,
    read_splits,
    read_target,
)
from minigate.table.text import format_table, spelled_out
from minigate.wrappers.diagnosis import examine


@dataclass(frozen=True, eq=False, repr=False)
class Regression(LeastSquares):
    """What `ols` found. It prints as a table."""

    names: tuple[str, ...]  # One for each coefficient.

    @property
    def dependent(self) -> tuple[str, ...]:
        """The columns that earlier ones, or the intercept, already determine."""
        return tuple(name for name, p in zip(self.names, self.pvalues, strict=True) if np.isnan(p))

    def __repr__(self) -> str:
        figures = self.coef, self.stderr, self.tvalues, self.pvalues, *self.intervals().T, self.vif
        header = "", "coef", "stderr", "t", "p", "2.5%", "97.5%", "VIF"
        lines = [
            format_table(header, list(zip(self.names, *figures, strict=True))),
            f"{self.rows} rows; R² {self.r_squared:.4f}, adjusted {self.adjusted_r_squared:.4f}; "
            f"F {self.f:.4g}, p {self.f_pvalue:.4g}; residual std {self.residual_std:.4g}",
        ]
        if self.dependent:
            names = spelled_out(", ".join(self.dependent))
            lines.append(f"Left out, as constant or determined by earlier columns: {names}")
        return "\n".join(lines)


def _names(X: Any, columns: int) -> list[str]:
    return column_names(X) or numbered_names(columns)


def ols(X: Any, y: Any, intercept: bool = True) -> Regression:
    """Ordinary least squares of y on the columns of X. The intercept comes first."""
    matrix, intercept = read_features(X), bool(intercept)
    fit = least_squares(matrix, read_target(y, len(matrix), "regression").values, intercept)
    return Regression(**vars(fit), names=(*["intercept"] * intercept, *_names(X, matrix.shape[1])))


@dataclass(frozen=True)
class Reading:
    name: str
    correlation: float
    pvalue: float  # In the model with all columns. NaN for a dependent column.
    reading: str  # "useful", "suppressor", "collinear" or "no linear evidence".
    keep: bool
    partner: str | None  # For a collinear column, the one that it most resembles.


class Diagnosis(tuple[Reading, ...]):
    """A `Reading` for each column. It prints as a table."""

    def __repr__(self) -> str:
        def advice(each: Reading) -> str:
            if each.partner is None:
                return "keep" if each.keep else "drop"
            return f"keep; drop {each.partner}" if each.keep else f"drop; keep {each.partner}"

        rows = [(r.name, r.correlation, r.pvalue, r.reading, advice(r)) for r in self]
        return format_table(("", "correlation", "p", "reading", "advice"), rows)


def diagnose(
    X: Any, y: Any, *, threshold: float = 0.3, alpha: float = 0.05, cv: Any = 5, groups: Any = None
) -> Diagnosis:
    """Read each column's correlation with y together with its p-value in the full regression.

    A correlation is strong above `threshold`, and a p-value significant below `alpha`.
    y holds numbers, or two labels.
    """
    matrix = read_features(X)
    target = read_target(y, len(matrix), "auto")
    if not (target.is_classification and target.values.max() == 1):
        target = read_target(y, len(matrix), "regression")
    target, names = Target("regression", target.values.astype(float)), _names(X, matrix.shape[1])
    threshold, alpha = require_share("threshold", threshold), require_share("alpha", alpha)
    splits = partial(read_splits, cv, matrix, target, groups, None)
    found = examine(matrix, target.values, threshold, alpha, splits)
    columns = (found.correlations, found.pvalues, found.readings, found.keep)
    partners = [names[partner] if partner >= 0 else None for partner in found.partners]
    return Diagnosis(map(Reading, names, *(each.tolist() for each in columns), partners))
