"""What the search must know of its responses, if they come from several targets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data, gap_patterns, principal_scores, scaled
from minigate.stats.structure import codes_of

_COMPONENTS = 32  # Of a table that is its own target. Each later one holds little of it.


@dataclass(frozen=True)
class Several:
    """Responses share a regression if they have the same gaps. Such a run of them is a part."""

    shares: Array  # Of the whole target's variance, for each response.
    owners: Array  # The target of each response.
    parts: Array  # The part of each response, rising from 0.
    known: Array | None = None  # With shape (parts, rows): the rows that have each part.
    # Only for reconstruction: by position, the outputs of each column that its slope does not give.
    own: dict[int, Array] | None = None

    @classmethod
    def of(cls, data: Data, rows: Array, is_dependent: bool) -> tuple[Self, Array, Array]:
        """Also returns the target, row by row and with NaN in its gaps; and the responses."""
        assert data.is_label is not None
        y = data.y[rows]
        outputs, owners = scaled(y, data.is_label, data.task == "reconstruction")
        outputs, owners = outputs[varies := outputs.any(axis=1)], owners[varies]
        if not len(outputs):
            raise ValueError("every target is constant in the rows that count")
        if data.sources is not None:
            scores = principal_scores(outputs.T, _COMPONENTS).T
            shares, zeros = np.vecdot(scores, scores), np.zeros(len(scores), np.intp)
            shares /= np.square(outputs).sum(dtype=float)
            placed = np.flatnonzero((data.kinds[data.sources] != 0) | np.isnan(y).any(axis=0))
            own = {int(data.sources[at]): outputs[owners == at] for at in placed}
            table = cls(shares, zeros, zeros, None, own)
            return table, _narrowed(outputs.T), _of_variance_1(scores)
        # Rows may be alike in one target and not in another, so each gets its own covariance.
        parts = codes_of(owners if is_dependent else gap_patterns(y)[owners])
        order = np.argsort(parts, kind="stable")
        outputs, owners, parts = outputs[order], owners[order], parts[order]
        known = ~np.isnan(y[:, owners[np.unique(parts, return_index=True)[1]]].T)
        shares = np.vecdot(outputs, outputs) / known.sum(axis=1)[parts]
        several = cls(shares / shares.sum(), owners, parts, known)
        return (
            several,
            np.ascontiguousarray(np.where(known[parts], outputs, np.nan).T),
            _of_variance_1(outputs),
        )

    def only(self, responses: Array) -> Several:
        """For the responses of one part."""
        return Several(self.shares[responses], self.owners[responses], 0 * responses)


def _of_variance_1(rows: Array) -> Array:
    return np.ascontiguousarray(rows / rows.std(axis=1, keepdims=True), np.float32)


def _narrowed(target: Array) -> Array:
    """A wide table in as many columns as it has rows. Any regression leaves as much of either."""
    if target.shape[1] < 2 * len(target):
        return np.ascontiguousarray(target)
    products = (target @ target.T).astype(float)
    products.flat[:: len(products) + 1] += 1e-4 * products.diagonal().mean()
    return np.asarray(np.linalg.cholesky(products), np.float32)
