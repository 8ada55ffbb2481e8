"""The selectors whose choice is a by-product of fitting one model."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minigate.nn.checks import require_count, require_number, require_share
from minigate.stats.forest import importances
from minigate.stats.lasso_path import LassoFit, LassoProblem
from minigate.stats.pruning import prune
from minigate.table import read_features, read_target, require_aligned

from .base import Seed, generator, shuffler
from .parallel import Parallel
from .selector import Selector, require_plain_task, varying_columns
from .textbook import caveat, quickly, warn_of


@dataclass(kw_only=True, eq=False)
class PValueSelector(Selector):
    """Drop the least significant column of a linear regression and refit, until all p < alpha.

    Given k, it goes on until k columns are left. `pvalues_` holds each column's last p-value.
    """

    alpha: float = 0.05

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Choose the columns. Given `groups`, the tests are cluster-robust."""
        alpha = require_share("alpha", self.alpha)
        job = quickly(self._read(X, y, groups=groups, time=time, takes_sparse=False))
        groups = job.require_groups()
        target, expansion = job.target, job.table.expansion()
        inputs, blocks, targets = expansion(job.table.values), expansion.blocks, target.values[None]
        if target.is_classification:
            # The other classes determine the first.
            targets = 1.0 * (target.values == np.arange(1, target.values.max() + 1)[:, None])
        pruning = prune(inputs, blocks, targets, alpha, job.constraints.keep, job.k, groups)
        if groups is None:
            warn_of(caveat(job, pruning.residuals), job)
        ranking = pruning.ranking[blocks.totals(varying_columns(inputs))[pruning.ranking] > 0]
        self.pvalues_ = pruning.pvalues
        return self._store(job, ranking, pruning.kept if job.k is None else job.k)


@dataclass(kw_only=True, eq=False)
class LassoSelector(Selector, Parallel):
    """Keep the columns to which the Lasso, linear or logistic, gives a weight.

    Parameters
    ----------
    k : how many columns to keep, by the size of their weights. `None` keeps all that have one.
    alpha : the weight of Σ|w| beside half the mean squared error, or the mean cross-entropy.
        `None` chooses it by cross-validation.
    standardize : whether the penalty is on the weights of standardised columns.
    cv : a number of folds, a splitter, or pairs of training and held-out rows.
    random_state : shuffles the folds. Without it they are the same every time.
    n_jobs, executor, verbose, progress : where the work runs, and who hears of it.

    Attributes
    ----------
    alpha_, coef_, intercept_ : the fit, in the units of X and y.
    input_names_ : what each coefficient belongs to. A category has one for each level but one.
    """

    alpha: float | None = None
    standardize: bool = True
    cv: Any = 5
    random_state: Seed = None

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Choose the columns. Rows that depend on each other stay in the same fold."""
        job = self._read(X, y, groups=groups, time=time, takes_sparse=False)
        target, k, expansion = job.target, job.k, job.table.expansion()
        inputs, blocks = expansion(job.table.values), expansion.blocks
        problem = LassoProblem(inputs, target.values, target.is_classification, self.standardize)
        if self.alpha is None:
            splits = job.splits(self.cv, shuffler(self.random_state))
            with self._workers() as workers:
                alpha = problem.choose(splits, job.structure.units, k is None, workers)
        else:
            alpha = require_number("alpha", self.alpha)
        (fit,) = _warn_if_unsolved(problem.path([alpha]))
        self.alpha_, self.coef_, self.intercept_ = alpha, fit.coef, fit.intercept
        self.input_names_ = job.table.input_names(expansion)
        scores = np.hypot.reduceat(fit.importance, blocks.starts)
        pressure = np.maximum.reduceat(fit.pressure, blocks.starts)
        ranking = np.lexsort([-pressure, -scores, blocks.totals(problem.columns.varies) == 0])
        return self._store(job, ranking, int(np.count_nonzero(scores)) if k is None else k, scores)


def lasso_path(
    X: Any,
    y: Any,
    alphas: Iterable[float] | None = None,
    *,
    task: str = "auto",
    standardize: bool = True,
) -> list[LassoFit]:
    """A record for each α, from the largest down, with its `alpha`, `coef` and `intercept`.

    By default α falls a thousandfold from where the first column comes in.
    """
    require_aligned(X, y=y)
    matrix = read_features(X)
    target = read_target(y, len(matrix), require_plain_task(task, "lasso_path"))
    problem = LassoProblem(matrix, target.values, target.is_classification, standardize)
    if alphas is not None and not isinstance(alphas, Iterable):
        raise ValueError(f"alphas must list the values of alpha, not be {alphas!r}")
    if alphas is None:
        alphas = problem.grid[problem.grid > problem.grid[0] / 1001]
    return _warn_if_unsolved(problem.path(require_number("alpha", alpha) for alpha in alphas))


def _warn_if_unsolved(fits: list[LassoFit]) -> list[LassoFit]:
    if unsolved := [fit.alpha for fit in fits if not fit.converged]:
        message = f"the Lasso's duality gap is still open at alpha {unsolved[0]:.3g}"
        warnings.warn(f"{message}; a larger alpha is easier to solve", stacklevel=3)
    return fits


@dataclass(kw_only=True, eq=False)
class TreeSelector(Selector, Parallel):
    """Keep the columns that a randomised forest leans on.

    Parameters
    ----------
    k : how many columns to keep. `None` keeps as many as help beyond doubt on held-out rows.
    importance : "permutation", on held-out rows; or "impurity", which flatters columns with many
        values.
    trees : the size of the forest.
    random_state : a seed or a NumPy generator. The same seed gives the same result.
    n_jobs, executor, verbose, progress : where the work runs, and who hears of it.
    """

    importance: str = "permutation"
    trees: int = 100
    random_state: Seed = None

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Choose the columns. A tree is tested on rows that do not depend on those it grew on."""
        if self.importance not in ("permutation", "impurity"):
            raise ValueError(
                f"importance must be 'permutation' or 'impurity', not {self.importance!r}"
            )
        trees, rng = require_count("trees", self.trees), generator(self.random_state)
        job = self._read(X, y, groups=groups, time=time, takes_sparse=False)
        table, target, k = job.table, job.target, job.k
        matrix = job.data.as_numbers() if table.readings or len(table.gappy) else table.values
        scores, varying = np.zeros(matrix.shape[1]), np.flatnonzero(varying_columns(matrix))
        if len(varying):
            matrix = matrix if len(varying) == len(scores) else matrix[:, varying]
            with self._workers() as workers:
                y, is_classification = target.values, target.is_classification
                found = importances(
                    matrix, y, is_classification, job.structure, trees, rng, workers
                )
            values = found.impurity if self.importance == "impurity" else found.permutation
            scores[:], scores[varying] = min(0, values.min()), values
            if k is None:  # The best of d useless columns is about √(2 ln d) standard errors up.
                k = int(np.sum(found.certainty > math.sqrt(2 * math.log(len(varying)) + 1)))
        ranking = varying[np.argsort(-scores[varying], kind="stable")]
        return self._store(job, ranking, k or 0, scores)
