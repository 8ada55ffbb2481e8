"""What cross-validation hands on: splits, and the error of a mean over them."""

import numpy as np

from minigate.autograd import Array

type Split = tuple[Array, Array]  # The rows to train on, and those held out.


def splits_of(folds: Array) -> list[Split]:
    """From each row's fold, as `Structure.folds` gives it."""
    return [(np.flatnonzero(folds != at), np.flatnonzero(folds == at)) for at in np.unique(folds)]


def standard_error(scores: Array) -> float:
    """Of the mean of these scores."""
    return float(scores.std() / np.sqrt(max(len(scores) - 1, 1)))
