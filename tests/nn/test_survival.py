import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

from minigate.autograd import Tensor
from minigate.nn import cox_loss
from minigate.nn.survival import martingale_residuals


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@given(rows=st.integers(4, 40), times=st.integers(1, 50), seed=st.integers(0, 2**32 - 1))
def test_value_and_gradient_agree_with_statsmodels(ties, rows, times, seed):
    rng = np.random.default_rng(seed)
    X, w = rng.normal(size=(rows, 3)), Tensor(rng.normal(size=3), requires_grad=True)
    time, event = rng.integers(times, size=rows) + 1.0, rng.random(rows) < 0.7
    event[0] = True
    log_likelihood = cox_loss(X @ w, np.column_stack([time, event]), ties) * -event.sum()
    log_likelihood.backward()
    peer = PHReg(time, X, event, ties=ties)
    assert log_likelihood.item() == pytest.approx(peer.loglike(w.data), rel=1e-10)
    assert_allclose(w.grad, peer.score(w.data), atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_risks_do_not_overflow(dtype):
    risks = Tensor([-1000, 1000, 0], requires_grad=True, dtype=dtype)
    loss = cox_loss(risks, [[1, 1], [2, 1], [3, 1]])
    loss.backward()
    assert loss.item() == pytest.approx(2000 / 3)
    assert_allclose(risks.grad, [-1 / 3, 1 / 3, 0], atol=1e-6)


def test_a_batch_with_no_events_teaches_nothing():
    risks = Tensor([1.0, 2.0], requires_grad=True)
    loss = cox_loss(risks, [[1, 0], [2, 0]])
    loss.backward()
    assert (loss.item(), list(risks.grad)) == (0, [0, 0])


def test_martingale_residuals_are_events_less_the_cumulative_hazard():
    target = np.array([[1, 1], [2, 0], [3, 1]])
    assert_allclose(martingale_residuals(np.zeros(3), target), [2 / 3, -1 / 3, -1 / 3])


def test_wrong_shapes_and_ties():
    with pytest.raises(ValueError, match=r"\(3, 2\) and \(3, 2\)"):
        cox_loss(np.ones((3, 2)), np.ones((3, 2)))
    with pytest.raises(ValueError, match="row 1 has 2"):
        cox_loss(np.ones(2), [[5, 1], [6, 2]])
    with pytest.raises(ValueError, match="ties must be"):
        cox_loss(np.ones(3), np.ones((3, 2)), "exact")
