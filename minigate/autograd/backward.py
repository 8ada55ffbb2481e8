"""The backward pass: the chain rule, applied to a graph from its result to its leaves."""

from heapq import heappop, heappush

import numpy as np

lazy from .tensor import Array, Tensor


def backpropagate(result: Tensor, cotangent: Array | float = 1.0) -> dict[Tensor, Array]:
    """Return the gradient of `sum(result * cotangent)` for each leaf that `result` depends on.

    Nothing is stored on the graph, so it can be walked again. The arrays may share memory.
    """
    gradients = {result: np.full(result.shape, cotangent, result.dtype)}
    # A node is newer than its inputs. Newest first therefore reaches each node only after
    # everything that uses it, when its gradient is complete.
    waiting = [(-result.serial, id(result), result)] if result.edges else []
    with np.errstate(divide="ignore", invalid="ignore"):
        while waiting:
            node = heappop(waiting)[-1]
            incoming = gradients.pop(node)
            for source, rule in node.edges:
                share = rule(incoming)
                if share.shape != source.data.shape:
                    share = _unbroadcast(share, source.data.shape)
                if share.dtype != source.data.dtype:
                    share = share.astype(source.data.dtype)
                if source in gradients:
                    share = gradients[source] + share
                elif source.edges:
                    heappush(waiting, (-source.serial, id(source), source))
                gradients[source] = share
    return gradients


def _unbroadcast(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Sum over the axes along which broadcasting repeated an input of this shape."""
    added = gradient.ndim - len(shape)
    if added > 0:
        gradient = np.add.reduce(gradient, tuple(range(added)))
    if gradient.shape != shape and gradient.ndim == len(shape):
        stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
        gradient = np.add.reduce(gradient, stretched, keepdims=True)
    if gradient.shape != shape:
        raise ValueError(f"a gradient of shape {gradient.shape} does not fit an input of {shape}")
    return gradient
