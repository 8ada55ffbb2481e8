"""The tensor, and the `op` decorator that turns a NumPy function into a step of its graph."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import wraps
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .backward import backpropagate

type Array = NDArray[Any]
type Axis = int | tuple[int, ...] | None
type Operand = Tensor | ArrayLike
# From the gradient of an operation's result to the gradient of one of its inputs.
type Pullback = Callable[[Array], Array]
# What an operation returns: its value, then a pullback for each leading argument.
type Rule = tuple[Array, Sequence[Pullback]]


@dataclass(frozen=True)
class Operation:
    """A registered operation. `domain` maps any real array to inputs on which it is smooth."""

    apply: Callable[..., Tensor]
    domain: Callable[[Array], Array]


OPERATIONS: dict[str, Operation] = {}
_serials = count()


def op(
    domain: Callable[[Array], Array] = np.asarray,
) -> Callable[[Callable[..., Rule]], Callable[..., Tensor]]:
    """Register a function from arrays to a `Rule`, and make it a function of tensors.

    Tensors are passed by position, and settings by name. A pullback may return the broadcast
    shape: the backward pass sums it down.
    """

    def register(forward: Callable[..., Rule]) -> Callable[..., Tensor]:
        @wraps(forward)
        def apply(*inputs: Any, **options: Any) -> Tensor:
            value, pullbacks = forward(*map(_snapshot, inputs), **options)
            edges = [
                (source, pullbacks[position])
                for position, source in enumerate(inputs)
                if isinstance(source, Tensor) and source.requires_grad
            ]
            return _node(np.asarray(value), edges)

        OPERATIONS[forward.__name__] = Operation(apply, domain)
        return apply

    return register


def _snapshot(value: Any) -> Any:
    """Pullbacks run later, so they must hold nothing that the caller can still change."""
    if isinstance(value, Tensor):
        return value.data.copy() if value.data.flags.writeable else value.data
    if isinstance(value, np.generic):
        return value.item()  # Python's numbers leave float32 as it is; np.float64 would not.
    is_array = hasattr(value, "__array__") or isinstance(value, (list, tuple))
    return np.array(value) if is_array else value


def _node(value: Array, edges: list[tuple[Tensor, Pullback]]) -> Tensor:
    value.setflags(write=False)
    node = Tensor.__new__(Tensor)
    node.data, node.grad, node.requires_grad = value, None, bool(edges)
    node.edges, node.serial = edges, next(_serials)
    return node


def constant(values: Array) -> Tensor:
    """Wrap an array without the usual copy. Leave it unchanged until the backward pass is done."""
    return _node(values.view(), [])


def value_of(x: Operand) -> Array:
    """The numbers in a tensor, or in anything else that NumPy can read."""
    return x.data if isinstance(x, Tensor) else np.asarray(x)


def _binary(name: str) -> tuple[Callable[[Tensor, Operand], Tensor], ...]:
    """The methods for `tensor ∘ other` and `other ∘ tensor`."""
    return (
        lambda self, other: OPERATIONS[name].apply(self, other),
        lambda self, other: OPERATIONS[name].apply(other, self),
    )


def _comparison(compare: np.ufunc) -> Callable[[Tensor, object], Any]:
    return lambda self, other: compare(self.data, _snapshot(other))


_COMPARISONS: tuple[np.ufunc, ...] = (
    np.less,
    np.less_equal,
    np.greater,
    np.greater_equal,
    np.equal,
    np.not_equal,
)


class Tensor:
    """An array that remembers how it was computed, so that gradients can flow back through it.

    The value is `data`. After `backward`, each leaf made with `requires_grad=True` has its
    gradient in `grad`. The results of operations are read-only.
    """

    __slots__ = ("__weakref__", "data", "edges", "grad", "requires_grad", "serial")

    def __init__(self, data: Operand, requires_grad: bool = False, dtype: DTypeLike | None = None):
        values = np.array(value_of(data), dtype=dtype)
        if values.dtype.kind not in "biuf":
            raise ValueError(f"a tensor holds real numbers, not values of type {values.dtype}")
        self.data: Array = values if values.dtype.kind == "f" else values.astype(np.float64)
        self.grad: Array | None = None
        self.requires_grad = requires_grad
        self.edges: list[tuple[Tensor, Pullback]] = []
        self.serial = next(_serials)

    def backward(self, cotangent: Operand = 1.0) -> None:
        """Add the gradient of `sum(self * cotangent)` to the `grad` of every leaf."""
        if not self.requires_grad:
            raise ValueError("this tensor depends on no tensor with requires_grad=True")
        for leaf, gradient in backpropagate(self, value_of(cotangent)).items():
            leaf.grad = np.array(gradient if leaf.grad is None else leaf.grad + gradient)

    def zero_grad(self) -> None:
        self.grad = None

    def detach(self) -> Tensor:
        """A copy that no gradient flows through."""
        return Tensor(self.data)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def ndim(self) -> int:
        return self.data.ndim

    @property
    def size(self) -> int:
        return self.data.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype

    @property
    def T(self) -> Tensor:
        return self.transpose()

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("subtract")
    __mul__, __rmul__ = _binary("multiply")
    __truediv__, __rtruediv__ = _binary("divide")
    __pow__, __rpow__ = _binary("power")
    __matmul__, __rmatmul__ = _binary("matmul")
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, _COMPARISONS)
    __hash__ = object.__hash__

    def _in_place(self, _: Operand) -> Any:
        if self.requires_grad and not self.edges:
            raise TypeError(
                "this would replace a leaf and lose its .grad; update its .data instead"
            )
        return NotImplemented  # Python then falls back on the plain operator.

    __iadd__ = __isub__ = __imul__ = __itruediv__ = _in_place

    def __neg__(self) -> Tensor:
        return OPERATIONS["negative"].apply(self)

    def __abs__(self) -> Tensor:
        return OPERATIONS["absolute"].apply(self)

    def __getitem__(self, key: Any) -> Tensor:
        return OPERATIONS["index"].apply(self, key=deepcopy(key))

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        return OPERATIONS["reshape"].apply(self, shape=shape[0] if len(shape) == 1 else shape)

    def ravel(self) -> Tensor:
        return self.reshape(-1)

    def transpose(self, *axes: int | Sequence[int]) -> Tensor:
        return OPERATIONS["transpose"].apply(self, axes=axes[0] if len(axes) == 1 else axes or None)

    def astype(self, dtype: DTypeLike) -> Tensor:
        return OPERATIONS["astype"].apply(self, dtype=dtype)

    def clip(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        return OPERATIONS["clip"].apply(self, min, max)

    def sum(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return OPERATIONS["sum"].apply(self, axis=axis, keepdims=keepdims)

    def max(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return OPERATIONS["max"].apply(self, axis=axis, keepdims=keepdims)

    def min(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        return -(-self).max(axis, keepdims)

    def mean(self, axis: Axis = None, keepdims: bool = False) -> Tensor:
        total = self.sum(axis, keepdims)
        return total / (self.size // max(total.size, 1))

    def var(self, axis: Axis = None, keepdims: bool = False, ddof: int = 0) -> Tensor:
        total = ((self - self.mean(axis, keepdims=True)) ** 2).sum(axis, keepdims)
        return total / (self.size // max(total.size, 1) - ddof)

    def std(self, axis: Axis = None, keepdims: bool = False, ddof: int = 0) -> Tensor:
        return self.var(axis, keepdims, ddof) ** 0.5

    def item(self) -> float:
        return float(self.data.item())

    __float__ = item

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __bool__(self) -> bool:
        return bool(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        numbers = np.array2string(self.data, separator=", ", prefix="Tensor(")
        return f"Tensor({numbers}{', requires_grad=True' if self.requires_grad else ''})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self.requires_grad:
            raise TypeError("an array would lose this tensor's gradient; use .data for its value")
        return np.array(self.data, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Send `array / tensor` and `np.exp(tensor)` to the operation of the same name."""
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in _COMPARISONS:
            return ufunc(*map(_snapshot, inputs))
        operation = OPERATIONS.get(ufunc.__name__)
        return operation.apply(*inputs) if operation else NotImplemented
