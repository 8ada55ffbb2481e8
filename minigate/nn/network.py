"""A ReLU network whose inputs can be gated."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from minigate.autograd import Array, Operand, Rule, Tensor, constant, op, relu, value_of

from .checks import require_count, require_number


@op()
def dense(X: Array, weights: Array, bias: Array) -> Rule:
    """`X @ weights + bias`, for a matrix X and one bias for each output.

    Several layers may be stacked along a first axis, but then there are no gradients to take.
    """
    y = X @ weights
    y += bias
    return y, (
        lambda g: g.dot(weights.T),
        lambda g: X.T.dot(g),
        lambda g: np.ones(len(g), g.dtype).dot(g),  # The sum over rows, three times as fast.
    )


@op()
def scale_rows(matrix: Array, factors: Array) -> Rule:
    """Multiply each row by its factor. With fewer factors than rows, each takes an equal run."""
    runs, column = matrix.reshape(len(factors), -1), factors[:, None]
    return (runs * column).reshape(matrix.shape), (
        lambda g: (g.reshape(runs.shape) * column).reshape(matrix.shape),
        lambda g: np.vecdot(g.reshape(runs.shape), runs),
    )


def dropout(x: Tensor, share: float, rng: np.random.Generator | None) -> Tensor:
    """Zero this share of x at random, and scale the rest to keep its mean. No `rng`, no change."""
    if rng is None or not share:
        return x
    kept = rng.random(x.shape, np.float32) >= share
    return x * constant(np.multiply(kept, 1 / (1 - share), dtype=x.dtype))


class MLP:
    """Dense layers with ReLU between them. Call it as `model(X, z)`, with a z for each input.

    With no hidden layers it is a linear model. `dropout` follows each hidden layer, in calls
    that pass an `rng`. With `group` above 1, that many neighbouring inputs share each z.
    """

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int] = (64, 32),
        outputs: int = 1,
        random_state: int | np.random.Generator | None = None,
        *,
        dropout: float = 0.0,
        group: int = 1,
        first_scale: float | None = None,
    ):
        if require_number("dropout", dropout, zero_allowed=True) >= 1:
            raise ValueError(f"dropout is a share, and must be below 1, not {dropout}")
        if not isinstance(hidden, Iterable):
            raise ValueError(f"hidden must list each layer's width, as in ({hidden},)")
        self.dropout, self.group = dropout, group
        # For `train`. One layer alone learns so slowly that its gates would close first.
        self.learning_rate = 0.001 if len(hidden) else 0.01
        rng = np.random.default_rng(random_state)
        widths = [require_count("a layer's width", width) for width in (inputs, *hidden, outputs)]
        self.weights = [
            Tensor(rng.standard_normal(shape) * math.sqrt(2 / shape[0]), requires_grad=True)
            for shape in pairwise(widths)
        ]
        self.biases = [Tensor(np.zeros(width), requires_grad=True) for width in widths[1:]]
        # Most inputs are noise, so they start quiet. A useful one with a large weight of the wrong
        # sign would also see its gate close before the weight could turn.
        self.weights[0].data *= first_scale or (0.1 if len(hidden) else 0.01)

    @classmethod
    def with_parameters(cls, weights: Sequence[Array], biases: Sequence[Array]) -> Self:
        """A network with these layers, and no dropout or groups. Nothing is drawn at random."""
        network = cls.__new__(cls)
        network.dropout, network.group, network.learning_rate = 0.0, 1, 0.001
        network.weights, network.biases = (
            [Tensor(each, requires_grad=True) for each in arrays] for arrays in (weights, biases)
        )
        return network

    def parameters(self) -> list[Tensor]:
        return [*self.weights, *self.biases]

    def __call__(
        self, X: Operand, z: Operand | None = None, rng: np.random.Generator | None = None
    ) -> Tensor:
        """The outputs for the rows of X, in X's precision."""
        first, rows = self.weights[0], value_of(X)
        if rows.ndim != 2 or rows.shape[1] != len(first):
            raise ValueError(f"X must have shape (rows, {len(first)}), not {rows.shape}")
        if z is not None:
            if len(value_of(z)) * self.group != len(first):
                raise ValueError(f"z has {len(value_of(z))} values for {len(first)} inputs")
            # Gating the weights gives the same result as gating X, and needs no gradient for X.
            first = scale_rows(first, z)
        return self.after_first(dense(X, _like(rows, first), _like(rows, self.biases[0])), rng)

    def after_first(self, activations: Tensor, rng: np.random.Generator | None = None) -> Tensor:
        """The rest of the network, from the output of its first dense layer."""
        example = activations.data
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            hidden = dropout(relu(activations), self.dropout, rng)
            activations = dense(hidden, _like(example, weights), _like(example, bias))
        return activations


def _like(example: Array, tensor: Tensor) -> Tensor:
    if example.dtype == tensor.data.dtype or example.dtype.kind != "f":
        return tensor
    return tensor.astype(example.dtype)
