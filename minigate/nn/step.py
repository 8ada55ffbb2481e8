"""One step of training, shared by `train` and by the races of `GateSelector`."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from minigate.autograd import Array, Operand, Tensor, backpropagate

from .gates import Gate
from .losses import Loss
from .optimizers import Optimizer


def objective(
    model: Callable[[Operand, Tensor], Tensor],
    gate: Gate,
    loss: Loss,
    X: Operand,
    y: Operand,
    noise: Array,
    lam: float = 0.0,
) -> Tensor:
    """loss(model(z ⊙ X), y) + λ·Ω, for the gate values z that this noise gives."""
    task_loss = loss(model(X, gate.sample(noise)), y)
    return task_loss + lam * gate.penalty() if lam else task_loss


def descend(value: Tensor, optimizers: Sequence[Optimizer], max_norm: float | None = None) -> float:
    """Move every parameter one step down the slope of `value`, which is returned as a number.

    With `max_norm`, a longer gradient, taken over all parameters at once, is cut to that length.
    """
    number = value.item()
    if not math.isfinite(number):
        raise FloatingPointError(f"the loss became {'NaN' if math.isnan(number) else 'infinite'}")
    gradients = backpropagate(value)
    if max_norm is not None:
        norm = math.sqrt(sum(float(np.vdot(each, each)) for each in gradients.values()))
        if norm > max_norm:
            gradients = {leaf: each * (max_norm / norm) for leaf, each in gradients.items()}
    for optimizer in optimizers:
        optimizer.step(gradients)
    return number
