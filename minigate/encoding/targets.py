"""Several targets as one matrix of numbers, in which each target counts alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.stats.mixed import commonest_first
from minigate.stats.ranks import slices

from .scaling import describe

_MOST_FLAGS = 32  # For one target. Rarer classes hold little of its variance.


@dataclass(frozen=True)
class Coding:
    """A number has one output. Classes have a flag each, or one flag if they are two."""

    owners: Array  # The target of each output.
    levels: Array  # The class that each output flags, or -1 for a number.

    @classmethod
    def learn(cls, y: Array, is_label: Array) -> Self:
        levels = [np.array([-1])] * len(is_label)
        for at in np.flatnonzero(is_label).tolist():
            seen = commonest_first(y[~np.isnan(y[:, at]), at])
            levels[at] = seen[1:] if len(seen) == 2 else seen[:_MOST_FLAGS]
        return cls(np.arange(len(levels)).repeat([*map(len, levels)]), np.concatenate(levels))

    def __call__(self, y: Array) -> Array:
        """With NaN where a target is missing."""
        outputs, flags = y[:, self.owners].astype(float), np.flatnonzero(self.levels >= 0)
        codes = outputs[:, flags]
        outputs[:, flags] = np.where(np.isnan(codes), np.nan, codes == self.levels[flags])
        return outputs


def scaled(y: Array, is_label: Array, as_is: bool = False) -> tuple[Array, Array]:
    """The outputs, with shape (outputs, rows), and the target of each.

    Each target has mean 0 and variance 1 in the rows that have it, and is 0 in the others.
    """
    blocks, owners = [], []
    for some in slices(len(is_label), len(y)):
        coding = Coding.learn(y[:, some], is_label[some])
        outputs = coding(y[:, some]).T
        known, values = ~np.isnan(outputs), np.zeros(outputs.shape, np.float32)
        is_whole = known.all(axis=1)
        values[is_whole] = describe(outputs[is_whole], as_is)[0]
        for at in np.flatnonzero(~is_whole & known.any(axis=1)).tolist():
            values[at, known[at]] = describe(outputs[at, known[at]][None], as_is)[0][0]
        shares = np.sum(outputs == 1, axis=1) / np.maximum(known.sum(axis=1), 1)
        variances = np.where(coding.levels < 0, 1, shares * (1 - shares)) + 1e-20
        variances /= np.bincount(coding.owners, variances)[coding.owners]
        blocks.append(values * np.sqrt(variances, dtype=np.float32)[:, None])
        owners.append(coding.owners + some.start)
    return np.vstack(blocks), np.concatenate(owners)


def gap_patterns(y: Array) -> Array:
    """A code for each column. It is the same for those that are missing in the same rows."""
    codes: dict[bytes, int] = {}
    return np.array([codes.setdefault(np.isnan(each).tobytes(), len(codes)) for each in y.T])
