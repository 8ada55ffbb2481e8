"""Reverse-mode automatic differentiation on NumPy arrays.

Read it in this order: tensor.py, backward.py, elementwise.py, arrays.py, check.py.
"""

from .arrays import concatenate, log_softmax, matmul, norm, softmax, stack
from .backward import backpropagate
from .check import GradientError, gradcheck
from .elementwise import (
    absolute,
    clip,
    cos,
    exp,
    log,
    maximum,
    minimum,
    normal_cdf,
    positive,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    square,
    straight_through,
    tanh,
    where,
)
from .tensor import OPERATIONS, Array, Operand, Rule, Tensor, constant, op, value_of

__all__ = [
    "OPERATIONS", "Array", "GradientError", "Operand", "Rule", "Tensor",
    "absolute", "backpropagate", "clip", "concatenate", "constant", "cos", "exp",
    "gradcheck", "log", "log_softmax", "matmul", "maximum", "minimum", "norm", "normal_cdf", "op",
    "positive", "relu", "sigmoid", "sin", "softmax", "softplus", "sqrt", "square", "stack",
    "straight_through", "tanh", "value_of", "where",
]  # fmt: skip
