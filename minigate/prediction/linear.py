"""A ridge regression for any task, solved in closed form, that chooses its own penalty."""

from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals
from minigate.stats.columns import effective_rows

from .lesson import Lesson

_PENALTIES = 10.0 ** np.arange(3, -8.1, -0.5)  # For each row. Spectra need the smallest.
_LEAST_FOR_CURVES = 3e-4  # With less, those of near copies swing wildly between the rows.
_MOST_EXACT = 256  # Inputs, or rows if they are fewer. The cost rises as the cube.
_DIRECTIONS = 16  # Searched in a larger problem.
_PRICE = 2.0  # Of an input, in rows' worth of error. Or luck would often pick the larger model.
_MOST_LEVERAGE = 0.97  # Nearer to interpolation, the training rows' errors tell nothing.
_LEAST_SPREAD = 0.02  # Within the classes, of that between them. Or separation has no finite fit.
_SCALES = np.geomspace(2, 2**-7, 17).tolist()


class Linear(NamedTuple):
    """Its outputs are to be added to a baseline."""

    inputs: Array  # Those that it reads.
    slopes: Array
    intercept: Array

    def __call__(self, inputs: Array) -> Array:
        """`inputs` has shape (inputs, rows), which makes choosing among them cheap."""
        return np.asarray(inputs[self.inputs].T @ self.slopes + self.intercept)


class _Fit(NamedTuple):
    inputs: Array
    slopes: Array
    leverage: float  # The mean of the training rows', or NaN if they cannot judge the fit.
    error: float  # An estimate for new rows.


def ridges(inputs: Array, choices: list[list[Array]], lesson: Lesson, held: Array) -> list[Linear]:
    """A model for each list of `choices`, which holds a set's lines and perhaps curves too.

    It learns from the rows that `held` does not mark. The others help to choose.
    """
    small = [each for options in choices for each in options if len(each) <= _MOST_EXACT]
    problem = _Problem(inputs, lesson, held, np.unique(np.concatenate([np.arange(0), *small])))

    def priced(fit: _Fit) -> float:
        return float(fit.error * (1 + _PRICE * len(fit.inputs) / problem.worth))

    def best(lines: Array, *with_curves: Array) -> _Fit:
        penalties = _PENALTIES[_PENALTIES >= _LEAST_FOR_CURVES]
        fits = [problem.fit(each, penalties) for each in with_curves]
        return min([problem.fit(lines, _PENALTIES), *fits], key=priced)

    return [problem.calibrated(best(*each)) for each in choices]


class _Problem:
    """Centred, and with each row scaled by the root of its weight. Training rows come first."""

    def __init__(self, inputs: Array, lesson: Lesson, held: Array, shared: Array):
        """The products of the `shared` inputs are worked out once, for all of their subsets."""
        order, count = np.argsort(held, kind="stable"), np.count_nonzero(~held)
        self.lesson, self.train, self.held = lesson, slice(count), slice(count, None)
        self.target = y = lesson.target[order].astype(np.float32)
        if lesson.task.name == "survival":
            y = martingale_residuals(np.zeros((len(y), 1)), y)
        weights = lesson.weights[order] / lesson.weights[~held].sum()
        self.roots, self.worth = np.sqrt(weights)[:, None], effective_rows(weights[:count])
        self.X = inputs.take(order, axis=1)
        self.means = self.X[:, :count] @ weights[:count].astype(np.float32)
        self.X -= self.means[:, None]
        self.X *= self.roots.T.astype(np.float32)
        self.y = (y - weights[:count] @ y[:count]) * self.roots
        X = self.X[shared, :count].astype(float)
        self.shared, self.gram, self.products = shared, X @ X.T, X @ self.y[:count]

    def fit(self, inputs: Array, penalties: Array) -> _Fit:
        y, is_exact = self.y[self.train], min(len(inputs), int(self.train.stop)) <= _MOST_EXACT
        if len(inputs) <= _MOST_EXACT:
            at = np.searchsorted(self.shared, inputs)
            variances, axes = _axes(self.gram[np.ix_(at, at)])
            pulls = axes.T @ self.products[at]
        else:
            X = self.X[inputs, self.train]
            variances, axes = _axes_by_rows(X) if is_exact else _promising_axes(X, y)
            pulls = axes.T @ (X @ y)
        shrunk = 1 / (variances + penalties[:, None])
        slopes = np.tensordot(axes, shrunk[:, :, None] * pulls, (1, 1))  # Inputs, penalties, y.
        fitted = np.tensordot(self.X[inputs, self.held], slopes.astype(np.float32), (0, 0))
        errors = np.square(fitted - self.y[self.held, None]).sum(axis=(0, 2))
        leverages = np.full(len(penalties), np.nan)
        if is_exact and not self.lesson.structure.is_correlated:
            # Generalised cross-validation lets the training rows judge too, which a short table
            # needs. It does not hold for dependent rows, or for axes that the target chose.
            explained = (2 * shrunk - variances * shrunk**2) @ np.square(pulls).sum(axis=1)
            leverages = np.minimum((1 + shrunk @ variances) / self.worth, _MOST_LEVERAGE)
            left = np.maximum(np.square(y).sum() - explained, 0) / (1 - leverages) ** 2
            errors += np.where(leverages < _MOST_LEVERAGE, left, np.inf)
        else:
            errors *= len(self.y) / len(fitted)
        best = int(errors.argmin())
        return _Fit(inputs, slopes[:, best], leverages[best], errors[best])

    def calibrated(self, fit: _Fit) -> Linear:
        slopes, lift = fit.slopes, np.zeros(self.y.shape[1])
        if self.lesson.task.name != "regression":
            slopes, lift = self._as_logits(fit)
        intercept = lift - self.means[fit.inputs] @ slopes
        return Linear(fit.inputs, slopes.astype(np.float32), intercept.astype(np.float32))

    def _as_logits(self, fit: _Fit) -> tuple[Array, Array]:
        """Slopes and an intercept for logits or log hazards, as sure as new rows bear out."""
        task, train, rows = self.lesson.task, self.train, self.held
        fitted = (self.X[fit.inputs].T @ fit.slopes.astype(np.float32)).astype(float)
        if task.name == "classification":
            turn, lift = _discriminant(fitted[train], self.target[train], self.roots[train])
        else:
            turn, lift = np.eye(1) / max(np.square(self.y[train]).sum(), 1e-9), np.zeros(1)
        if not np.isnan(fit.leverage):  # As if each training row had been left out.
            fitted[train] = (fitted - fit.leverage * self.y)[train] / (1 - fit.leverage)
            rows = slice(None)
        outputs = ((fitted / self.roots)[rows] @ turn + lift).astype(np.float32)
        least, best = np.inf, 1.0
        for scale in _SCALES:
            if (loss := self.lesson.held_out_loss(scale * outputs, self.target[rows])) > least:
                break  # The loss is convex.
            least, best = loss, scale
        return best * fit.slopes @ turn, best * lift


def _axes(gram: Array) -> tuple[Array, Array]:
    """The variance along each principal axis that has any, and those axes as columns."""
    variances, axes = np.linalg.eigh(gram)
    return variances[variances > 1e-11], axes[:, variances > 1e-11]


def _axes_by_rows(X: Array) -> tuple[Array, Array]:
    """The same, for an X of shape (inputs, rows) with fewer rows than inputs."""
    X = X.astype(float)
    variances, axes = _axes(X.T @ X)
    return variances, X @ (axes / np.sqrt(variances))


def _promising_axes(X: Array, y: Array) -> tuple[Array, Array]:
    """The same, among the few directions that partial least squares would search."""
    basis: Array = np.empty((len(X), 0), np.float32)
    last = y.astype(np.float32)
    for _ in range(max(4, _DIRECTIONS // y.shape[1])):
        basis = np.linalg.qr(np.hstack([basis, X @ last])).Q
        last = X.T @ basis[:, -y.shape[1] :]
    scores = (basis.T @ X).astype(float)
    variances, axes = _axes(scores @ scores.T)
    return variances, basis @ axes


def _discriminant(fitted: Array, classes: Array, roots: Array) -> tuple[Array, Array]:
    """Linear discriminant analysis: a matrix and an intercept, from fitted values to logits."""
    is_binary = classes.shape[1] == 1
    classes = roots * (np.hstack([1 - classes, classes]) if is_binary else classes)
    shares = np.square(classes).sum(axis=0).clip(1e-12)
    means = fitted.T @ classes / shares
    within = fitted.T @ fitted - (1 - _LEAST_SPREAD) * (means * shares) @ means.T
    within.flat[:: len(within) + 1] += 1e-4 * within.trace() / len(within) + 1e-30
    turn = np.linalg.solve(within, means)
    lift = -np.vecdot(means, turn, axis=0) / 2
    return (np.diff(turn), np.diff(lift)) if is_binary else (turn, lift)
