"""Operations that act on each element alone. Each gives its value, then its pullbacks."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
lazy from scipy.special import expit, ndtr

lazy from .tensor import Array, Operand, Rule, Tensor, op, value_of


def positive(x: Array) -> Array:
    """The domain of operations that need x > 0."""
    return np.asarray(np.abs(x) + 0.5)


def _times(g: Array, slope: Any) -> Array:
    """`g * slope`, where zero beats infinity and NaN: an unused branch must pass nothing back."""
    product: Array = g * slope
    if math.isnan(np.vdot(product, product)):  # The quickest way to ask if any is NaN.
        return np.where((g == 0) | (slope == 0), 0, product)
    return product


@op()
def add(a: Array, b: Array) -> Rule:
    return a + b, (lambda g: g, lambda g: g)


@op()
def subtract(a: Array, b: Array) -> Rule:
    return a - b, (lambda g: g, lambda g: -g)


@op()
def negative(x: Array) -> Rule:
    return -x, (lambda g: -g,)


@op()
def multiply(a: Array, b: Array) -> Rule:
    return a * b, (lambda g: _times(g, b), lambda g: _times(g, a))


@op(domain=positive)
def divide(a: Array, b: Array) -> Rule:
    y = np.divide(a, b)
    return y, (lambda g: _times(g, np.divide(1, b, dtype=y.dtype)), lambda g: _times(g, -y / b))


@op(domain=positive)
def power(a: Array, b: Array) -> Rule:
    y = a**b
    return y, (
        lambda g: _times(g, _times(a ** (b - 1), b)),
        lambda g: _times(g, _times(y, np.log(a))),
    )


@op()
def square(x: Array) -> Rule:
    return x * x, (lambda g: _times(g, 2 * x),)


@op(domain=positive)
def sqrt(x: Array) -> Rule:
    y = np.sqrt(x)
    return y, (lambda g: _times(g, 0.5 / y),)


@op()
def exp(x: Array) -> Rule:
    y = np.exp(x)
    return y, (lambda g: _times(g, y),)


@op(domain=positive)
def log(x: Array) -> Rule:
    return np.log(x), (lambda g: _times(g, 1 / x),)


@op()
def sin(x: Array) -> Rule:
    return np.sin(x), (lambda g: _times(g, np.cos(x)),)


@op()
def cos(x: Array) -> Rule:
    return np.cos(x), (lambda g: _times(g, -np.sin(x)),)


@op()
def tanh(x: Array) -> Rule:
    y = np.tanh(x)
    return y, (lambda g: _times(g, 1 - y * y),)


@op()
def sigmoid(x: Array) -> Rule:
    y = expit(x)
    return y, (lambda g: _times(g, y * (1 - y)),)


@op()
def softplus(x: Array) -> Rule:
    """log(1 + exp(x)), without overflow."""
    return np.logaddexp(x, 0), (lambda g: _times(g, expit(x)),)


@op()
def normal_cdf(x: Array) -> Rule:
    return ndtr(x), (lambda g: _times(g, np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)),)


@op()
def absolute(x: Array) -> Rule:
    return np.abs(x), (lambda g: _times(g, np.sign(x)),)


@op()
def relu(x: Array) -> Rule:
    y = np.zeros(np.shape(x), np.result_type(x))
    np.maximum(x, y, out=y)  # Twice as fast as against the scalar 0.
    return y, (lambda g: g * (x > 0),)


@op()
def maximum(a: Array, b: Array) -> Rule:
    """The larger of two. A tie shares the gradient."""
    to_a = (a > b) + 0.5 * (a == b)
    return np.maximum(a, b), (lambda g: _times(g, to_a), lambda g: _times(g, 1 - to_a))


def minimum(a: Operand, b: Operand) -> Tensor:
    return -maximum(negative(a), negative(b))


@op()
def clip(x: Array, low: Any = None, high: Any = None) -> Rule:
    """A value exactly on an edge keeps its gradient, so that a gate there can still move."""
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    raised = np.maximum(x, low)
    y = np.minimum(raised, high)
    return y, (
        lambda g: g * (y == x),
        lambda g: g * ((x < low) & (raised <= high)),
        lambda g: g * (raised > high),
    )


@op()
def where(condition: Array, a: Array, b: Array) -> Rule:
    return np.where(condition, a, b), (
        np.zeros_like,
        lambda g: np.where(condition, g, 0),
        lambda g: np.where(condition, 0, g),
    )


@op()
def astype(x: Array, *, dtype: DTypeLike = np.float64) -> Rule:
    if np.dtype(dtype).kind != "f":
        raise ValueError(f"a tensor holds floats, not {np.dtype(dtype)}; convert its .data instead")
    return x.astype(dtype), (lambda g: g,)


def straight_through(hard: Operand, soft: Tensor) -> Tensor:
    """The value of `hard` with the gradient of `soft`."""
    # In this order the bracket is exactly zero, so rounding cannot touch the hard value.
    return (soft - soft.data) + value_of(hard).astype(soft.dtype)
