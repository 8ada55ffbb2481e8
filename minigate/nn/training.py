"""What every training loop minimises."""

from collections.abc import Callable

from minigate.autograd import Array, Operand, Tensor

from .gates import Gate
from .losses import Loss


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
