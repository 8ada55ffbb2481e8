import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import minmax_scale, scale

from minigate import DivergenceError, GDRegressor, gradient_descent, mse_gradient, ols
from minigate.autograd import Tensor

x, y = np.arange(1.0, 7)[:, None], np.array([1.0, 3, 2, 5, 4, 6])
seeds = st.integers(0, 2**32 - 1)


def test_the_worked_cases():
    assert_allclose(
        mse_gradient([[1, 1, 2], [1, 3, 4], [1, 5, 6]], [2, 7, 10], [0, 1, 1]), [2 / 3, 2, 8 / 3]
    )
    row = np.array([1, 1.5, 2, -1.2])
    assert_allclose(mse_gradient([row], [2], [0.5] * 4), [-0.35, -0.525, -0.7, 0.42])
    assert_allclose(mse_gradient([row], [2], [0.59] * 4), -0.053 * row)
    step = gradient_descent(
        lambda theta: mse_gradient([row], [2], theta), [0.5] * 4, stop="epochs", max_epochs=1
    )
    assert_allclose(step.theta, [0.535, 0.5525, 0.57, 0.458])


@given(rows=st.integers(1, 9), columns=st.integers(1, 5), seed=seeds)
def test_the_gradient_agrees_with_the_autograd_and_finite_differences(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X, target, theta = (
        rng.normal(size=(rows, columns)),
        rng.normal(size=rows),
        rng.normal(size=columns),
    )

    def cost(theta):
        return ((X @ theta - target) ** 2).sum() / (2 * rows)

    cost(leaf := Tensor(theta, requires_grad=True)).backward()
    differences = [(cost(theta + h) - cost(theta - h)) / 2e-5 for h in 1e-5 * np.eye(columns)]
    assert_allclose(mse_gradient(X, target, theta), leaf.grad, atol=1e-12)
    assert_allclose(mse_gradient(X, target, theta), differences, atol=1e-8)


def test_descent_on_any_function():
    result = gradient_descent(lambda t: 2 * (t - 3), 10, cost=lambda t: (t - 3) ** 2)
    assert (result.theta, result.stop_reason) == (pytest.approx(3, abs=1e-6), "gradient")
    assert_allclose(result.cost_history[:2], [5.6**2, 4.48**2])
    assert_allclose(gradient_descent(np.sinh, size=3, random_state=0).theta, [0, 0, 0], atol=1e-6)
    with pytest.raises(DivergenceError, match=r"diverged.*learning rate 1\.5"):
        gradient_descent(lambda t: 2 * t, 1, learning_rate=1.5)
    with pytest.warns(UserWarning, match="not converged after 1000"):
        gradient_descent(lambda t: 2 * t, 1, learning_rate=1.01)


@pytest.mark.parametrize("scaling", ["zscore", "minmax", None])
@given(rows=st.integers(3, 40), columns=st.integers(1, 8), seed=seeds)
def test_every_epoch_is_that_of_the_plain_loop(scaling, rows, columns, seed):
    rng = np.random.default_rng(seed)
    X, target = rng.normal(2, 3, (rows, columns)), rng.normal(5, 2, rows)
    model = GDRegressor(stop="epochs", max_epochs=20, scaling=scaling).fit(X, target)
    scaled = {"zscore": scale, "minmax": minmax_scale, None: np.asarray}[scaling](X)
    A, theta, costs = np.column_stack([np.ones(rows), scaled]), np.zeros(columns + 1), []
    assert model.learning_rate_ == pytest.approx(1 / np.linalg.eigvalsh(A.T @ A / rows)[-1])
    for _ in range(20):
        theta -= model.learning_rate_ * A.T @ (A @ theta - target) / rows
        costs.append(np.mean((A @ theta - target) ** 2) / 2)
    assert_allclose(model.cost_history_, costs, rtol=1e-9, atol=1e-15)
    assert_allclose(model.predict(X), A @ theta, rtol=1e-9)
    assert np.diff(costs).max() < 1e-12


@pytest.mark.parametrize("scaling", ["zscore", "minmax"])
@pytest.mark.parametrize(
    ("factor", "y_factor", "y_offset"), [(1e6, 1, 0), (1, 1e-9, 0), (1, 1, 1e8)]
)
def test_the_defaults_reach_least_squares_at_any_scale(scaling, factor, y_factor, y_offset):
    X, target = np.column_stack([x * factor, np.full(6, 0.1)]), y * y_factor + y_offset
    model = GDRegressor(scaling=scaling).fit(X, target)
    assert_allclose([model.intercept_, *model.coef_], ols(X, target).coef, rtol=1e-4)
    assert model.stop_reason_ == "gradient"


def test_each_stopping_rule(table):
    X, target = table.X + 2 * table.X[:, :1], table.two
    by_cost = GDRegressor(stop="cost", tol=1e-3).fit(X, target)
    assert list(-np.diff(by_cost.cost_history_)[-2:] < 1e-3) == [False, True]
    by_gradient = GDRegressor(tol=1e-2, scaling=None).fit(X, target)
    theta, A = [by_gradient.intercept_, *by_gradient.coef_], np.column_stack([np.ones(200), X])
    assert 0.9e-2 < np.linalg.norm(mse_gradient(A, target, theta)) < 1e-2
    fixed = GDRegressor(stop="epochs").fit(X, target)
    assert (len(fixed.cost_history_), fixed.stop_reason_, by_cost.stop_reason_) == (
        1000,
        "epochs",
        "cost",
    )


def test_validation_stops_at_the_lowest_held_out_error(table):
    (X, X_val), (target, y_val) = np.split(table.X, [10]), np.split(table.two + 3 * table.e, [10])
    model = GDRegressor(stop="validation").fit(X, target, validation=(X_val, y_val))
    before, at, after = (
        GDRegressor(stop="epochs", max_epochs=model.n_iter_ + more)
        .fit(X, target)
        .score(X_val, y_val)
        for more in (-1, 0, 1)
    )
    assert before < at == pytest.approx(model.score(X_val, y_val))
    assert (at > after, model.stop_reason_) == (True, "validation")
    assert GDRegressor(stop="validation").fit(table.X, table.two).score(table.X, table.two) > 0.99


@pytest.mark.parametrize("stop", ["gradient", "epochs", "validation"])
@pytest.mark.parametrize("rate", [10, 2.001])
def test_a_rate_that_diverges_names_the_largest_safe_one(stop, rate):
    with pytest.raises(ValueError, match=rf"diverged: the learning rate {rate} .* just under 2$"):
        GDRegressor(learning_rate=rate, stop=stop).fit(x, y)
    assert GDRegressor(learning_rate=1.99).fit(x, y).coef_ == pytest.approx(0.885714)


def test_unscaled_columns_say_that_they_did_not_converge():
    with pytest.warns(UserWarning, match="not converged after 50 epochs"):
        GDRegressor(scaling=None, max_epochs=50).fit(np.column_stack([x * 1000, y % 3]), y)


def test_frames_scikit_learn_and_mistakes(table):
    frame = pd.DataFrame(table.X, columns=list("abcdef"))
    assert cross_val_score(GDRegressor(), frame, table.two).min() > 0.99
    with pytest.raises(ValueError, match="column 0 is 'b'"):
        GDRegressor().fit(frame, table.two).predict(frame[list("bacdef")])
    for name, value in {"stop": "never", "scaling": "log", "tol": -1, "max_epochs": 0}.items():
        with pytest.raises(ValueError, match=f"{name} must be"):
            GDRegressor(**{name: value}).fit(x, y)
    with pytest.raises(ValueError, match=r"shape \(6, 1\).*theta 2"):
        mse_gradient(x, y, [0, 0])
