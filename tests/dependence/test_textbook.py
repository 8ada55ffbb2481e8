"""Least squares and the filters keep their numbers, and say when those are unsafe."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import minigate as mg


@pytest.fixture
def clustered():
    rng = np.random.default_rng(0)
    groups = np.arange(40).repeat(rng.integers(1, 15, 40))
    drawn = rng.normal(size=(40, 6))[groups] + 0.5 * rng.normal(size=(len(groups), 6))
    return drawn[:, 1:], drawn[:, 0] + drawn[:, 1], groups


def robust(X, y, groups):
    return sm.OLS(y, X).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)


@pytest.mark.parametrize("intercept", [True, False])
def test_ols_agrees_with_statsmodels(clustered, intercept):
    X, y, groups = clustered
    ours = mg.ols(X, y, intercept, groups=groups)
    theirs = robust(sm.add_constant(X) if intercept else X, y, groups)
    assert_allclose([ours.stderr, ours.pvalues], [theirs.bse, theirs.pvalues], rtol=1e-8)
    assert_allclose([ours.f, ours.f_pvalue], [theirs.fvalue, theirs.f_pvalue], rtol=1e-8)
    assert_allclose(ours.intervals(), theirs.conf_int(), rtol=1e-8)


def test_pruning_agrees_with_statsmodels(clustered):
    X, y, groups = clustered
    left, expected = list(range(5)), np.zeros(5)
    while True:
        expected[left] = robust(sm.add_constant(X[:, left]), y, groups).pvalues[1:]
        if expected[left].max() < 0.05:
            break
        left.pop(expected[left].argmax())
    selector = mg.PValueSelector().fit(X, y, groups=groups)
    assert selector.get_support(True).tolist() == left
    assert_allclose(selector.pvalues_, expected, rtol=1e-7)


@pytest.mark.parametrize("fit", [mg.ols, mg.FilterSelector().fit, mg.PValueSelector().fit])
def test_unsafe_numbers_are_kept_with_a_warning(clustered, fit):
    def pvalues(result):
        return getattr(result, "pvalues_", getattr(result, "pvalues", None)).tolist()

    X, y, _ = clustered
    with pytest.warns(mg.DependentRowsWarning, match="count every row as independent"):
        found = pvalues(fit(X, y))
    assert found == pvalues(fit(X, y, groups=False))


def test_a_series_with_independent_errors_is_safe():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3)).cumsum(axis=0)
    assert mg.ols(X, X[:, 0] + rng.normal(size=1000)).note == ""


def test_one_pasted_row_is_safe(table):
    rows = [*range(200), 0]
    assert mg.ols(table.X[rows], table.two[rows]).note == ""
