"""The held-out score against the number of columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_count
from minigate.stats.blocks import Blocks
from minigate.stats.folds import Split, standard_error
from minigate.stats.mixed import Expansion
from minigate.table.text import format_table, spelled_out
from minigate.work import Progress, Workers, seeds

from .base import Seed, generator
from .built_in_models import network_for
from .own_model import EstimatorJudge, Scorer, read_scorer, task_of
from .parallel import reporting
from .resampling import Resampler
from .selector import Selector

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024)
_ROWS_FOR_R_SQUARED = 3


@dataclass(frozen=True, eq=False, repr=False)
class ScorePath:
    """It prints as a table. Size 0 shows what chance scores."""

    metric: str
    sizes: Array
    fold_scores: Array  # A row for each fold, and an entry for each size.
    chosen_sizes: Array  # How many columns the selector kept in each fold.
    chosen_scores: Array  # What those scored.
    dependence: str = ""  # How the rows were taken to depend on each other.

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
    y: Any,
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

    Each fold fits its own copy of `selector`, and then `estimator` (by default a small network)
    at each size. `cv` is a number of folds, a splitter, or pairs of training and held-out rows.
    `groups`, `time` and `sample_weight` are those of `GateSelector.fit`: rows that depend on each
    other stay in the same fold, and weights count in every fit and score. `random_state` defaults
    to the selector's.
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
    read_scorer(scoring)  # To refuse a wrong one before any fit.
    if not target.is_classification and scoring in (None, "r2"):
        _require_room_for_r_squared(splits, target.values)
    task = partial(_score_fold, counts, estimator, scoring)
    with reporting(workers, verbose) as workers, workers.sharing(table) as runner:
        folds = runner.map("folds", task, zip(splits, seeds(rng, len(splits)), strict=True))
    kept, scores = map(np.array, zip(*folds, strict=True))
    metric = "accuracy" if target.is_classification else "R²"
    if scoring is not None:
        metric = scoring if isinstance(scoring, str) else "score"
    return ScorePath(
        metric, np.array(counts), scores[:, :-1], kept, scores[:, -1], table.job.structure.note
    )


def _require_room_for_r_squared(splits: list[Split], y: Array) -> None:
    for _, held in splits:
        if len(held) < _ROWS_FOR_R_SQUARED or not np.ptp(y[held]):
            raise ValueError(
                f"R² needs {_ROWS_FOR_R_SQUARED} held-out rows whose targets differ, so "
                f"{len(splits)} folds need at least {_ROWS_FOR_R_SQUARED * len(splits)} rows, and "
                f"X has {len(y)}; use fewer folds, or a scoring such as 'neg_mean_squared_error'"
            )


def _read_sizes(sizes: Iterable[int] | None, columns: int) -> list[int]:
    if sizes is None:
        return sorted({0, *(min(size, columns) for size in _SIZES)})
    if not isinstance(sizes, Iterable):
        raise ValueError(f"sizes must list numbers of columns, not be {sizes!r}")
    counts = sorted({0, *(require_count("a size", size, least=0) for size in sizes)})
    if counts[-1] > columns:
        raise ValueError(f"a size is {counts[-1]}, but X has only {columns} columns")
    return counts


def _score_fold(
    sizes: list[int],
    estimator: Any,
    scoring: str | Scorer | None,
    table: Resampler,
    fold: tuple[Split, int],
) -> tuple[int, list[float]]:
    """How many columns the selector kept; and the score at each size, then at that one."""
    (split, seed), X, target = fold, table.job.table, table.job.target
    fitted, scorer = table.fitted(split[0], seed), read_scorer(scoring)

    def score(size: int) -> float:
        part = X.only(chosen := np.sort(fitted.best_first(size))).dense()
        if estimator is None:
            structure = table.job.structure.take(split[0]).for_columns(chosen)
            model, inputs = network_for(target.task, seed, part.kinds, structure), part.values
        else:
            # A gap that only a held-out row has must be filled too.
            learned = Expansion.learn(part.values[split[0]], part.kinds, part.gappy)
            model, inputs = estimator, learned(part.values)
        each = Blocks.single(inputs.shape[1])
        judge = EstimatorJudge(
            model, scorer, inputs, each, target.for_models, [split], table.job.weights
        )
        return float(judge.score(np.arange(len(each)))[0])

    # The largest goes first, since it is the one that may be refused.
    scores = {size: score(size) for size in sorted({*sizes, fitted.k_}, reverse=True)}
    return fitted.k_, [scores[size] for size in (*sizes, fitted.k_)]
