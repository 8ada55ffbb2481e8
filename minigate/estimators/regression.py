"""`ols` and `diagnose`: linear regression with its statistics, under the columns' names."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from minigate.nn.checks import require_share
from minigate.stats.least_squares import LeastSquares, least_squares
from minigate.table import Target, read_complete
from minigate.table.text import format_table, spelled_out
from minigate.wrappers.diagnosis import examine

from .textbook import caveat, quickly, warn_of


@dataclass(frozen=True, eq=False, repr=False)
class Regression(LeastSquares):
    """What `ols` found. It prints as a table."""

    names: tuple[str, ...]  # One for each coefficient.
    note: str = ""  # How the rows bear on the errors and p-values, if they do.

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
        return "\n".join(lines + [f"{spelled_out(self.note)}."] * bool(self.note))


def ols(
    X: Any, y: Any, intercept: bool = True, *, groups: Any = None, time: Any = None
) -> Regression:
    """Ordinary least squares of y on the columns of X. The intercept comes first.

    Given `groups`, the errors are cluster-robust. Otherwise they are the textbook ones, with a
    warning if the rows depend on each other, as in the order of `time`.
    """
    job, intercept = quickly(read_complete(X, y, "regression", groups, time)), bool(intercept)
    table, groups = job.table, job.require_groups()
    fit = least_squares(table.values, job.target.values, intercept, groups)
    if groups is not None:
        note = f"The errors are cluster-robust, for {groups.max() + 1:,} groups"
    elif note := job.structure.note:
        errors = job.target.values - table.values @ fit.coef[intercept:]
        warn_of(note := caveat(job, errors[None]), job)
    return Regression(**vars(fit), names=(*["intercept"] * intercept, *table.names), note=note)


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
    X: Any,
    y: Any,
    *,
    threshold: float = 0.3,
    alpha: float = 0.05,
    cv: Any = 5,
    groups: Any = None,
    time: Any = None,
) -> Diagnosis:
    """Read each column's correlation with y together with its p-value in the full regression.

    A correlation is strong above `threshold`, and a p-value significant below `alpha`.
    y holds numbers, or two labels. `groups` and `time` are those of `ols`.
    """
    job = read_complete(X, y, "auto", groups, time)
    if job.target.is_classification and job.target.values.max() > 1:
        job = read_complete(X, y, "regression", groups, time)
    job = quickly(replace(job, target=Target("regression", job.target.values.astype(float))))
    threshold, alpha = require_share("threshold", threshold), require_share("alpha", alpha)
    names, splits = job.table.names, partial(job.splits, cv, None)
    if (groups := job.require_groups()) is None:
        warn_of(caveat(job), job)
    found = examine(job.table.values, job.target.values, threshold, alpha, splits, groups)
    columns = (found.correlations, found.pvalues, found.readings, found.keep)
    partners = [names[partner] if partner >= 0 else None for partner in found.partners]
    return Diagnosis(
        map(Reading, names, *(each.tolist() for each in columns), partners, strict=True)
    )
