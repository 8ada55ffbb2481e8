import numpy as np
from numpy.testing import assert_allclose

from minigate.autograd import Tensor
from minigate.nn import AdamW, SharedMomentum


def test_adamw_follows_the_published_update_even_when_rows_are_dropped():
    rng = np.random.default_rng(0)
    matrix, bias = Tensor(rng.normal(size=(3, 2))), Tensor(rng.normal(size=2))
    optimizer = AdamW([matrix, bias], rate=0.1, decay=0.5)
    expected, m, v = np.vstack([matrix.data, bias.data]), np.zeros((4, 2)), np.zeros((4, 2))
    for t in range(1, 8):
        if t == 4:
            optimizer.keep_rows(matrix, np.array([True, False, True]))
            expected, m, v = (np.delete(each, 1, axis=0) for each in (expected, m, v))
        g = rng.normal(size=expected.shape)
        optimizer.step({matrix: g[:-1], bias: g[-1]})
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        update = m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        expected = expected - 0.1 * (update + 0.5 * expected)
        assert_allclose(np.vstack([matrix.data, bias.data]), expected)


def test_shared_momentum_moves_each_element_in_proportion_to_its_gradient():
    gates = Tensor([0.0, 0.0])
    SharedMomentum(gates, rate=1.0).step({gates: np.array([-1.0, 7.0])})
    assert_allclose(gates.data, [0.02, -0.14])
