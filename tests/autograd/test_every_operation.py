"""Every registered operation, and whole graphs of them, against finite differences."""

import inspect
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import minigate.autograd as ag
import minigate.nn  # noqa: F401  (It registers operations too.)
from minigate.autograd import OPERATIONS, Tensor, gradcheck

seeds = st.integers(0, 2**32 - 1)
sides = st.integers(1, 4)
shapes = arrays.array_shapes(min_dims=1, max_dims=3, max_side=4)


def axes_of(shape):
    return st.integers(-len(shape), len(shape) - 1)


# Each strategy draws the shapes of an operation's tensors, and its other arguments.
@st.composite
def reduction(draw):
    shape = draw(shapes)
    axis = draw(st.none() | axes_of(shape) | arrays.valid_tuple_axes(len(shape)))
    return [shape], {"axis": axis, "keepdims": draw(st.booleans())}


@st.composite
def joined(draw):
    shape = draw(shapes)
    axis = draw(axes_of(shape))
    at, lengths = axis % len(shape), draw(st.lists(sides, min_size=1, max_size=3))
    return [(*shape[:at], length, *shape[at + 1 :]) for length in lengths], {"axis": axis}


def one_tensor(name, option):
    return shapes.flatmap(lambda shape: option(shape).map(lambda value: ([shape], {name: value})))


def keys(shape):
    mask = arrays.arrays(bool, shape[:1])
    return (
        arrays.basic_indices(shape, allow_newaxis=True) | mask | arrays.integer_array_indices(shape)
    )


def orders(shape):
    return st.none() | st.permutations(range(len(shape))) | st.permutations(range(-len(shape), 0))


def symmetric_matrix(side, seed):
    half = np.random.default_rng(seed).normal(size=(side, side))
    return [(side,)], {"matrix": half + half.T}


def tied_times(rows, ties, seed):
    rng = np.random.default_rng(seed)
    return [(rows,)], {
        "time": rng.integers(4, size=rows),
        "event": rng.random(rows) < 0.7,
        "ties": ties,
    }


same_shapes = shapes.map(lambda shape: ([shape, shape], {}))
CALLS = {
    "matmul": arrays.mutually_broadcastable_shapes(
        signature=np.matmul.signature, max_dims=2, max_side=3
    ).map(lambda drawn: (drawn.input_shapes, {})),
    "sum": reduction(),
    "max": reduction(),
    "log_softmax": one_tensor("axis", lambda shape: st.none() | axes_of(shape)),
    "reshape": one_tensor("shape", lambda shape: st.sampled_from([-1, shape[::-1], (1, -1)])),
    "transpose": one_tensor("axes", orders),
    "index": one_tensor("key", keys),
    "join": joined(),
    "dense": st.builds(lambda n, d, h: ([(n, d), (d, h), (h,)], {}), sides, sides, sides),
    "scale_rows": st.builds(lambda d, run, h: ([(d * run, h), (d,)], {}), sides, sides, sides),
    "mse": same_shapes,
    "logistic_loss": same_shapes,
    "cross_entropy": same_shapes,
    "quadratic_form": st.builds(symmetric_matrix, sides, seeds),
    "partial_likelihood": st.builds(
        tied_times, st.integers(1, 9), st.sampled_from(["efron", "breslow"]), seeds
    ),
}


def broadcasting(name):
    """Any other operation must broadcast all its positional arguments, or this test fails."""
    parameters = inspect.signature(OPERATIONS[name].apply).parameters.values()
    count = sum(parameter.kind is not parameter.KEYWORD_ONLY for parameter in parameters)
    drawn = arrays.mutually_broadcastable_shapes(num_shapes=count, max_dims=3, max_side=3)
    return drawn.map(lambda drawn: (drawn.input_shapes, {}))


def spread_values(shapes, seed):
    """Values that stay clear of zero and of each other, where kinks and ties are."""
    rng, sizes = np.random.default_rng(seed), [math.prod(shape) for shape in shapes]
    total = sum(sizes)
    values = (rng.permutation(total) + rng.uniform(0.2, 0.8, total)) * 2 / total
    parts = np.split(values * rng.choice([-1, 1], total), np.cumsum(sizes))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]


def draw_call(data, name):
    drawn, options = data.draw(CALLS[name] if name in CALLS else broadcasting(name))
    operation = OPERATIONS[name]
    values = [operation.domain(value) for value in spread_values(drawn, data.draw(seeds))]
    if name == "where":
        return lambda a, b: operation.apply(values[0] > 0, a, b), values[1:]
    return lambda *tensors: operation.apply(*tensors, **options), values


@pytest.mark.parametrize("name", list(OPERATIONS))
@given(data=st.data())
def test_gradient_agrees_with_finite_differences(name, data):
    function, values = draw_call(data, name)
    assert gradcheck(function, *values, random_state=data.draw(seeds))


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name != "astype"])
@settings(max_examples=8)
@given(data=st.data())
def test_float32_stays_float32(name, data):
    function, values = draw_call(data, name)
    tensors = [Tensor(value, requires_grad=True, dtype=np.float32) for value in values]
    result = (2 - function(*tensors) * 0.5 + np.float64(1)) / 3
    result.backward()
    assert {result.dtype, *(tensor.grad.dtype for tensor in tensors)} == {np.dtype(np.float32)}


@pytest.mark.parametrize("name", [name for name in OPERATIONS if hasattr(np, name)])
@settings(max_examples=10)
@given(data=st.data())
def test_value_agrees_with_numpy(name, data):
    drawn, options = data.draw(CALLS[name] if name in CALLS else broadcasting(name))
    values = [OPERATIONS[name].domain(value) for value in spread_values(drawn, data.draw(seeds))]
    others = {"reshape": [options.get("shape")], "astype": [np.float64]}.get(name)
    reference = getattr(np, name)
    expected = (
        reference(np.asarray(values[0]), *others) if others else reference(*values, **options)
    )
    np.testing.assert_allclose(OPERATIONS[name].apply(*values, **options).data, expected)


# Steps that are smooth everywhere and keep a 3 × 3 shape, so that any of them can follow any other.
STEPS = [
    lambda a, b: a + b[0],
    lambda a, b: a * b.sum(axis=1, keepdims=True),
    lambda a, b: a / (1 + b * b),
    lambda a, b: a @ b.T,
    lambda a, b: ag.tanh(a - b),
    lambda a, b: ag.softmax(a, axis=0) * b,
    lambda a, b: ag.normal_cdf(a) ** ag.sigmoid(b),
    lambda a, b: ag.log(1 + ag.softplus(a)) - b.mean(),
    lambda a, b: ag.concatenate([a, b])[[0, 4, 4]],
    lambda a, b: ag.stack([a, b], axis=-1).var(axis=2),
    lambda a, b: ag.minimum(a, b.T + 0.3) + ag.norm(2 + ag.sin(b), axis=0),
    lambda a, b: ag.where(np.eye(3, dtype=bool), ag.cos(a), b.reshape(9)[::-1].reshape(3, 3)),
]
picks = st.integers(0, 20)


@settings(max_examples=120)
@given(st.lists(st.tuples(st.sampled_from(STEPS), picks, picks), min_size=1, max_size=10), seeds)
def test_random_graph(program, seed):
    def run(*nodes):
        nodes = list(nodes)
        for step, left, right in program:
            nodes.append(step(nodes[-1 - left % len(nodes)], nodes[-1 - right % len(nodes)]))
        return ag.stack(nodes)

    values = np.random.default_rng(seed).uniform(-1, 1, (3, 3, 3))
    with np.errstate(all="ignore"):
        assume(np.abs(run(*map(Tensor, values)).data).max() < 10)  # Past that, rounding wins.
    assert gradcheck(run, *values, atol=1e-6, random_state=seed)
