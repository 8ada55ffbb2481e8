"""Scores of predictions, where higher is better. The weights add up to 1.

For classes, `truth` has a flag for each row and class, and `guess` has the same shape.
"""

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import explained_risk

from .columns import EPSILON, Standardiser, in_proportion


def accuracy(truth: Array, guess: Array, weights: Array) -> float:
    return float(weights @ (truth * guess).sum(axis=1))


def balanced_accuracy(truth: Array, guess: Array, weights: Array) -> float:
    shares = weights @ truth
    return float(np.mean((weights @ (truth * guess))[shares > 0] / shares[shares > 0]))


def f1(truth: Array, guess: Array, weights: Array) -> float:
    """The mean over the classes that occur or are guessed."""
    both, either = weights @ (truth * guess), weights @ truth + weights @ guess
    return float(np.mean(2 * both[either > 0] / either[either > 0])) if either.any() else 0.0


def roc_auc(truth: Array, guess: Array, weights: Array) -> float:
    """The mean over the classes that occur, each against the rest."""
    areas = [
        hits @ (misses.sum() - misses.cumsum() + misses / 2) / (hits.sum() * misses.sum())
        for hits, misses in _by_threshold(truth, guess, weights)
    ]
    return float(np.mean(areas))


def average_precision(truth: Array, guess: Array, weights: Array) -> float:
    """The mean over the classes that occur, each against the rest."""
    areas = [
        hits @ (hits.cumsum() / (hits + misses).cumsum()) / hits.sum()
        for hits, misses in _by_threshold(truth, guess, weights)
    ]
    return float(np.mean(areas))


def _by_threshold(truth: Array, guess: Array, weights: Array) -> list[tuple[Array, Array]]:
    """For each class, the weight of its rows and of the others at each guess, highest first."""
    found = []
    for at in np.flatnonzero(truth.any(axis=0)):
        ties = np.unique(-guess[:, at], return_inverse=True)[1]
        is_own = truth[:, at]
        found.append((np.bincount(ties, weights * is_own), np.bincount(ties, weights * ~is_own)))
    return found


def neg_log_loss(truth: Array, guess: Array, weights: Array) -> float:
    return float(weights @ np.log(guess[truth].clip(EPSILON, 1 - EPSILON)))


def neg_brier_score(truth: Array, guess: Array, weights: Array) -> float:
    """Two classes count once, as is usual."""
    return -float(weights @ np.square(guess - truth).sum(axis=1) / (1 + (truth.shape[1] == 2)))


def r_squared(truth: Array, guess: Array, weights: Array) -> float:
    """As in scikit-learn, a constant truth scores 1 if it is met exactly, and otherwise 0."""
    if not np.ptp(truth[weights > 0]):
        return float(np.all((guess == truth)[weights > 0]))
    both = Standardiser.learn(np.append(guess, truth)[:, None])[1]  # Raw squares could overflow.
    guess, truth = both.reshape(2, -1)
    spread = weights @ (truth - weights @ truth) ** 2
    return float(1 - weights @ (truth - guess) ** 2 / max(spread, 1e-30))


def neg_mean_squared_error(truth: Array, guess: Array, weights: Array) -> float:
    return -float(weights @ np.square(truth - guess))


def neg_root_mean_squared_error(truth: Array, guess: Array, weights: Array) -> float:
    return -float(np.sqrt(-neg_mean_squared_error(truth, guess, weights)))


def neg_mean_absolute_error(truth: Array, guess: Array, weights: Array) -> float:
    return -float(weights @ np.abs(truth - guess))


def survival_r_squared(truth: Array, guess: Array, weights: Array) -> float:
    """Cox's loss takes no weights, so rows are repeated in proportion."""
    rows = in_proportion(weights, 10 * len(truth)) if np.ptp(weights) else slice(None)
    return explained_risk(guess[rows], truth[rows])
