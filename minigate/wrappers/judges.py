"""What a wrapper asks of a model: held-out scores for a set of columns, and for sets beside it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.stats.blocks import Blocks
from minigate.stats.columns import Standardiser, indicators
from minigate.stats.folds import Split, standard_error
from minigate.stats.linear_folds import Fold, LinearFold, LogisticFold, Rows
from minigate.work import Runner, Workers

_ROWS_FOR_A_VARIANCE = 10


class Judge(ABC):
    """Scores have a row for each fold, and higher is better. A column is a block of inputs."""

    blocks: Blocks
    columns: Array
    runner: Runner

    @contextmanager
    def working(self, workers: Workers) -> Iterator[Self]:
        """While a search lasts. Its tasks are given this judge."""
        with workers.sharing(copy(self)) as self.runner:
            yield self

    @abstractmethod
    def fit(self, columns: Array) -> None: ...

    def drop(self, positions: Array) -> None:
        self.fit(np.delete(self.columns, positions))

    @property
    @abstractmethod
    def scores(self) -> Array: ...

    @abstractmethod
    def with_each(self, candidates: Array) -> Array: ...

    @abstractmethod
    def without_each(self) -> Array: ...

    @abstractmethod
    def _squared_weights(self) -> Array: ...

    def importances(self) -> Array:
        """How much the first fold's model leans on each of its columns."""
        blocks = self.blocks.take(self.columns)
        # Many inputs of noise would add up to the weight of a useful one.
        return np.asarray(blocks.totals(self._squared_weights()) / np.sqrt(blocks.sizes))

    def luck(self, gains: Array) -> float:
        """The mean gain that chance might give: by default, its standard error over the folds."""
        return standard_error(gains)


class LinearJudge(Judge):
    """The built-in model. Its score is R² or, for classes, the share of deviance explained."""

    def __init__(
        self,
        X: Array,
        blocks: Blocks,
        y: Array,
        is_classification: bool,
        splits: Sequence[Split],
        ridge: float = 0,
        worth: float = 1,
    ):
        """X is standardised. `ridge` is each row's least penalty, and `worth` its evidence."""
        self.is_classification, self.blocks = is_classification, blocks
        kind: Callable[[Rows, Rows], Fold] = LogisticFold if is_classification else LinearFold
        targets = indicators(y) if is_classification else Standardiser.learn(y[:, None])[1].T
        self.folds: list[list[Fold]] = []
        order: Any = "F" if is_classification else "C"
        for train, held in splits:
            X_train, X_held = (
                np.require(X.take(rows, axis=0), None, order) for rows in (train, held)
            )
            self.folds.append(
                [kind(Rows(X_train, y[train]), Rows(X_held, y[held])) for y in targets]
            )
            for model in self.folds[-1]:
                model.least_ridge = max(model.least_ridge, ridge * len(train))
        sizes = np.array([len(held) for _, held in splits])
        self.rows, self.null_per_row = worth * min(len(y), int(sizes.sum())), 1.0
        if is_classification:
            shares = targets.mean(axis=1)
            self.null_per_row = -2 * (shares @ np.log(shares) + (1 - shares) @ np.log1p(-shares))
        self.null = sizes * self.null_per_row
        if not is_classification and sizes.min() >= _ROWS_FOR_A_VARIANCE:
            # R² compares with each fold's own variance, which only a fair fold can show.
            variances = np.array([targets[0, held].var() for _, held in splits])
            self.null *= variances if variances.min() > 0.1 else 1

    def fit(self, columns: Array) -> None:
        self.columns, inputs = columns, self.blocks.inputs(columns)
        for models in self.folds:
            for model in models:
                model.fit(inputs)

    def drop(self, positions: Array) -> None:
        inputs = self.blocks.take(self.columns).inputs(positions)
        for models in self.folds:
            for model in models:
                model.drop(inputs)
        self.columns = np.delete(self.columns, positions)

    def _shares(self, deviance: Callable[[Fold], Array | float]) -> Array:
        totals = np.array([sum(map(deviance, models)) for models in self.folds])
        return np.asarray(1 - totals.T / self.null).T

    @property
    def scores(self) -> Array:
        return self._shares(lambda model: model.deviance)

    def with_each(self, candidates: Array) -> Array:
        new = self.blocks.inputs(candidates), self.blocks.take(candidates)
        return self._shares(lambda model: model.deviance - model.gains_of_adding(*new))

    def without_each(self) -> Array:
        blocks = self.blocks.take(self.columns)
        return self._shares(lambda model: model.deviance - model.gains_of_dropping(blocks))

    def _squared_weights(self) -> Array:
        return np.asarray(sum(model.coef**2 for model in self.folds[0]))

    def luck(self, gains: Array) -> float:
        """The best of d useless columns gains about 2·ln d rows' worth of unexplained deviance."""
        price = (2 * math.log(len(self.blocks)) + len(self.folds[0]) - 1) / self.rows
        if self.is_classification:
            return price / self.null_per_row
        return price * float(1 - self.scores.mean()) + 1e-12
