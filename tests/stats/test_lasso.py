import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LassoLars
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import scale

from minigate import LassoSelector, lasso_path
from minigate.stats import lasso
from minigate.stats.lasso_path import LassoProblem
from minigate.work import Workers

x, y, g = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 4, 6]), np.array([0, 0, 0, 1, 1, 1])
tables = {
    "rows": st.integers(10, 60),
    "columns": st.integers(1, 80),
    "share": st.floats(0.01, 1.1),
    "seed": st.integers(0, 2**32 - 1),
}


def draw(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = (rng.normal(1, 1, (rows, columns)) + rng.normal(size=(rows, 1))) * rng.uniform(
        0.3, 3, columns
    )
    return X, X[:, :3].sum(axis=1) + rng.normal(size=rows)


def test_worked_values():
    def fit(columns, alpha, standardize=False):
        return LassoSelector(alpha=alpha, standardize=standardize).fit(np.column_stack(columns), y)

    assert_allclose([*fit([x], 1).coef_, fit([x], 1).intercept_], [0.542857, 1.6], atol=1e-6)
    assert fit([x], 2.583334).coef_ == 0 < fit([x], 2.583332).coef_
    assert_allclose(fit([x], 1, standardize=True).coef_, 0.300174, atol=1e-6)
    assert list(fit([x, x + 0.1 * g], 0.1).coef_) == [0, pytest.approx(0.833560, abs=1e-6)]


@given(**tables)
def test_the_linear_lasso_agrees_with_scikit_learn(rows, columns, share, seed):
    X, target = draw(rows, columns, seed)
    alpha = share * np.abs((target - target.mean()) @ X).max() / rows
    ours, peer = LassoSelector(alpha=alpha, standardize=False).fit(X, target), LassoLars(alpha)
    assert_allclose(ours.coef_, peer.fit(X, target).coef_, atol=1e-6)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-6)


@given(**tables)
def test_the_logistic_lasso_meets_the_conditions_for_a_minimum(rows, columns, share, seed):
    X, target = draw(rows, columns, seed)
    X, labels = scale(X), target > np.quantile(target, 0.7)
    alpha = share * np.abs(labels @ X).max() / rows
    fit = LassoSelector(alpha=alpha).fit(X, labels)
    residual, used = labels - expit(X @ fit.coef_ + fit.intercept_), fit.coef_ != 0
    assert residual.mean() == pytest.approx(0, abs=1e-8)
    assert_allclose((residual @ X / rows)[used], alpha * np.sign(fit.coef_[used]), atol=1e-8)
    assert np.all(np.abs(residual @ X / rows) <= alpha + 1e-6)


def test_the_path_starts_empty_and_each_fit_is_that_of_its_alpha(table):
    path = lasso_path(table.X, table.two)
    assert [list(fit.selected) for fit in (path[0], path[1], path[12])] == [[], [1], [0, 1]]
    assert path[-1].alpha == pytest.approx(path[0].alpha / 1000)
    assert_allclose(
        path[20].coef, LassoSelector(alpha=path[20].alpha).fit(table.X, table.two).coef_
    )
    assert lasso_path(table.X, np.digitize(table.two, [-1, 1]), [0.1])[0].coef.shape == (3, 6)


def test_cross_validation_agrees_with_scikit_learn():
    X, target = map(scale, draw(60, 30, 0))
    problem, cv = LassoProblem(X, target, False, True), KFold(4)
    with Workers().sharing(None) as runner:
        means = problem.cross_validate(list(cv.split(X)), None, runner).mean(axis=1)
    expected = [
        -cross_val_score(
            LassoLars(alpha), X, target, cv=cv, scoring="neg_mean_squared_error"
        ).mean()
        for alpha in problem.grid[: len(means)]
    ]
    assert_allclose(means, expected, rtol=1e-3)
    assert LassoSelector(k=3, cv=cv).fit(X, target).alpha_ == problem.grid[np.argmin(expected)]
    assert LassoSelector(cv=cv).fit(X, target).alpha_ > problem.grid[np.argmin(expected)]


def test_it_warns_only_if_the_gap_is_still_open(table, monkeypatch):
    LassoSelector(alpha=1e-9).fit(np.column_stack([table.X, table.X @ np.ones(6)])[:5], table.e[:5])
    monkeypatch.setattr(lasso, "_MOST_ROUNDS", 1)
    with pytest.warns(UserWarning, match="duality gap is still open"):
        LassoSelector(alpha=0.01).fit(table.X, table.two > 0)
    with pytest.raises(ValueError, match="alpha must be"):
        LassoSelector(alpha=0).fit(table.X, table.two)


@pytest.mark.parametrize("seed", range(5))
def test_a_skewed_target_or_an_outlier_hides_no_column(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 10))
    target = X[:, 0] + X[:, 1] + rng.normal(size=1000)
    for awkward in np.exp(target), np.append(target[:-1], 100):
        assert LassoSelector().fit(X, awkward).get_support()[:2].all()
