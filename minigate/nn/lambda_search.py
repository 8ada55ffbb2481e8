"""Choosing λ: train once for each value, and keep the best by accuracy and count."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from minigate.autograd import Array, Operand
from minigate.work import Progress, Workers, seeds

from .checks import require_count, require_number
from .examples import read_examples
from .gates import Gate
from .training import Model, Training, train, trainable

_FIRST_GRID = (0.003, 0.03)
_MOST_TRIALS = 12
_HELD_OUT = 5  # One row in this many.


@dataclass(frozen=True)
class Trial:
    lam: float
    accuracy: float  # On the validation rows, in percent. For regression and survival, R².
    count: int
    score: float  # accuracy − 0.5 · |count − k|
    training: Training = field(repr=False)


@dataclass(frozen=True)
class LambdaSearch:
    trials: tuple[Trial, ...]  # Every λ that was tried, in rising order.
    best: Trial

    @property
    def lam(self) -> float:
        return self.best.lam

    @property
    def selected(self) -> Array:
        return self.best.training.selected

    def __str__(self) -> str:
        lines = ["      lam  accuracy  count   score"]
        for trial in self.trials:
            figures = f"{trial.lam:9.3g} {trial.accuracy:9.1f} {trial.count:6d} {trial.score:7.1f}"
            lines.append(figures + "  best" * (trial is self.best))
        return "\n".join(lines)


def search_lambda(
    model: Model,
    gate: Gate,
    X: Operand,
    y: Operand,
    *,
    k: int,
    validation: tuple[Operand, Operand] | None = None,
    grid: Iterable[float] | None = None,
    random_state: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    progress: Callable[[Progress], object] | None = None,
    **settings: Any,
) -> LambdaSearch:
    """Find the λ with the highest validation accuracy in percent − 0.5 · |open gates − k|.

    Each λ trains a copy of the model and the gate, which then take the best one's parameters.
    Without `validation`, a fifth of the rows is held out. `settings` are passed on to `train`.
    """
    tensors, rng = trainable(model, gate), np.random.default_rng(random_state)
    if require_count("k", k, least=0) > len(gate.parameter):
        raise ValueError(f"k is {k}, but there are only {len(gate.parameter)} columns")
    lams = [] if grid is None else [require_number("lam", lam, zero_allowed=True) for lam in grid]
    if grid is not None and not lams:
        raise ValueError("the grid is empty")
    if validation is None:
        examples = read_examples(X, y, len(gate.parameter))
        held = _held_out(examples.y, rng)
        X, y, validation = (
            examples.X[~held],
            examples.y[~held],
            (examples.X[held], examples.y[held]),
        )
    else:  # joblib would misread some views of a memory map, and training holds all rows anyway.
        X, y, validation = deepcopy((X, y, validation))

    trials: list[Trial] = []
    job = _Job(model, gate, X, y, {"validation": validation, **settings})
    with Workers(n_jobs, executor, progress).sharing(job) as runner:
        for batch in [lams] if lams else _default_grid(trials, k):
            runs = runner.map(
                "values of lam", _trained, zip(batch, seeds(rng, len(batch)), strict=True)
            )
            for lam, (run, state) in zip(batch, runs, strict=True):
                accuracy, count = 100 * run.validation_score[run.best_epoch - 1], len(run.selected)
                score = accuracy - 0.5 * abs(count - k)
                trials.append(Trial(lam, float(accuracy), count, float(score), run))
                best = max(trials, key=lambda trial: (round(trial.score, 9), -abs(trial.count - k)))
                if best is trials[-1]:
                    best_state = state
    for tensor, values in zip(tensors, best_state, strict=True):
        tensor.data = values
    return LambdaSearch(tuple(sorted(trials, key=lambda trial: trial.lam)), best)


class _Job(NamedTuple):
    model: Model
    gate: Gate
    X: Operand
    y: Operand
    settings: dict[str, Any]


def _trained(job: _Job, trial: tuple[float, int]) -> tuple[Training, list[Array]]:
    """Train copies of the model and the gate, at this λ and from this seed."""
    (model, gate), (lam, seed) = deepcopy((job.model, job.gate)), trial
    run = train(model, gate, job.X, job.y, lam=lam, random_state=seed, **job.settings)
    return run, [tensor.data for tensor in trainable(model, gate)]


def _default_grid(trials: Sequence[Trial], k: int) -> Iterator[Sequence[float]]:
    """A coarse grid that grows, as `trials` fills, toward the λ that leaves k gates open."""
    yield _FIRST_GRID
    while len(trials) < _MOST_TRIALS and all(trial.count != k for trial in trials):
        too_high = min((trial.lam for trial in trials if trial.count < k), default=math.inf)
        too_low = max((trial.lam for trial in trials if trial.lam < too_high), default=0)
        if too_high == math.inf:
            yield [5 * too_low]
        else:
            yield [math.sqrt(too_low * too_high) or too_high / 10]


def _held_out(y: Array, rng: np.random.Generator) -> Array:
    """Every fifth row in the order of the target, so that each class and range has its share."""
    if len(y) < _HELD_OUT:
        raise ValueError(f"{len(y)} rows are too few to hold some out; pass validation")
    shuffled = rng.permutation(len(y))
    order = shuffled[np.argsort(y[shuffled, -1], kind="stable")]
    held = np.isin(np.arange(len(y)), order[_HELD_OUT // 2 :: _HELD_OUT])
    if len(np.unique(y)) < len(y) / 2:  # The only row of a class must be trained on.
        held &= np.isin(y[:, -1], y[~held, -1])
    return held
