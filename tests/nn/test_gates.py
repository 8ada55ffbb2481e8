from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from minigate.autograd import Tensor, gradcheck
from minigate.nn import CorrelatedGate, GumbelGate, L1Gate, StochasticGate, StraightThroughGate

together = partial(CorrelatedGate, mode="together")
ALL = [StochasticGate, StraightThroughGate, GumbelGate, CorrelatedGate, together, L1Gate]
seeds, sizes = st.integers(0, 2**32 - 1), st.integers(1, 5)


def scattered(make, columns, seed):
    """A gate in a random state, and a draw of its noise."""
    rng, gate = np.random.default_rng(seed), make(columns)
    gate.observe(rng.normal(size=(8, columns)))
    gate.parameter.data = rng.normal(0.2, 0.7, gate.parameter.shape)
    return gate, gate.noise(rng)


def check(gate, method, *arguments):
    def as_function(parameter):
        gate.parameter = parameter
        return method(*arguments)

    return gradcheck(as_function, gate.parameter.data)


@pytest.mark.parametrize("make", ALL)
@given(columns=sizes, seed=seeds)
def test_the_gradient_of_the_penalty(make, columns, seed):
    gate, _ = scattered(make, columns, seed)
    assert check(gate, gate.penalty)


@pytest.mark.parametrize("make", [StochasticGate, CorrelatedGate, L1Gate])
@given(columns=sizes, seed=seeds)
def test_the_gradient_of_a_soft_sample(make, columns, seed):
    gate, noise = scattered(make, columns, seed)
    assert check(gate, gate.sample, noise)


def gumbel_soft(logits, noise, temperature):
    return softmax((logits - np.log(-np.log(noise))) / temperature, axis=1)[:, 1]


@pytest.mark.parametrize(
    ("make", "soft"),
    [
        (StraightThroughGate, lambda logits, _: expit(logits)),
        (GumbelGate, partial(gumbel_soft, temperature=1)),
        (partial(GumbelGate, temperature=0.3), partial(gumbel_soft, temperature=0.3)),
    ],
)
@given(columns=sizes, seed=seeds)
def test_a_hard_sample_has_the_gradient_of_the_soft_one(make, soft, columns, seed):
    gate, noise = scattered(make, columns, seed)
    logits, cotangent = gate.parameter.data, np.random.default_rng(seed).normal(size=columns)
    z = gate.sample(noise)
    z.backward(cotangent)
    assert_array_equal(z.data, soft(logits, noise) > 0.5)
    for at, step in zip(np.ndindex(logits.shape), 1e-6 * np.eye(logits.size), strict=True):
        ahead, behind = (soft(logits + s.reshape(logits.shape), noise) for s in (step, -step))
        assert gate.parameter.grad[at] == pytest.approx(
            cotangent @ (ahead - behind) / 2e-6, abs=1e-7
        )


@pytest.mark.parametrize(
    ("make", "chance"),
    [
        (partial(StochasticGate, mu=-0.5), 0.158655),
        (partial(StochasticGate, mu=0.7, sigma=1), 0.758036),
        (partial(CorrelatedGate, mu=0.25), 0.691462),
        (partial(GumbelGate, logits=(1, 0)), 0.268941),
        (partial(GumbelGate, logits=(-1, 1), temperature=0.01), 0.880797),
    ],
)
def test_openness_is_the_chance_of_a_sample_above_zero(make, chance):
    gate = make(100_000)
    z = gate.sample(gate.noise(np.random.default_rng(0))).data
    assert_allclose(gate.openness(), chance, atol=1e-6)
    assert (z > 0).mean() == pytest.approx(chance, abs=0.005)
    assert (z.min(), z.max()) == (0, 1)


@pytest.mark.parametrize(
    ("make", "parameter", "inference", "penalty"),
    [
        (StochasticGate, [-0.5, 0.5, 1.5], [0, 0.5, 1], 1.998650),
        (StraightThroughGate, [-1, 0, 2], [0, 0, 1], 1.649738),
        (GumbelGate, [[1, 0], [3, 3], [0, 2]], [0, 0, 1], 1.649738),
        (L1Gate, [-2, 0.05, 0.5], [-2, 0, 0.5], 2.55),
    ],
)
def test_worked_values(make, parameter, inference, penalty):
    gate = make(3)
    gate.parameter = Tensor(parameter, requires_grad=True)
    assert_array_equal(gate.inference(), inference)
    assert gate.penalty().item() == pytest.approx(penalty, abs=1e-6)


@pytest.mark.parametrize(("columns", "expected"), [(10, 0.841345), (1000, 84.134475)])
def test_penalty_is_a_sum(columns, expected):
    gate = StochasticGate(columns)
    penalty = 0.1 * gate.penalty()
    penalty.backward()
    assert penalty.item() == pytest.approx(expected, abs=1e-6)
    assert_allclose(gate.parameter.grad, 0.048394, atol=1e-6)


@pytest.mark.parametrize("make", ALL)
def test_gates_start_open(make):
    assert np.all(make(3).inference() > 0)


@pytest.mark.parametrize("make", ALL)
@given(seed=seeds)
def test_one_rule_decides_selection_and_inference(make, seed):
    gate, _ = scattered(make, 20, seed)
    assert_array_equal(gate.inference() != 0, gate.openness() > 0.5)


@pytest.mark.parametrize("make", ALL)
def test_shift_and_take(make):
    gate = make(3)
    gate.shift(np.array([-0.3, 0, 0.3]))
    openness, subset = gate.openness(), gate.take(np.array([2, 1]))
    assert openness[0] < openness[1] < openness[2]
    assert_array_equal(subset.openness(), openness[[2, 1]])
    subset.shift(-5)
    assert subset.openness().max() < 0.05
    assert_array_equal(gate.openness(), openness)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gumbel_noise_of_exactly_zero_or_one(dtype):
    gate = GumbelGate(4, temperature=1e-3)
    gate.parameter.data = gate.parameter.data.astype(dtype)
    z = gate.sample(np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype))
    z.backward()
    assert_array_equal(z.data, np.array([1, 1, 0, 1], dtype), strict=True)
    assert np.isfinite(gate.parameter.grad).all()


def test_the_temperature_cools():
    gate = GumbelGate(1)
    gate.temperature = 2
    gate.anneal(1)
    assert gate.temperature == pytest.approx(0.2)


@pytest.mark.parametrize("value", [0, -1, np.nan])
def test_a_bad_scale_is_named(value):
    with pytest.raises(ValueError, match="temperature"):
        GumbelGate(3, temperature=value)
    with pytest.raises(ValueError, match="temperature"):
        GumbelGate(3, schedule=lambda progress: value).anneal(0.5)
    with pytest.raises(ValueError, match="sigma"):
        StochasticGate(3, sigma=value)
    with pytest.raises(ValueError, match="threshold"):
        L1Gate(3, threshold=value)


def test_the_l1_gate_is_half_open_at_its_threshold():
    gate = L1Gate(4, threshold=0.1)
    gate.parameter.data = np.array([0, -0.1, 0.1, 0.3])
    assert_allclose(gate.openness(), [0, 0.5, 0.5, 0.9])
