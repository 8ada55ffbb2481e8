import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minigate.autograd import Tensor, gradcheck
from minigate.nn import MLP, StochasticGate, cross_entropy, logistic_loss, mse, objective

sizes = st.integers(1, 4)


@pytest.mark.parametrize("loss", [mse, logistic_loss, cross_entropy])
@given(
    columns=sizes,
    hidden=st.lists(sizes, max_size=2),
    lam=st.floats(0, 2),
    seed=st.integers(0, 2**32 - 1),
)
def test_whole_gated_objective_with_frozen_noise(loss, columns, hidden, lam, seed):
    rng, outputs = np.random.default_rng(seed), 3 if loss is cross_entropy else 1
    model, gate = MLP(columns, hidden, outputs, rng), StochasticGate(columns)
    X, noise = rng.normal(size=(5, columns)), gate.noise(rng)
    y = np.eye(3)[rng.integers(3, size=5), :outputs]

    def as_function(mu, *parameters):
        gate.parameter, layers = mu, len(hidden) + 1
        model.weights, model.biases = parameters[:layers], parameters[layers:]
        return objective(model, gate, loss, X, y, noise, lam)

    start = [rng.normal(0.3, 0.5, each.shape) for each in (gate.parameter, *model.parameters())]
    assert gradcheck(as_function, *start)


def test_objective_is_the_loss_on_gated_inputs_plus_the_penalty():
    rng = np.random.default_rng(0)
    model, gate, X, y = (
        MLP(3, random_state=0),
        StochasticGate(3),
        rng.random((4, 3)),
        np.ones((4, 1)),
    )
    noise = np.array([-2, 0, 2])
    expected = np.mean((model(X * [0, 0.5, 1]).data - y) ** 2) + 0.1 * 3 * 0.8413447
    assert objective(model, gate, mse, X, y, noise, lam=0.1).item() == pytest.approx(expected)


def test_logistic_loss_does_not_overflow():
    logit = Tensor([-800], requires_grad=True)
    loss = logistic_loss(logit, [1])
    loss.backward()
    assert (loss.item(), logit.grad) == (800, -1)


def test_cross_entropy_is_the_mean_negative_log_probability():
    loss = cross_entropy(Tensor(np.log([[1, 3], [1, 1]])), np.eye(2))
    assert_allclose(loss.item(), (np.log(4) + np.log(2)) / 2)


@pytest.mark.parametrize("loss", [mse, logistic_loss, cross_entropy])
def test_a_column_is_never_broadcast_against_a_row(loss):
    x, y = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 4, 6])
    assert mse(Tensor(x), y).item() == pytest.approx(0.666667)
    with pytest.raises(ValueError, match=r"\(6, 1\).*\(6,\)"):
        loss(Tensor(x[:, None]), y)


def test_a_gate_of_the_wrong_length_is_an_error():
    with pytest.raises(ValueError, match="2 values for 4 inputs"):
        MLP(4)(np.ones((1, 4)), np.ones(2))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_network_follows_the_precision_of_its_input(dtype):
    assert MLP(2)(np.ones((3, 2), dtype), StochasticGate(2).sample(np.zeros(2))).dtype == dtype
