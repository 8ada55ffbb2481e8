"""What is lost, on rows that were not fitted, without a column or with another in its place."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array

from ..problem import Problem
from ..subsets import survival_losses
from ..terms import Design, Term

_FOLDS = 5
_RIDGES = np.geomspace(1e-7, 10, 17)  # For each row, on terms of variance 1. Spectra need little.
_SHARPENINGS = [1.0, 2.0, 4.0, 8.0]


class _Fold(NamedTuple):
    held: Array
    values: Array  # Of the terms, in the held rows.
    inverse: Array  # Of the other rows' sums of products, with the ridge.
    coefficients: Array


class Drops:
    """What it costs to do without a column. Each part of several targets is fitted by itself."""

    def __init__(self, problem: Problem, terms: list[Term]):
        self.structure = problem.structure
        self.parts = [CrossValidation(part, terms) for part in problem.parts]
        self.shares = np.array([part.shares.sum() for part in problem.parts]) / problem.shares.sum()

    def cost(self, column: int | None, others: list[Term] | None = None) -> tuple[float, float]:
        """The fall in R² without a column's terms, or with others for them; and its error."""
        rise = self.shares @ [part.rise(column, others) for part in self.parts]
        return float(rise.mean()), float(self.structure.standard_error(rise))


class CrossValidation:
    """A ridge regression of the target on some terms, fitted once for each fold.

    Leaving terms out, or putting others in, then takes an update and no new fit.
    """

    def __init__(self, problem: Problem, terms: list[Term]):
        self.problem, self.terms = problem, terms
        is_survival = problem.task.name == "survival"
        target = problem.responses[:1].T if is_survival else problem.target
        self.mean = np.average(target, axis=0, weights=problem.weights)
        self.target, each = target - self.mean, problem.structure.folds(_FOLDS)
        rows = self.rows = [np.flatnonzero(each == at) for at in np.unique(each)]
        self.values = self._standardised(terms)
        parts = [self.values[:, held] for held in rows]
        both = [
            np.vstack([part, self.target[held].T], dtype=float)
            for part, held in zip(parts, rows, strict=True)
        ]
        sums = np.array(
            [
                (b[: len(terms)] * problem.weights[held]) @ b.T
                for b, held in zip(both, rows, strict=True)
            ]
        )
        count, sums = len(terms), sums.sum(axis=0) - sums
        sizes, axes = np.linalg.eigh(sums[:, :count, :count])
        along = axes.mT @ sums[:, :count, count:]

        def error(ridge: float) -> float:
            slopes = (axes @ (along / (sizes + ridge)[:, :, None])).astype(np.float32)
            folds = zip(parts, slopes, rows, strict=True)
            return sum(
                float(problem.weights[held] @ np.square(part.T @ b - self.target[held]).sum(axis=1))
                for part, b, held in folds
            )

        self.ridge = min((_RIDGES * problem.rows).tolist(), key=error)
        inverses = (axes / (sizes + self.ridge)[:, None]) @ axes.mT
        self.folds = [
            *map(_Fold, rows, parts, inverses, inverses @ sums[:, :count, count:], strict=True)
        ]
        self.whole = np.empty_like(self.target)
        for fold in self.folds:
            self.whole[fold.held] = fold.values.T @ fold.coefficients.astype(np.float32)
        self.sharpenings = [1.0] if problem.task.name == "regression" else _SHARPENINGS
        self.losses, best = self._losses(self.whole)
        self.sharpenings = sorted({1.0, best})

    def rise(self, column: int | None, others: list[Term] | None) -> Array:
        """In each row's loss, without a column's terms or with others for them."""
        own = np.flatnonzero([column in each.columns for each in self.terms])
        predictions, weights = self.whole.copy(), self.problem.weights
        new = self._standardised(others) if others else None
        for held, values, inverse, coefficients in self.folds:
            pull = np.linalg.solve(inverse[np.ix_(own, own)], inverse[own]).T
            change, added = -pull @ coefficients[own], 0
            if new is not None:  # Regress them on the terms that stay, and add what is left.
                weighted = new * weights.astype(float)
                weighted[:, held] = 0
                shared = self.values @ weighted.T
                through = inverse @ shared - pull @ (inverse[own] @ shared)
                left = weighted @ new.T - shared.T @ through + self.ridge * np.eye(len(new))
                scores = weighted @ self.target - shared.T @ (coefficients + change)
                slopes = np.linalg.solve(left, scores)
                change, added = change - through @ slopes, new[:, held].T @ slopes
            predictions[held] += values.T @ change.astype(np.float32) + added
        return np.asarray(self._losses(predictions)[0] - self.losses)

    def _standardised(self, terms: list[Term]) -> Array:
        problem = self.problem
        values = np.hstack([block for _, block in Design(problem, terms)])
        for row, term in zip(values, terms, strict=True):
            if term.freedom > 1:
                row[:] = self._out_of_fold(row, problem.bins[term.columns[0]])
        values -= (values @ problem.weights / problem.rows)[:, None]
        values /= np.sqrt(np.square(values) @ problem.weights / problem.rows)[:, None] + 1e-6
        return values

    def _out_of_fold(self, means: Array, levels: Array) -> Array:
        """A term that holds a mean for each level has seen every row, so it is made again."""
        response, found = self._residuals @ (means @ self._residuals), np.empty(len(means))
        for held in self.rows:
            weights = self.problem.weights.copy()
            weights[held] = 0
            sums, counts = (np.bincount(levels, each) for each in (weights * response, weights))
            found[held] = (sums / (counts + 1))[levels[held]]
        return found / (np.abs(found).max() + 1e-30)

    @cached_property
    def _residuals(self) -> Array:
        """Of the target, beside the terms that hold no such means."""
        plain = self._standardised([each for each in self.terms if each.freedom == 1]).T
        return np.asarray(self.target - plain @ np.linalg.lstsq(plain, self.target)[0])

    def _losses(self, predictions: Array) -> tuple[Array, float]:
        """Each row's, as shares of the target's variance; and the sharpening that gave the least.

        Least squares is too timid for chances and hazards, so its predictions are stretched.
        """
        found = {each: self._stretched(predictions, each) for each in self.sharpenings}
        best = min(found, key=lambda each: found[each].mean())
        return found[best], best

    def _stretched(self, predictions: Array, factor: float) -> Array:
        problem = self.problem
        if problem.task.name == "survival":
            return survival_losses(predictions * factor, problem.target)
        guesses = predictions + self.mean
        if problem.task.name == "classification":
            even = 1 / max(guesses.shape[1], 2)
            guesses = np.clip(even + factor * (guesses - even), 0, 1)
            if guesses.shape[1] > 1:
                guesses /= guesses.sum(axis=1, keepdims=True) + 1e-12
        spread = np.average(np.square(self.target).sum(axis=1), weights=problem.weights) + 1e-12
        return np.asarray(
            np.square(guesses - problem.target).sum(axis=1) * problem.weights / spread
        )
