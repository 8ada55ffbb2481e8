"""The Lasso along a path of α, and the choice of α by cross-validation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.work import Runner, Workers

from .columns import TINY, Standardiser, indicators
from .folds import Split, standard_error
from .lasso import Lasso, LinearLasso, LogisticLasso
from .structure import codes_of

_GRID = 10 ** np.linspace(0, -5, 61)  # Times the α at which the first column comes in.
_PATIENCE = 5
_MOST_ERRORS = 2000
_TIGHT, _LOOSE = 1e-13, 1e-5  # Duality gaps: for results, and for the folds.


@dataclass(frozen=True, eq=False)
class LassoFit:
    """With many classes, `coef` has a row and `intercept` an entry for each against the rest."""

    alpha: float
    coef: Array  # In the units of X and y.
    intercept: Array
    importance: Array  # |coef| on standardised columns; its length, for many classes.
    pressure: Array  # For each column left out, the α below which it would come in.
    converged: bool

    @property
    def selected(self) -> Array:
        return np.flatnonzero(self.importance)


class _Fold(NamedTuple):
    solvers: list[Lasso]  # One for each target, on the training rows.
    X: Array  # This and the targets are held out.
    targets: Array


def _descend(
    kind: type[LinearLasso | LogisticLasso], alphas: Array, _: None, fold: _Fold
) -> tuple[_Fold, Array]:
    """The fold as these values of α leave it, and a row of errors for each."""
    errors = []
    for alpha in alphas:
        for solver in fold.solvers:
            solver.solve(alpha, _LOOSE)
        outputs = np.array([fold.X @ solver.w + solver.intercept for solver in fold.solvers])
        errors.append(kind.errors(outputs, fold.targets).sum(axis=0))
    return fold, np.array(errors)


class LassoProblem:
    """A table, ready for any α. Without `standardize`, the penalty is on the raw coefficients."""

    def __init__(self, X: Array, y: Array, is_classification: bool, standardize: bool):
        self.columns, self.X = Standardiser.learn(X)
        self.costs = np.ones(X.shape[1]) if standardize else 1 / self.columns.unit
        self.y_centre, self.y_unit = 0.0, 1.0
        self.kind: type[LinearLasso | LogisticLasso] = LogisticLasso
        if is_classification:
            self.targets = indicators(y)
        else:
            scale, target = Standardiser.learn(y[:, None])
            self.y_centre, self.y_unit = float(scale.centre[0]), float(scale.unit[0])
            self.kind, self.targets = LinearLasso, target.T
        self.solvers = self._solvers(slice(None))
        first = max(float(solver.pressure.max()) for solver in self.solvers)
        self.grid = _GRID * (first + TINY) * self.y_unit

    def _solvers(self, rows: Array | slice) -> list[Lasso]:
        X = self.X[rows]
        X = np.asfortranarray(X) if self.kind is LogisticLasso else X
        return [self.kind(X, target[rows], self.costs) for target in self.targets]

    def _fit(self, alpha: float) -> LassoFit:
        converged = [solver.solve(alpha / self.y_unit, _TIGHT) for solver in self.solvers]
        w = np.array([solver.w for solver in self.solvers])
        coef = w * (self.y_unit / self.columns.unit)
        lift = np.array([solver.intercept for solver in self.solvers]) * self.y_unit
        intercept = self.y_centre + lift - coef @ self.columns.centre
        pressure = np.max([solver.pressure for solver in self.solvers], axis=0) * self.y_unit
        importance = np.linalg.norm(w, axis=0) * self.y_unit
        if len(w) == 1:
            coef, intercept = coef[0], intercept[0]
        return LassoFit(float(alpha), coef, intercept, importance, pressure, all(converged))

    def path(self, alphas: Iterable[float]) -> list[LassoFit]:
        fits, reached = [], float(self.grid[0])
        for alpha in sorted(alphas, reverse=True):
            while (reached := reached / 2) > alpha:  # Small steps down are faster than one leap.
                for solver in self.solvers:
                    solver.solve(reached / self.y_unit, _LOOSE)
            fits.append(self._fit(reached := alpha))
        return fits

    def _errors(self, splits: Sequence[Split], runner: Runner) -> Iterator[Array]:
        """For each α of the grid in turn, the error of every held-out row."""
        folds = [
            _Fold(self._solvers(train), self.X[held], self.targets[:, held])
            for train, held in splits
        ]
        # A task's solvers travel with it, which pays only for several α at a time.
        stride = 1 if runner.is_serial else _PATIENCE
        for start in range(0, len(self.grid), stride):
            alphas = self.grid[start : start + stride] / self.y_unit
            results = runner.map("", partial(_descend, self.kind, alphas), folds)
            folds = [fold for fold, _ in results]
            yield from np.hstack([errors for _, errors in results])

    def cross_validate(self, splits: Sequence[Split], units: Array | None, runner: Runner) -> Array:
        """Down the grid until the error has passed its lowest. Each α gets a row of errors.

        An entry is the error of one held-out row or unit of rows or, in a tall table, of several.
        """
        owners = None if units is None else codes_of(units[np.hstack([held for _, held in splits])])
        path: list[Array] = []
        for each_row in self._errors(splits, runner):
            runner.step("values of alpha")
            each_row = each_row if owners is None else np.bincount(owners, each_row)
            pooled = max(1, len(each_row) // _MOST_ERRORS)
            path.append(np.add.reduceat(each_row, np.arange(0, len(each_row), pooled)))
            # A gain far below its own error is none, so a level curve ends the search too.
            means = np.mean(path, axis=1)
            if len(path) > _PATIENCE:
                gains = path[means[:-_PATIENCE].argmin()] - path[means.argmin()]
                if gains.mean() <= 0.1 * standard_error(gains):
                    break
        return np.array(path)

    def choose(
        self, splits: Sequence[Split], units: Array | None, sparing: bool, workers: Workers
    ) -> float:
        """The α with the lowest error or, if `sparing`, the largest that is not clearly worse."""
        with workers.sharing(None) as runner:
            errors = self.cross_validate(splits, units, runner)
        # Row by row, so that noise which every α suffers alike does not hide their differences.
        losses = errors - errors[errors.mean(axis=1).argmin()]
        doubts = np.array([sparing * standard_error(each) for each in losses])
        # Two standard errors spare the most columns, but can hide a faint signal altogether.
        within_two, within_one = (np.argmax(losses.mean(axis=1) <= c * doubts) for c in (2, 1))
        return float(self.grid[within_two or within_one])
