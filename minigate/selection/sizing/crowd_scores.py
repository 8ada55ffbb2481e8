"""Held-out scores from models that are cheap enough to refit at every size."""

import math

import numpy as np
from scipy.special import expit

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem
from minigate.stats.folds import Split

_RIDGE = 0.3
_SOFTNESS = 0.2  # As a share of the usual margin between classes.


def scores_by_size(sizes: Array, problem: Problem, split: Split) -> Array:
    """Recursive elimination by ridge regression, on the training rows alone."""
    train, held = split
    values, scores = problem.values[:, : len(train) + len(held)], []
    target = problem.target[train] - problem.target[train].mean(axis=0)
    spread_out = np.zeros((values.shape[1], target.shape[1]), target.dtype)
    spread_out[train] = target  # Taking the training rows instead would copy the whole table.
    weights = values @ spread_out
    for size in sizes[::-1]:
        values = values[np.argsort(-np.square(weights).sum(axis=1))[:size]]
        weights = _ridge(values[:, train], target)
        scores.append(scores_of(problem, values, split, weights))
    return np.array(scores[::-1])


def _ridge(values: Array, target: Array) -> Array:
    values = values - values.mean(axis=1, keepdims=True)
    columns, rows = values.shape
    penalty = np.eye(min(columns, rows), dtype=np.float32) * (0.05 * rows + columns)
    if columns <= rows:
        return np.asarray(np.linalg.solve(values @ values.T + penalty, values @ target))
    return np.asarray(values @ np.linalg.solve(values.T @ values + penalty, target))


def scores_of(
    problem: Problem, values: Array, split: Split, weights: Array | None = None
) -> list[float]:
    """Of ridge regression; and of the same with a bell-shaped kernel, which allows any curve."""
    train, held = split
    mean, seen = problem.target[train].mean(axis=0), values[:, train]
    target = problem.target[train] - mean
    weights = _ridge(seen, target) if weights is None else weights
    straight = (values[:, held].T - seen.mean(axis=1)) @ weights

    points = values[:, np.concatenate(split)] / np.float32(math.sqrt(len(values)))
    squares, lines = np.square(points).sum(axis=0), points.T @ points[:, : len(train)]
    kernel = np.exp(2 * lines - squares[:, None] - squares[: len(train)]) + lines
    kernel[np.diag_indices(len(train))] += _RIDGE
    curved = kernel[len(train) :] @ np.linalg.solve(kernel[: len(train)], target)
    return [_merit(problem, mean + outputs, mean, held) for outputs in (straight, curved)]


def _merit(problem: Problem, outputs: Array, mean: Array, held: Array) -> float:
    """R², or about the accuracy."""
    truth = problem.target[held]
    if problem.task.name != "classification":
        return float(1 - np.square(truth - outputs).mean() / problem.target.var())
    if truth.shape[1] == 1:
        outputs, truth, mean = (np.hstack([1 - each, each]) for each in (outputs, truth, mean))
    # Every class counts alike, or a rare one would never be worth a column.
    outputs = outputs / np.maximum(mean, 1 / problem.rows)
    margins = (outputs * truth).sum(axis=1) - np.where(truth, -np.inf, outputs).max(axis=1)
    # A row that is nearly right or nearly wrong counts in part, which steadies the accuracy.
    right = expit(margins / (_SOFTNESS * np.abs(margins).mean() + 1e-9))
    return float(np.average(right, weights=1 / (truth @ truth.sum(axis=0))))
