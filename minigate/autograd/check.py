"""Holds the backward pass against central finite differences."""

import math
from collections.abc import Callable

import numpy as np

from .backward import backpropagate
from .tensor import Operand, Tensor


class GradientError(AssertionError):
    """A gradient disagrees with finite differences, at `element` of input number `input`."""

    def __init__(self, input: int, element: tuple[int, ...], found: float, expected: float):
        super().__init__(input, element, found, expected)
        self.input, self.element, self.found, self.expected = input, element, found, expected

    def __str__(self) -> str:
        return (
            f"wrong gradient for input {self.input}, element {self.element}: the backward pass "
            f"gives {self.found:.8g}, finite differences give {self.expected:.8g}"
        )


def gradcheck(
    function: Callable[..., Tensor],
    *inputs: Operand,
    step: float = 1e-6,
    rtol: float = 1e-5,
    atol: float = 1e-7,
    random_state: int = 0,
) -> bool:
    """Check the gradient of `function(*inputs)` for every element of every input, in float64.

    Returns True, or raises a `GradientError` that names the first wrong element.
    """
    leaves = [Tensor(value, requires_grad=True, dtype=np.float64) for value in inputs]
    if not leaves:
        raise ValueError("gradcheck needs at least one input")
    result = function(*leaves)
    if not isinstance(result, Tensor):
        raise TypeError(f"the function must return a Tensor, not {type(result).__name__}")
    # A cotangent of ones would not notice a gradient that is transposed or shuffled.
    cotangent = np.asarray(np.random.default_rng(random_state).standard_normal(result.shape))
    gradients = backpropagate(result, cotangent)
    # The difference of two large results is mostly rounding, which is no fault of the gradient.
    rounding = 4 * np.finfo(float).eps * np.abs(result.data * cotangent).sum()

    for position, leaf in enumerate(leaves):
        gradient = gradients.get(leaf, np.zeros(leaf.shape))
        for element in np.ndindex(leaf.shape):
            centre = leaf.data[element]
            reach, sides = step * math.sqrt(max(1.0, abs(float(centre)))), []
            for moved in (centre + reach, centre - reach):
                leaf.data[element] = moved
                sides.append(function(*leaves).data.copy())
            leaf.data[element] = centre
            expected = float(np.sum((sides[0] - sides[1]) * cotangent)) / (2 * reach)
            if not np.isclose(gradient[element], expected, rtol, atol + rounding / reach):
                raise GradientError(position, element, float(gradient[element]), expected)
    return True
