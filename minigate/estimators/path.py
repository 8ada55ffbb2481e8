"""The held-out score against the number of columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_count
from minigate.stats.folds import Split, standard_error
from minigate.table.text import format_table, spelled_out
from minigate.work import Progress, Workers, seeds

from .base import Seed, generator
from .held_out import score_sets
from .own_model import Scorer, task_of
from .parallel import reporting
from .resampling import Resampler
from .scoring import Metric, read_metric
from .selector import Selector

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024)


@dataclass(frozen=True, eq=False, repr=False)
class ScorePath:
    """The held-out score at each size. It prints as a table.

    Attributes
    ----------
    metric : str
        The name of the score. Higher is better.
    sizes : array of int
        Numbers of columns. Size 0 shows what chance scores.
    fold_scores : array of shape (folds, sizes)
    chosen_sizes, chosen_scores : arrays of shape (folds,)
        How many columns the selector kept in each fold, and what those scored.
    dependence : str
        How the rows were taken to depend on each other, or "".
    """

    metric: str
    sizes: Array
    fold_scores: Array
    chosen_sizes: Array
    chosen_scores: Array
    dependence: str = ""

    @property
    def scores(self) -> Array:
        return np.asarray(self.fold_scores.mean(axis=0))

    @property
    def errors(self) -> Array:
        """The standard error of each score. One fold gives none, so NaN."""
        if len(self.fold_scores) < 2:
            return np.full(len(self.sizes), np.nan)
        return np.array([standard_error(each) for each in self.fold_scores.T])

    def __repr__(self) -> str:
        rows = list(zip(self.sizes.tolist(), self.scores, self.errors, strict=True))
        fewest, most = self.chosen_sizes.min(), self.chosen_sizes.max()
        kept = f"{fewest} to {most}" if fewest < most else str(most)
        return (
            format_table(["columns", f"held-out {self.metric}", "standard error"], rows, decimals=3)
            + f"\nThe selector kept {kept}, which scored {self.chosen_scores.mean():.3f}."
            + f"\n{spelled_out(self.dependence)}" * bool(self.dependence)
        )


def score_path(
    selector: Selector,
    X: Any,
    y: Any = None,
    *,
    sizes: Iterable[int] | None = None,
    cv: Any = 5,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    estimator: Any = None,
    scoring: str | Scorer | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    executor: Any = None,
    verbose: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> ScorePath:
    """Score the best 0, 1, 2, ... columns on rows that played no part in choosing them.

    Parameters
    ----------
    selector : one of minigate's selectors, fitted or not
        Each fold fits its own copy.
    X, y : the table and the target
        For a `GateSelector`, y may hold several targets, or be left out for reconstruction.
    sizes : iterable of int, optional
        By default up to 15 sizes, from 1 to 1024. Size 0 is always added.
    cv : int, splitter, or pairs of training and held-out rows
    groups, time, sample_weight : optional
        As in `GateSelector.fit`. Rows that depend on each other stay in the same fold, and
        weights count in every fit and score.
    estimator : scikit-learn style model, optional
        It is fitted at each size. The default is a ridge regression that a network corrects.
    scoring : str or function of (model, X, y), optional
        By default ROC AUC for classes, and otherwise R². docs/scores.md lists the names.
    random_state : int or generator, optional
        By default the selector's.
    n_jobs, executor, verbose, progress : optional
        Where the folds run, and who hears of it.

    Returns
    -------
    ScorePath

    Examples
    --------
    >>> from minigate import FilterSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> path = score_path(FilterSelector(), X, X[:, 2] > 1, sizes=[1], cv=3, random_state=0)
    >>> path.metric, path.scores.round(2).tolist()
    ('ROC AUC', [0.5, 1.0])
    """
    given = getattr(selector, "_task", lambda: "auto")()
    given = given if estimator is None else task_of(estimator, given)
    table = Resampler.read(
        selector, X, y, given, groups=groups, time=time, sample_weight=sample_weight
    )
    workers, target = Workers(n_jobs, executor, progress), table.job.target
    seed = getattr(table.selector, "random_state", None) if random_state is None else random_state
    rng, counts = generator(seed), _read_sizes(sizes, table.job.table.shape[1])
    splits = table.job.splits(cv, rng)
    metric = read_metric(scoring, target, splits, estimator)
    with reporting(workers, verbose) as workers:
        return path_of(table, counts, splits, metric, rng, workers, estimator)


def path_of(
    table: Resampler,
    sizes: list[int],
    splits: list[Split],
    metric: Metric,
    rng: np.random.Generator,
    workers: Workers,
    estimator: Any = None,
) -> ScorePath:
    """`score_path`, once its input has been read."""
    job, task = table.job, partial(_score_fold, sizes, estimator, metric)
    splits = metric.scorable(splits, job.target)
    with workers.sharing(table) as runner:
        folds = runner.map("folds", task, zip(splits, seeds(rng, len(splits)), strict=True))
    kept, scores = map(np.array, zip(*folds, strict=True))
    return ScorePath(
        metric.name, np.array(sizes), scores[:, :-1], kept, scores[:, -1], job.structure.note
    )


def _read_sizes(sizes: Iterable[int] | None, columns: int) -> list[int]:
    if sizes is None:
        return sorted({0, *(min(size, columns) for size in SIZES)})
    if not isinstance(sizes, Iterable):
        raise ValueError(f"sizes must list numbers of columns, not be {sizes!r}")
    counts = sorted({0, *(require_count("a size", size, least=0) for size in sizes)})
    if counts[-1] > columns:
        raise ValueError(f"a size is {counts[-1]}, but X has only {columns} columns")
    return counts


def _score_fold(
    sizes: list[int], estimator: Any, metric: Metric, table: Resampler, fold: tuple[Split, int]
) -> tuple[int, Array]:
    """How many columns the selector kept; and the score at each size, then at that one."""
    split, seed = fold
    fitted = table.fitted(split[0], seed)
    sets = [fitted.best_first(size) for size in (*sizes, fitted.k_)]
    return fitted.k_, score_sets(table.job, split, sets, metric, seed, estimator)
