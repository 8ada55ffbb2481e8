"""The held-out R² of some sets of columns for several targets, from one model for all."""

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Coding, Data, gap_patterns
from minigate.prediction import SetPredictor
from minigate.stats.columns import binary_size
from minigate.stats.folds import Split
from minigate.stats.structure import Structure
from minigate.table import Job

_MOST_RECONSTRUCTED = 200  # Columns. So many stand for a wider table.
_FEWEST_ROWS = 10  # On each side of a fold. A target with fewer would add mostly noise.


def pooled_r_squared(
    job: Job, split: Split, sets: list[Array], inner: Structure, seed: int
) -> list[float]:
    """Each target counts alike, and classes count as flags. `inner` describes the training rows."""
    (train, held), target, rng = split, job.target, np.random.default_rng(seed)
    union, is_own = np.unique(np.concatenate(sets)), target.task == "reconstruction"
    part, places = job.table.only(union).dense(), [np.searchsorted(union, each) for each in sets]
    weights = np.ones(len(part)) if job.weights is None else job.weights / job.weights.max()
    is_label = target.is_label
    assert is_label is not None
    chosen = rng.permutation(len(is_label))[: _MOST_RECONSTRUCTED if is_own else None]
    Y, owners = _outputs(target.values[:, chosen], is_label[chosen])
    # Targets with the same gaps share a model. A table's gaps are too many for that.
    patterns = np.zeros(len(owners)) if is_own else gap_patterns(Y[train])
    guesses = np.zeros((len(sets), len(held), len(owners)), np.float32)
    for own in (np.flatnonzero(patterns == each) for each in np.unique(patterns)):
        known = np.flatnonzero(~np.isnan(Y[train][:, own]).all(axis=1))
        if len(rows := train[known]) > 1:
            X, y = part.values[rows], np.nan_to_num(Y[rows][:, own])
            described = weights[rows], inner.take(known), np.zeros(len(own), bool)
            predict = SetPredictor(Data(X, part.kinds, y, "regression", *described), places, rng)
            guesses[:, :, own] = np.reshape(predict(part.values[held]), (len(sets), len(held), -1))

    truth, counts = np.nan_to_num(Y[held]), weights[held, None] * ~np.isnan(Y[held])
    fewest = np.min([np.sum(~np.isnan(Y[rows]), axis=0) for rows in split], axis=0)
    counts *= fewest >= min(_FEWEST_ROWS, fewest.max())
    counts /= np.maximum(counts.sum(axis=0), 1e-30)
    spread = max(float(np.sum(counts * (truth - np.sum(counts * truth, axis=0)) ** 2)), 1e-30)
    names, scores = np.array([target.parts[at].name for at in chosen])[owners], []
    for columns, guess in zip(sets, guesses, strict=True):
        is_given = np.isin(names, [job.table.names[at] for at in columns if is_own])
        scores.append(1 - float(np.sum(counts * (truth - guess) ** 2 * ~is_given)) / spread)
    return scores


def _outputs(y: Array, is_label: Array) -> tuple[Array, Array]:
    """Each target at mean 0 and variance 1, with NaN in its gaps; and the target of each output."""
    coding = Coding.learn(y, is_label)
    outputs = coding(y)
    outputs /= binary_size(np.nanmax(np.abs(outputs), axis=0))
    outputs -= np.nanmean(outputs, axis=0)
    variances = np.bincount(coding.owners, np.nanmean(np.square(outputs), axis=0))
    return outputs / np.sqrt(variances[coding.owners] + 1e-300), coding.owners
