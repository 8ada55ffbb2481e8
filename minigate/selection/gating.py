"""A race: train a gated network while a shrinking budget closes all but k of its gates."""

import math

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import SharedMomentum, descend, objective
from minigate.nn.schedule import batches, new_network

from .budget import CLOSED
from .problem import Problem
from .state import Context
from .training import Jitter, inputs_of, outputs_of

_STEPS_PER_SHIFT = 4


def race(
    problem: Problem,
    columns: Array,
    k: int,
    favoured: Array,
    weights: Array,
    is_dense: bool,
    context: Context,
) -> tuple[Array, int]:
    """The first of these columns, ranked by how long their gates stay open; and the steps taken.

    The `favoured` get a head start. `weights` says how often each row is drawn.
    """
    kind, settings, rng, hidden, decay = context.kind, context.settings, context.rng, [64], 2.0
    if settings.is_scarce(problem.rows, len(columns), k):
        hidden, decay, settings = [], 1.0, settings.for_linear_race(is_dense)
    columns = columns[: max(settings.entrants, 2 * k)]
    steps = settings.steps * max(math.ceil(math.log2(len(columns) / k)), 2)
    X = inputs_of(problem, columns, settings)
    width, X = X[0, 0].size, X.reshape(problem.rows, -1)
    network, optimizer = new_network([X.shape[1], *hidden, outputs_of(problem)], decay, rng, width)
    gate = kind.make(X[:, ::width], settings.head_start * np.isin(columns, favoured))
    gate_optimizer = SharedMomentum(gate.parameter, kind.unit * settings.gate_travel / steps)
    scale = max(settings.jitter / problem.rows**0.5, settings.least_jitter)
    jitter = Jitter(X.shape[1], scale, rng)
    opening_budget, final_share = float(gate.openness().sum()), min(k / len(columns), 1)
    dropped: list[Array] = []

    drawn = batches(_balanced(problem, weights), steps, optimizer, rng)
    for step, rows in enumerate(drawn):
        batch, target = constant(jitter(X.take(rows, 0))), constant(problem.target.take(rows, 0))
        value = objective(network, gate, problem.task.loss, batch, target, gate.noise(rng))
        try:
            descend(value, [optimizer, gate_optimizer])
        except FloatingPointError:  # The inputs are bounded, so the gate is to blame.
            raise ValueError(
                f"the loss became {value.item()} in step {step + 1} of a race; the likely cause is "
                f"a log, root or division outside its domain in {type(gate).__name__}.sample"
            ) from None
        if step % _STEPS_PER_SHIFT:
            continue

        gate.anneal(step / steps)
        shrinkage = min(max((step / steps - 0.05) / 0.85, 0), 1) ** 1.5
        openness = kind.meet_budget(gate, opening_budget * final_share**shrinkage)
        closed = min(int(np.count_nonzero(openness < CLOSED)), len(columns) - k)
        # Dropping copies the data, so it waits until many columns can go at once.
        if closed > 0.15 * len(columns):
            worst = np.argsort(openness)[:closed]
            stay = ~np.isin(np.arange(len(columns)), worst)
            dropped.append(columns[worst])
            columns, gate = columns[stay], gate.take(stay)
            gate_optimizer.follow(gate.parameter, stay)
            X = X.compress(stay.repeat(width), axis=1)
            optimizer.keep_rows(network.weights[0], stay.repeat(width))

    standing = columns[np.argsort(gate.openness(), kind="stable")]
    return np.concatenate([*dropped, standing])[::-1], steps


def _balanced(problem: Problem, weights: Array) -> Array:
    """Rare classes are drawn more often, or few batches would hold them."""
    if problem.task.name != "classification":
        return weights
    target = problem.target
    codes = target.argmax(axis=1) if target.shape[1] > 1 else target[:, 0].astype(np.intp)
    return np.asarray(weights / np.sqrt(np.bincount(codes, weights) + 1e-9)[codes])
