"""Pruning by p-value: drop the least significant column, refit, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from minigate.autograd import Array

from .blocks import Blocks
from .columns import TINY, binary_size, sums_of_squares
from .filters import correlations
from .least_squares import Design, cluster_factor, wald
from .ridge import add_outer


@dataclass(frozen=True)
class Pruning:
    ranking: Array  # Every column, best first. Dependent ones come last.
    kept: int
    pvalues: Array  # In the final model or, for a dropped column, when it was dropped.
    residuals: Array  # Of the model with all columns, with a row for each target.


def strongest_first(X: Array, targets: Array) -> Array:
    """Of columns that determine each other, the last is left out. This makes that the weakest."""
    strength = np.max([np.abs(correlations(X, y)) for y in targets], axis=0)
    return np.argsort(-strength.round(9), kind="stable")


def prune(
    X: Array,
    blocks: Blocks,
    targets: Array,
    alpha: float,
    keep: Array,
    k: int | None,
    groups: Array | None = None,
) -> Pruning:
    """Prune blocks, but none of `keep`, until every p is below alpha or, given k, k are left.

    `targets` has one row, or for many classes an indicator row for all but one. The partial F test
    is then that of the Hotelling-Lawley trace, which for one input equals that of Wilks's lambda.
    With `groups`, it is a cluster-robust Wald test.
    """
    owner, is_free = np.arange(len(blocks)).repeat(blocks.sizes), np.ones(len(blocks), bool)
    is_free[keep] = False
    by_strength = owner[strongest_first(X, targets)]
    by_strength = by_strength[np.sort(np.unique(by_strength, return_index=True)[1])]
    order = blocks.inputs(by_strength[np.argsort(is_free[by_strength], kind="stable")])
    design = Design(X[:, order], intercept=True)
    model = _Model(design, targets) if groups is None else _Clustered(design, targets, groups)
    owner = owner[order[model.columns]]
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    columns, left = owner[starts], Blocks(np.diff(starts, append=len(owner)))
    room = None if k is None else k - np.count_nonzero(~np.isin(keep, columns))

    pvalues, dropped, residuals = np.full(len(blocks), np.nan), [], model.residuals
    while True:
        f, tested = model.partial_f(left), left.sizes * len(targets)
        # F values compare only at equal freedom. Where p underflows, they still break ties.
        p = np.zeros(len(f)) if left.are_single else fdtrc(tested, model.denominator, f)
        best_first = np.lexsort([-f, p, is_free[columns]])
        if len(columns) <= (room or 0) or not is_free[columns].any():
            break
        worst = best_first[-1]
        pvalues[columns[worst]] = fdtrc(tested[worst], model.denominator, f[worst])
        if k is None and pvalues[columns[worst]] < alpha:
            break
        for _ in range(left.sizes[worst]):
            model.drop(left.starts[worst])
        dropped.append(columns[worst])
        stay = np.arange(len(columns)) != worst
        columns, left = columns[stay], left.take(stay)

    pvalues[columns] = fdtrc(tested, model.denominator, f)
    dependent = np.flatnonzero(np.isnan(pvalues))
    ranking = np.concatenate([columns[best_first], dropped[::-1], dependent])
    return Pruning(ranking.astype(np.intp), len(columns), pvalues, residuals)


class _Model:
    """Least squares on the independent `columns` of X, which can be dropped without a refit."""

    def __init__(self, design: Design, targets: Array):
        outputs, rows = targets.shape
        fits = [design.solve(y / binary_size(np.abs(y).max())) for y in targets]
        theta, residuals, rounding = map(np.array, zip(*fits, strict=True))
        self.slopes, self.T, self.columns = theta[:, 1:].T, design.T[1:, 1:], design.columns
        self.freedom = rows - len(self.columns) - outputs
        if self.freedom < 1:
            raise ValueError(
                f"{rows} rows are too few for {len(self.columns)} columns and so many classes"
            )
        # As in `least_squares`, the noise is never taken to be less than rounding.
        errors = residuals @ residuals.T
        floor = self.freedom * rounding**2 + 1e-13 * errors.diagonal().max() * (outputs > 1)
        self.errors, self.residuals = errors + np.diag(floor), residuals

    @property
    def denominator(self) -> int:
        """The second degrees of freedom of F."""
        return int(self.freedom)

    def partial_f(self, blocks: Blocks) -> Array:
        weighed = self.slopes / sums_of_squares(self.T.T)[:, None]
        for at in blocks.wide():
            weighed[at] = np.linalg.solve(self.T[at] @ self.T[at].T, self.slopes[at])
        trace = blocks.totals(np.vecdot(weighed, np.linalg.solve(self.errors, self.slopes.T).T))
        return np.asarray(trace * self.freedom / (blocks.sizes * len(self.errors)))

    def drop(self, at: int) -> None:
        """This projects the column's row out of T, which costs columns² and no rows."""
        T, slopes, stay = self.T, self.slopes, np.arange(len(self.T)) != at
        variance = T[at] @ T[at]
        pull = T @ T[at] / variance
        self.errors += np.outer(slopes[at], slopes[at]) / variance
        self.slopes, self.T = (slopes - np.outer(pull, slopes[at]))[stay], T[stay]
        add_outer(self.T, -pull[stay], T[at])
        self.freedom += 1


class _Clustered(_Model):
    """It also follows each row's influence on each slope, so a drop costs rows × columns."""

    def __init__(self, design: Design, targets: Array, groups: Array):
        super().__init__(design, targets)
        order = np.argsort(groups, kind="stable")
        self.starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        self.influence = self.T @ (design.centred[order] @ self.T).T
        self.residuals = self.residuals[:, order]

    @property
    def denominator(self) -> int:
        return len(self.starts) - 1

    def partial_f(self, blocks: Blocks) -> Array:
        (count, rows), starts = self.influence.shape, self.starts
        sums = [np.add.reduceat(self.influence * each, starts, axis=1) for each in self.residuals]
        scores = np.stack(sums, axis=1) * cluster_factor(len(starts), rows, count + 1) ** 0.5
        f = (np.square(self.slopes) / (np.vecdot(scores, scores) + TINY))[blocks.starts, 0]
        for block in np.flatnonzero(blocks.sizes * len(sums) > 1):
            at = slice(blocks.starts[block], blocks.starts[block] + blocks.sizes[block])
            f[block] = wald(self.slopes[at].ravel(), scores[at].reshape(-1, len(starts)))
        return np.asarray(np.nan_to_num(f))  # Too few groups show nothing of so many inputs.

    def drop(self, at: int) -> None:
        own, pull = self.influence[at], self.T @ self.T[at]
        self.residuals = self.residuals + np.outer(self.slopes[at], own) / pull[at]
        self.influence = np.delete(self.influence - np.outer(pull / pull[at], own), at, axis=0)
        super().drop(at)
