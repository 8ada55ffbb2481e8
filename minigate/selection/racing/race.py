"""One race: train a gated network while a shrinking budget closes all but k of its gates."""

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import MLP, AdamW, SharedMomentum, descend, objective
from minigate.selection.inputs.problem import Problem
from minigate.selection.plan import Course

from .budget import CLOSED, GateKind
from .feeding import draw_batches, inputs_of, noise_adder
from .finish import Finish

_RATE = 0.01
_STEPS_PER_SHIFT = 4


def new_network(
    inputs: int, outputs: int, course: Course, rng: np.random.Generator, group: int = 1
) -> tuple[MLP, AdamW]:
    model = MLP(inputs, course.hidden, outputs, rng, group=group, first_scale=0.3)
    return model, AdamW(model.parameters(), _RATE, course.decay, (0.9, 0.99), np.float32)


def rate_at(progress: float) -> float:
    return _RATE * min(1, (1 - progress) / 0.3)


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
    X, width = inputs_of(problem, columns, course.curves), 1 + course.curves
    gate, outputs = kind.make(X[:, ::width], head_starts), problem.target.shape[1]
    model, model_optimizer = new_network(X.shape[1], outputs, course, rng, group=width)
    gate_optimizer = SharedMomentum(gate.parameter, kind.unit * course.gate_travel / course.steps)

    batches = draw_batches(problem.weights, course.steps, rng)
    add_noise = noise_adder(batches.shape[1] * X.shape[1], course.jitter, rng)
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
        model_optimizer.rate = rate_at(progress)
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
