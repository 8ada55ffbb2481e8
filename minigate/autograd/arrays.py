"""Operations that mix or move elements: products, reductions, shapes and indexing."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .elementwise import exp, sqrt, square
from .tensor import Array, Axis, Operand, Rule, Tensor, op, value_of


@op()
def matmul(a: Array, b: Array) -> Rule:
    y = a @ b
    if a.ndim > 1 and b.ndim > 1:
        return y, (lambda g: g @ b.mT, lambda g: a.mT @ g)
    # NumPy reads a vector as one row on the left or one column on the right, then drops that axis.
    left, right = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    dropped = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    return y, (
        lambda g: np.expand_dims(g, dropped) @ right.mT,
        lambda g: (left.mT @ np.expand_dims(g, dropped))[..., 0 if b.ndim == 1 else slice(None)],
    )


def _restore(reduced: Array, axis: Axis, keepdims: bool) -> Array:
    """Put reduced axes back with length one, so that the array broadcasts against the input."""
    return reduced if keepdims or axis is None else np.expand_dims(reduced, axis)


@op()
def sum(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Rule:
    y = np.add.reduce(x, axis, keepdims=keepdims)
    return y, (lambda g: np.full(x.shape, _restore(g, axis, keepdims)),)


@op()
def max(x: Array, *, axis: Axis = None, keepdims: bool = False) -> Rule:
    """The largest element. Ties share the gradient."""
    y = np.maximum.reduce(x, axis, keepdims=keepdims)

    def pullback(g: Array) -> Array:
        winners = x == _restore(y, axis, keepdims)
        return np.where(winners, _restore(g, axis, keepdims) / winners.sum(axis, keepdims=True), 0)

    return y, (pullback,)


def log_normalised(x: Array, axis: Axis) -> Array:
    """x − log Σ exp(x), without overflow."""
    # NumPy is slow to reduce many short rows, unless they are stored column by column.
    shifted: Array = x - np.asarray(x, order="F").max(axis, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


@op()
def log_softmax(x: Array, axis: Axis = -1) -> Rule:
    y = log_normalised(x, axis)
    return y, (lambda g: g - np.exp(y) * g.sum(axis, keepdims=True),)


def softmax(x: Operand, axis: Axis = -1) -> Tensor:
    return exp(log_softmax(x, axis=axis))


def norm(x: Operand, *, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """The Euclidean length. Its gradient at zero is zero."""
    return sqrt(square(x).sum(axis, keepdims))


@op()
def reshape(x: Array, *, shape: int | Sequence[int]) -> Rule:
    return x.reshape(shape), (lambda g: g.reshape(x.shape),)


@op()
def transpose(x: Array, *, axes: Sequence[int] | None = None) -> Rule:
    undo = None if axes is None else np.argsort([axis % x.ndim for axis in axes])
    return x.transpose(axes), (lambda g: g.transpose(undo),)


@op()
def index(x: Array, *, key: Any) -> Rule:
    def pullback(g: Array) -> Array:
        gradient = np.zeros_like(x)
        np.add.at(gradient, key, g)  # Unlike +=, this counts a repeated index each time.
        return gradient

    return x[key], (pullback,)


@op()
def join(*parts: Array, axis: int = 0) -> Rule:
    def pullback(position: int, g: Array) -> Array:
        ends = np.cumsum([part.shape[axis] for part in parts])
        return np.split(g, ends, axis)[position]

    return np.concatenate(parts, axis), [partial(pullback, at) for at in range(len(parts))]


def concatenate(parts: Sequence[Operand], axis: int = 0) -> Tensor:
    return join(*parts, axis=axis)


def stack(parts: Sequence[Operand], axis: int = 0) -> Tensor:
    shapes = [np.expand_dims(value_of(part), axis).shape for part in parts]
    return concatenate([reshape(p, shape=s) for p, s in zip(parts, shapes, strict=True)], axis)
