"""One race: train a gated network while a shrinking budget closes all but k of its gates."""

import math
from collections.abc import Callable

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import MLP, AdamW, SharedMomentum, descend, objective

from .budget import CLOSED, GateKind
from .finish import Finish
from .plan import Course
from .problem import Problem
from .scaling import CURVE_SIZE

_BATCH = 128
_RATE = 0.01
_STEPS_PER_SHIFT = 4


def race(
    problem: Problem,
    columns: Array,
    k: int,
    course: Course,
    kind: GateKind,
    head_starts: Array | float,
    rng: np.random.Generator,
) -> Finish:
    """Rank `columns` by the order in which their gates close."""
    X, width = _inputs(problem, columns, course.curves), 1 + course.curves
    gate, outputs = kind.make(X[:, ::width], head_starts), problem.target.shape[1]
    model = MLP(X.shape[1], course.hidden, outputs, rng, group=width, first_scale=0.3)
    model_optimizer = AdamW(model.parameters(), _RATE, course.decay, (0.9, 0.99), X.dtype)
    gate_optimizer = SharedMomentum(gate.parameter, kind.unit * course.gate_travel / course.steps)

    batches = _batches(problem, course.steps, rng)
    add_noise = _noise_adder(batches.shape[1] * X.shape[1], course.jitter, rng)
    opening_budget, final_share = float(gate.openness().sum()), k / len(columns)
    dropped: list[Array] = []

    for step, rows in enumerate(batches):
        batch, target = (
            constant(add_noise(X.take(rows, 0))),
            constant(problem.loss_target.take(rows, 0)),
        )
        value = objective(model, gate, problem.task.loss, batch, target, gate.noise(rng))
        try:
            descend(value, [model_optimizer, gate_optimizer])
        except FloatingPointError:  # The inputs are bounded, so the gate is to blame.
            raise ValueError(
                f"the loss became {value.item()} in step {step + 1} of a race; the likely cause is "
                f"a log, root or division outside its domain in {type(gate).__name__}.sample"
            ) from None
        if step % _STEPS_PER_SHIFT:
            continue

        progress = step / course.steps
        gate.anneal(progress)
        model_optimizer.rate = _RATE * min(1, (1 - progress) / 0.3)
        shrinkage = min(max((progress - 0.05) / 0.85, 0), 1) ** 1.5
        openness = kind.meet_budget(gate, opening_budget * final_share**shrinkage)
        closed = min(int(np.count_nonzero(openness < CLOSED)), len(columns) - k)
        # Dropping copies the data, so it waits until many columns can go at once.
        if closed > 0.15 * len(columns):
            worst = np.argsort(openness)[:closed]
            stay = np.ones(len(columns), bool)
            stay[worst] = False
            dropped.append(columns[worst])
            columns, gate = columns[stay], gate.take(stay)
            gate_optimizer.follow(gate.parameter, stay)
            X = X.compress(stay.repeat(width), axis=1)
            model_optimizer.keep_rows(model.weights[0], stay.repeat(width))

    standing = np.argsort(gate.openness(), kind="stable")
    won = standing[::-1][:k]
    first = model.weights[0]
    first.data = first.data.reshape(len(columns), -1)[won].reshape(k * width, -1)
    ranking = np.concatenate([*dropped, columns[standing]])[::-1]
    inputs = X.reshape(len(X), -1, width).take(won, axis=1)
    return Finish(ranking, inputs, gate.inference()[won], model, problem)


def _inputs(problem: Problem, columns: Array, curves: int) -> Array:
    """The network's inputs, row by row, with each column followed by its curves."""
    inputs = np.empty((problem.rows, len(columns), 1 + curves), np.float32)
    inputs[:, :, 0] = problem.values[columns].T
    if curves:
        inputs[:, :, 1:] = CURVE_SIZE * problem.curves(columns, range(2, 2 + curves)).transpose(
            2, 0, 1
        )
    return inputs.reshape(problem.rows, -1)


def _batches(problem: Problem, steps: int, rng: np.random.Generator) -> Array:
    """The rows of each step. Every pass over the table draws each row as often as its weight."""
    size = min(_BATCH, problem.rows)
    passes = math.ceil(steps * size / problem.rows)
    marks = np.arange(problem.rows) + rng.random((passes, 1))
    rows = np.searchsorted(np.cumsum(problem.weights)[:-1], marks)
    return rng.permuted(rows, axis=1).ravel()[: steps * size].reshape(steps, size)


def _noise_adder(size: int, scale: float, rng: np.random.Generator) -> Callable[[Array], Array]:
    """A function that adds noise to a batch. Fresh noise would cost more than the step itself."""
    if not scale:
        return lambda batch: batch
    noise = scale * rng.standard_normal(size + 4096, np.float32)

    def add(batch: Array) -> Array:
        batch += noise[int(4096 * rng.random()) :][: batch.size].reshape(batch.shape)
        return batch

    return add
