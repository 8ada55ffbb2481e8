import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minigate.nn import StochasticGate


@pytest.mark.parametrize(("columns", "expected"), [(10, 0.841345), (1000, 84.134475)])
def test_penalty_is_a_sum(columns, expected):
    gate = StochasticGate(columns)
    penalty = 0.1 * gate.penalty()
    penalty.backward()
    assert penalty.item() == pytest.approx(expected, abs=1e-6)
    assert_allclose(gate.parameter.grad, 0.048394, atol=1e-6)


@pytest.mark.parametrize("mu", [-0.5, 0.0, 0.7])
def test_openness_is_the_chance_of_a_sample_above_zero(mu):
    gate = StochasticGate(100_000, mu=mu)
    z = gate.sample(gate.noise(np.random.default_rng(0))).data
    assert (z > 0).mean() == pytest.approx(gate.openness()[0], abs=0.005)
    assert (z.min(), z.max()) == (0, 1)


def test_shift_take_and_inference():
    gate = StochasticGate(3)
    gate.shift(np.array([-1, 0, 1]))
    subset = gate.take(np.array([2, 1]))
    subset.shift(-0.25)
    assert_array_equal(gate.inference(), [0, 0.5, 1])
    assert_array_equal(subset.parameter.data, [1.25, 0.25])


@pytest.mark.parametrize("sigma", [0, -1, np.nan])
def test_bad_sigma(sigma):
    with pytest.raises(ValueError, match="sigma"):
        StochasticGate(3, sigma=sigma)
