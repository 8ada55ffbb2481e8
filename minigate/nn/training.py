"""The published way to train a gate: together with a model, at a fixed λ."""

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from minigate.autograd import Array, Operand, Tensor, constant

from .checks import require_count, require_number
from .early_stopping import EarlyStopping, Snapshot
from .examples import TargetCoding, read_examples, read_validation, warn_if_unscaled
from .gates import HALF_OPEN, Gate, check_gate
from .losses import Loss
from .optimizers import AdamW
from .step import descend, objective
from .tasks import REGRESSION, TWO_CLASSES


class Model(Protocol):
    """Anything built from tensors. If its call also takes `rng`, it gets one in training only."""

    def parameters(self) -> list[Tensor]: ...

    def __call__(self, X: Any, z: Any, /) -> Tensor: ...


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` did. The histories have an entry for each epoch that ran."""

    selected: Array  # The positions of the columns whose gates are open.
    task: str
    best_epoch: int  # The epoch, counted from 1, whose state the model and the gate now hold.
    loss: Array = field(repr=False)  # The task loss plus λ·Ω, as a mean over the epoch's steps.
    validation_score: Array = field(repr=False)  # Accuracy or R². NaN with no validation rows.
    open_gates: Array = field(repr=False)
    openness: Array = field(repr=False)  # A row for each epoch, in half precision.


def train(
    model: Model,
    gate: Gate,
    X: Operand,
    y: Operand,
    *,
    lam: float = 0.01,
    epochs: int = 300,
    batch_size: int | None = None,
    validation: tuple[Operand, Operand] | None = None,
    task: str = "auto",
    loss: Loss | None = None,
    model_rate: float | None = None,
    gate_rate: float = 0.01,
    weight_decay: float | None = None,
    max_norm: float | None = None,
    patience: int = 50,
    min_epochs: int = 100,
    random_state: int | np.random.Generator | None = None,
) -> Training:
    """Minimise loss(model(z ⊙ X), y) + lam·Ω. The model and the gate are changed in place.

    X is used as it is, so standardise it, and a regression target too. With `validation`,
    training stops early and ends in its best state. docs/training.md explains each setting.
    """
    lam, epochs = require_number("lam", lam, zero_allowed=True), require_count("epochs", epochs)
    max_norm = None if max_norm is None else require_number("max_norm", max_norm)
    tensors = trainable(model, gate)
    examples = [read_examples(X, y, len(gate.parameter))]
    if validation is not None:
        examples.append(read_validation(validation, X, len(gate.parameter)))
    rows, dtype = len(examples[0].X), examples[0].X.dtype
    inputs = [each.X.astype(dtype, copy=False) for each in examples]
    fewest = 2 if task == "survival" else 1  # Its loss compares rows with each other.
    batch_size = rows if batch_size is None else require_count("batch_size", batch_size, fewest)

    rng, forward = np.random.default_rng(random_state), _as_columns(model)
    takes_rng = "rng" in inspect.signature(model).parameters
    noisy = _as_columns(partial(model, rng=rng)) if takes_rng else forward  # type: ignore[call-arg]

    def outputs(rows: Array) -> Array:
        return forward(constant(rows), constant(gate.inference().astype(dtype))).data

    with np.errstate(all="ignore"):  # A loss that is not finite gets an error of its own.
        coding = TargetCoding(examples[0].y, outputs(inputs[0][:2]).shape[1], task)
    targets = [coding(each).astype(dtype) for each in examples]
    if loss and coding.task == TWO_CLASSES and examples[0].y.dtype.kind == "f":
        targets[0] = examples[0].y.astype(dtype)  # A hinge loss, say, needs its labels of ±1.
    warn_if_unscaled("X", inputs[0])
    if coding.task == REGRESSION and not loss:
        warn_if_unscaled("y", targets[0])

    stopping, start = EarlyStopping(tensors, patience, min_epochs), Snapshot(tensors)
    rate = getattr(model, "learning_rate", 0.001) if model_rate is None else model_rate
    decay = lam * gate.decay_per_lam if weight_decay is None else weight_decay
    optimizers = [
        AdamW(tensors[:1], gate_rate, dtype=dtype),
        AdamW(tensors[1:], rate, dtype=dtype, l2=decay),
    ]
    loss = loss or coding.task.loss
    gate.observe(inputs[0])

    history = []
    try:
        for epoch in range(epochs):
            gate.anneal(epoch / max(epochs - 1, 1))
            total, score = 0.0, math.nan
            with np.errstate(all="ignore"):
                for batch, target in _batches(inputs[0], targets[0], batch_size, rng):
                    noise = gate.noise(rng)
                    value = objective(noisy, gate, loss, batch, target, noise, lam)
                    total += descend(value, optimizers, max_norm) * len(batch)
                if validation is not None:
                    score = coding.task.score(outputs(inputs[1]), targets[1])
            openness = gate.openness()
            open_gates = int(np.count_nonzero(openness > HALF_OPEN))
            history.append((total / rows, score, open_gates, openness.astype(np.float16)))
            if validation is not None and stopping.update(score, open_gates):
                break
        stopping.restore()
        if not all(np.isfinite(tensor.data).all() for tensor in tensors):
            raise FloatingPointError("a parameter became NaN")
    except FloatingPointError as error:
        start.restore()
        raise ValueError(f"{error} in epoch {epoch + 1}; {_cause(inputs, targets)}") from None
    return Training(
        np.flatnonzero(gate.is_open()),
        coding.task.name,
        stopping.best_epoch or len(history),
        *map(np.array, zip(*history, strict=True)),
    )


def trainable(model: Model, gate: Gate) -> list[Tensor]:
    """The gate's parameter, then each of the model's once, leaving out the frozen ones."""
    check_gate(gate)
    tensors = [each for each in model.parameters() if each.requires_grad]
    if not tensors:
        raise ValueError("none of the model's parameters has requires_grad=True")
    return list(dict.fromkeys([gate.parameter, *tensors]))


def _as_columns(model: Callable[[Any, Any], Tensor]) -> Callable[[Any, Any], Tensor]:
    """The same model, with one number for each row read as one column."""

    def forward(X: Any, z: Any) -> Tensor:
        outputs = model(X, z)
        return outputs if outputs.ndim == 2 else outputs.reshape(len(X), -1)

    return forward


def _batches(
    X: Array, target: Array, size: int, rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """One epoch: every row once."""
    if size >= len(X):
        yield constant(X), constant(target)
        return
    order = rng.permutation(len(X))
    for start in range(0, len(X), size):
        rows = order[start : start + size]
        yield constant(X.take(rows, 0)), constant(target.take(rows, 0))


def _cause(inputs: list[Array], targets: list[Array]) -> str:
    for name, values in (("X", inputs[0]), ("y", targets[0])):
        if (largest := float(np.abs(values).max())) > 1e6:
            return f"the likely cause is that {name} reaches {largest:.3g}, so standardise it"
    return (
        "the likely cause is a learning rate that is too high (lower model_rate or gate_rate), "
        "or a log, root or division outside its domain in the model, gate or loss"
    )
