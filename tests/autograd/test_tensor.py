"""Edge cases that autograds are known to get wrong."""

import gc
import operator
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

import minigate.autograd as ag
from minigate.autograd import Tensor


def run(function, value):
    leaf = Tensor(value, requires_grad=True)
    result = function(leaf)
    result.sum().backward()
    return result.data, leaf.grad


@pytest.mark.parametrize(("shape", "expected"), [((3,), [2, 2, 2]), ((2, 1), [[3], [3]]), ((), 6)])
def test_broadcast_gradient_has_the_shape_of_its_input(shape, expected):
    gradient = run(lambda a: a + np.ones((2, 3)), np.zeros(shape))[1]
    assert_array_equal(gradient, np.array(expected, float), strict=True)


def test_repeated_indices_add_up():
    assert_array_equal(run(lambda a: a[[0, 0, 2]], [1, 2, 3])[1], [2, 0, 1])


def test_a_reused_node_passes_its_gradient_on_once():
    assert run(lambda a: (b := a * a) * b + b, 2) == (20, 36)


def test_a_deep_graph_needs_no_recursion():
    assert run(lambda a: sum([1] * 5000, a), 0) == (5000, 1)


def test_backward_twice_adds_up_in_leaves_only():
    a = Tensor(2, requires_grad=True)
    b = a * a
    c = 3 * b
    c.backward()
    assert a.grad == 12
    c.backward()
    assert (a.grad, b.grad) == (24, None)
    a.zero_grad()
    assert a.grad is None


def test_leaves_do_not_share_a_gradient():
    a, b = Tensor([1], requires_grad=True), Tensor([1], requires_grad=True)
    (a + b).backward()
    a.grad *= 5
    assert b.grad == 1


@pytest.mark.parametrize(
    ("operation", "value", "gradient"),
    [
        (operator.truediv, [0.5, 0.5], [-0.25, -0.125]),
        (operator.add, [3, 6], [1, 1]),
        (operator.sub, [-1, -2], [-1, -1]),
        (operator.mul, [2, 8], [1, 2]),
        (operator.matmul, 10, [1, 2]),
        (operator.pow, [1, 16], [0, 16 * np.log(2)]),
    ],
)
@pytest.mark.parametrize("left", [np.array([1.0, 2.0]), [1, 2], (1, 2)])
def test_an_array_on_the_left_gives_a_tensor(operation, value, gradient, left):
    found = run(lambda a: operation(left, a), [2, 4])
    assert_allclose(found[0], value)
    assert_allclose(found[1], gradient)


@pytest.mark.parametrize(
    ("branch", "slope"),
    [
        (ag.sqrt, 0.25),
        (ag.log, 0.25),
        (lambda a: a**0.5, 0.25),
        (lambda a: ag.sqrt(a) * a, 3),
        (lambda a: ag.sin(ag.sqrt(a)), np.cos(2) / 4),
        (lambda a: 1 / (a + 1), -0.04),
    ],
)
def test_nan_in_an_unused_branch_does_not_leak(branch, slope):
    with np.errstate(invalid="ignore", divide="ignore"):
        value, gradient = run(lambda a: ag.where(a > 0, branch(a), 0), [-1, 4])
    assert value[0] == 0
    assert_allclose(gradient, [0, slope])


def test_nan_in_a_used_branch_is_not_hidden():
    with np.errstate(invalid="ignore"):
        assert np.isnan(run(ag.sqrt, -1)[1])


@pytest.mark.parametrize(
    ("function", "at"),
    [(lambda a: a**0, 0), (lambda a: a**2, 0), (ag.norm, [0, 0]), (Tensor.std, [1, 1, 1])],
)
def test_flat_points_have_gradient_zero(function, at):
    assert_array_equal(run(function, at)[1], np.zeros_like(at))


def test_ties_share_the_gradient():
    assert_array_equal(run(Tensor.max, [3, 1, 3])[1], [0.5, 0, 0.5])
    assert_array_equal(run(Tensor.min, [1, 1, 3])[1], [0.5, 0.5, 0])
    assert_array_equal(run(lambda a: ag.maximum(a, 1), [0, 1, 2])[1], [0, 0.5, 1])


def test_clip_lets_a_value_on_its_edge_move():
    assert_array_equal(run(lambda a: a.clip(0, 1), [-1, 0, 0.5, 1, 2])[1], [0, 1, 1, 1, 0])
    assert_array_equal(run(lambda a: a.clip(None, 1), [-1, 2]), [[-1, 1], [1, 0]])


def test_large_inputs_do_not_overflow():
    assert_array_equal(run(ag.sigmoid, [-800, 800]), [[0, 1], [0, 0]])
    assert_array_equal(run(ag.softmax, [-800, 800]), [[0, 1], [0, 0]])
    assert_array_equal(run(ag.softplus, [-800, 800]), [[0, 800], [0, 1]])


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_changing_an_input_afterwards_does_not_change_the_gradient(wrap):
    a, w = Tensor([1], requires_grad=True), wrap(np.array([2.0]))
    c = a * w
    ag.value_of(w)[0] = 9
    c.backward()
    assert a.grad == 2


def test_changing_an_index_or_a_result_afterwards_is_safe():
    a, key = Tensor([1, 2], requires_grad=True), np.array([0])
    c = ag.exp(a[key])
    key[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        c.data[0] = 9
    c.backward()
    assert_allclose(a.grad, [np.e, 0])


def test_a_graph_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        inner = ag.exp(Tensor([1], requires_grad=True))
        result, reference = (inner * inner).sum(), weakref.ref(inner)
        result.backward()
        del inner, result
        assert reference() is None
    finally:
        gc.enable()


def test_straight_through_has_the_hard_value_and_the_soft_gradient():
    logits = np.array([-0.3, 0.1, 2.7])
    value, gradient = run(lambda a: ag.straight_through(a > 0, ag.sigmoid(a)), logits)
    assert_array_equal(value, [0, 1, 1])
    assert_array_equal(gradient, run(ag.sigmoid, logits)[1])


@pytest.mark.parametrize("method", ["sum", "mean", "max", "min", "var", "std"])
@pytest.mark.parametrize("options", [{}, {"axis": -1}, {"axis": (0, 2), "keepdims": True}])
def test_reductions_follow_numpy(method, options):
    values = np.random.default_rng(0).normal(size=(2, 3, 4))
    expected = getattr(values, method)(**options)
    assert_allclose(getattr(Tensor(values), method)(**options).data, expected, strict=True)
    assert ag.gradcheck(lambda x: getattr(x, method)(**options), values)


def test_numpy_functions_keep_the_gradient_or_refuse():
    assert_allclose(run(np.exp, [0, 1])[1], [1, np.e])
    assert_allclose(run(lambda a: ag.where(a > 0, a, 0), [0, 1])[1], [0, 1])
    assert_allclose(run(lambda a: ag.stack([[5, 5], np.square(a)]), [0, 1])[1], [0, 2])
    assert_allclose(run(lambda a: ag.norm(ag.concatenate([a, [4]])), [3])[1], [0.6])
    for function in (np.arcsinh, np.sort, np.mean, np.cumsum):
        with pytest.raises(TypeError):
            function(Tensor([1.0], requires_grad=True))


def test_a_leaf_is_not_silently_replaced():
    w = Tensor([1.0], requires_grad=True)
    with pytest.raises(TypeError, match=r"\.data"):
        w -= 1
    total = w.sum()
    total += 1
    assert f"{total:.1f}" == "2.0"


def test_misuse_is_named():
    with pytest.raises(ValueError, match="real numbers"):
        Tensor(["a"])
    with pytest.raises(ValueError, match="requires_grad"):
        Tensor([1]).sum().backward()


def test_defaults_and_negative_axes_follow_numpy():
    values = np.random.default_rng(0).normal(size=(2, 3, 4))
    tensor = Tensor(values)
    assert_allclose(tensor.var(1, ddof=1).data, values.var(1, ddof=1))
    assert_array_equal(tensor.ravel().data, values.ravel())
    assert_array_equal(ag.stack([tensor, -tensor]).data, [values, -values])
    assert_allclose(ag.log_softmax(tensor).data, log_softmax(values, axis=-1))
    assert ag.gradcheck(lambda x: x.transpose(-1, 0, -2), values)
    with pytest.raises(TypeError):
        np.add.reduce(tensor)
    with pytest.raises(ValueError, match="floats, not bool"):
        tensor.astype(bool)


def test_each_gradient_function_runs_once_however_often_its_result_is_used(monkeypatch):
    monkeypatch.setattr(ag.tensor, "OPERATIONS", dict(ag.OPERATIONS))
    calls = []

    @ag.op()
    def watched(x):
        return x, (lambda g: calls.append(g) or g,)

    shared = watched(leaf := Tensor(1.0, requires_grad=True))
    (shared * 2 * 3 + shared).backward()
    assert (calls, leaf.grad) == ([7], 7)


def test_a_gradient_takes_the_type_and_shape_of_its_input(monkeypatch):
    monkeypatch.setattr(ag.tensor, "OPERATIONS", dict(ag.OPERATIONS))
    assert run(lambda a: a.astype(np.float32), [1.0])[1].dtype == np.float64

    @ag.op()
    def short(x):
        return x, (lambda g: g[:2],)

    with pytest.raises(ValueError, match=r"shape \(2,\) does not fit"):
        run(short, [1, 2, 3])
