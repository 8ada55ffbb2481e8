"""Task losses. Each takes a model's outputs and the target, and returns a mean over rows."""

from collections.abc import Callable

import numpy as np
lazy from scipy.special import expit

lazy from minigate.autograd import Array, Operand, Rule, Tensor, op
lazy from minigate.autograd.arrays import log_normalised

type Loss = Callable[[Tensor, Operand], Tensor]


def _require_same_shape(outputs: Array, target: Array) -> None:
    # Broadcasting (n, 1) against (n,) would compare every row with every other.
    if outputs.shape != target.shape:
        raise ValueError(f"the outputs have shape {outputs.shape}, the target {target.shape}")


@op()
def mse(outputs: Array, target: Array) -> Rule:
    """Mean squared error."""
    _require_same_shape(outputs, target)
    error = outputs - target
    return np.vdot(error, error) / error.size, (
        lambda g: error * (g * 2 / error.size),
        lambda g: error * (g * -2 / error.size),
    )


@op()
def logistic_loss(logits: Array, target: Array) -> Rule:
    """Cross-entropy of two classes, from one logit and a target of 0 or 1 for each row."""
    _require_same_shape(logits, target)
    size = logits.size
    return (np.logaddexp(logits, 0).sum() - np.vdot(logits, target)) / size, (
        lambda g: (expit(logits) - target) * (g / size),
        lambda g: logits * (-g / size),
    )


@op()
def cross_entropy(logits: Array, target: Array) -> Rule:
    """Cross-entropy of many classes, from a row of logits and a one-hot row for each example."""
    _require_same_shape(logits, target)
    log_chances, scale = log_normalised(logits, -1), -1 / len(logits)

    def pullback(g: Array) -> Array:
        pull = target * (g * scale)
        totals = pull.dot(np.ones((pull.shape[-1], 1), pull.dtype))
        return np.asarray(pull - np.exp(log_chances) * totals)

    value = np.asarray(np.vdot(log_chances, target) * scale)
    return value, (pullback, lambda g: log_chances * (g * scale))
