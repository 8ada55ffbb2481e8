"""The checker must catch gradients that are wrong."""

import numpy as np
import pytest

from minigate.autograd import OPERATIONS, GradientError, Tensor, gradcheck, op, sigmoid

SQUARE = np.array([[0.3, -1.2], [0.7, 2.0]])


@pytest.fixture
def planted():
    def make(value, *pullbacks):
        @op()
        def planted(*inputs):
            return value(*inputs), [lambda g, p=p: p(g, *inputs) for p in pullbacks]

        return planted

    yield make
    del OPERATIONS["planted"]


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        pytest.param(np.cos, lambda g, x: -g * np.sin(x), lambda g, x: g * np.sin(x), id="sign"),
        pytest.param(np.square, lambda g, x: g * 2 * x, lambda g, x: g * 2.001 * x, id="factor"),
        pytest.param(np.transpose, lambda g, x: g.T, lambda g, x: g, id="transposed"),
        pytest.param(np.exp, lambda g, x: g * np.exp(x), lambda g, x: np.exp(x), id="no chain"),
        pytest.param(np.negative, lambda g, x: -g, lambda g, x: g * np.nan, id="NaN"),
        pytest.param(np.abs, lambda g, x: g * np.sign(x), lambda g, x: g, id="one branch"),
    ],
)
def test_catches(planted, value, right, wrong):
    assert gradcheck(planted(value, right), SQUARE)
    with pytest.raises(GradientError):
        gradcheck(planted(value, wrong), SQUARE)


def test_names_the_input_and_the_element(planted):
    faulty = planted(np.add, lambda g, a, b: g, lambda g, a, b: g * [[1, 1], [0, 1]])
    with pytest.raises(GradientError, match=r"input 1, element \(1, 0\)") as caught:
        gradcheck(faulty, SQUARE, SQUARE)
    assert (caught.value.input, caught.value.element, caught.value.found) == (1, (1, 0), 0)


def test_a_gradient_of_the_wrong_shape_is_an_error(planted):
    with pytest.raises(ValueError, match=r"shape \(4,\) does not fit an input of \(2, 2\)"):
        gradcheck(planted(np.negative, lambda g, x: -g.ravel()), SQUARE)


def test_catches_a_gradient_that_was_cut_off():
    with pytest.raises(GradientError):
        gradcheck(lambda x: x.detach() * 2, SQUARE)


def test_leaves_its_inputs_alone():
    x = Tensor(SQUARE, requires_grad=True, dtype=np.float32)
    assert gradcheck(sigmoid, x)
    assert x.grad is None
    np.testing.assert_array_equal(x.data, SQUARE.astype(np.float32))


@pytest.mark.parametrize("values", [[1.0, 1e4], np.arange(300.0), [1e9]])
def test_large_values_pass_when_right_and_fail_when_wrong(planted, values):
    assert gradcheck(lambda x: (x**2).sum(), values)
    with pytest.raises(GradientError):
        gradcheck(lambda x: planted(np.square, lambda g, x: g * 2.001 * x)(x).sum(), values)
