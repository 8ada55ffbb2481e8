from fractions import Fraction

import nist
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.multivariate.manova import MANOVA
from statsmodels.regression.linear_model import OLS

from minigate import PValueSelector, diagnose, ols
from minigate.stats import exact

x, y, g = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 4, 6]), np.array([0, 0, 0, 1, 1, 1])
seeds = st.integers(0, 2**32 - 1)


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


@pytest.mark.parametrize("name", nist.DEGREES)
def test_nist_in_any_row_order(nist_files, name):
    assert nist.digits(nist_files, name, nist.with_minigate, 30).min() >= (
        7 if name == "Filip" else 13
    )


def test_a_hard_polynomial_with_a_known_answer():
    t = np.arange(41.0)
    X = np.vander(t, 8, increasing=True)
    wiggle = np.zeros(41)  # An eighth difference, which no polynomial of degree 7 correlates with.
    wiggle[10:19] = 1e7 * np.array([1, -8, 28, -56, 70, -56, 28, -8, 1])
    assert_allclose(ols(X[:, 1:], X.sum(axis=1) + wiggle).coef, 1, rtol=1e-12)


@given(seeds)
def test_exact_products_keep_what_cancellation_would_lose(seed):
    rng = np.random.default_rng(seed)
    A, B = rng.uniform(-2, 2, (5, 4)), rng.normal(size=(4, 1))
    A[:, 3] = (1e-6 - A[:, :3] @ B[:3, 0]) / B[3, 0]
    A /= np.abs(A).max()
    rational = np.vectorize(Fraction)
    assert_allclose(exact.product(A, B), (rational(A) @ rational(B)).astype(float), rtol=1e-13)


@given(
    rows=st.integers(12, 80),
    columns=st.integers(1, 8),
    intercept=st.booleans(),
    shared=st.sampled_from([0, 1, 100]),
    seed=seeds,
)
def test_everything_agrees_with_statsmodels(rows, columns, intercept, shared, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (rows, columns)) + shared * rng.normal(size=(rows, 1))
    target = X @ rng.normal(size=columns) + rng.normal(size=rows)
    ours, peer = ols(X, target, intercept), OLS(target, with_ones(X) if intercept else X).fit()
    names = {
        "coef": "params", "stderr": "bse", "tvalues": "tvalues", "pvalues": "pvalues",
        "r_squared": "rsquared", "adjusted_r_squared": "rsquared_adj", "f": "fvalue",
        "f_pvalue": "f_pvalue", "freedom": "df_resid",
    }  # fmt: skip
    for name, theirs in names.items():
        assert_allclose(getattr(ours, name), getattr(peer, theirs), rtol=1e-9, err_msg=name)
    assert_allclose(ours.intervals(0.9), peer.conf_int(0.1), rtol=1e-9, atol=1e-12)
    if intercept and columns > 1:
        assert_allclose(ours.vif[1:], np.linalg.inv(np.corrcoef(X.T)).diagonal(), rtol=1e-9)


@pytest.mark.parametrize(
    ("factor", "offset", "y_factor"),
    [(1, 0, 1), (1e-8, 0, 1), (1e12, 0, 1), (1, 1e9, 1), (1, 0, 1e-9), (1e200, 0, 1e200)],
)
def test_worked_values_at_any_scale(factor, offset, y_factor):
    result, unit = ols(x[:, None] * factor + offset, y * y_factor), y_factor / factor
    figures = result.coef[1] / unit, result.stderr[1] / unit, result.pvalues[1]
    assert_allclose(figures, [0.885714, 0.232115, 0.01884548], rtol=3e-6)
    assert result.coef[0] / y_factor == pytest.approx(0.4 - offset * 31 / 35)


def test_a_dependent_column_is_named_and_gets_no_p_value():
    result = ols(pd.DataFrame({"x": x, "g": g, "not\x1bg": 1 - g}), y)
    assert_allclose(
        [result.coef[1], result.stderr[1], result.pvalues[1]], [0.5, 0.5, 0.391002], 1e-6
    )
    assert (result.dependent, result.freedom, result.coef[3]) == (("not\x1bg",), 3, 0)
    assert str(result).endswith(r"earlier columns: not\x1bg")
    assert "\x1b" not in str(result)


@given(seed=seeds, offset=st.sampled_from([0, 1e9]))
def test_dependence_is_seen_through_rounding_and_leaves_later_columns_alone(seed, offset):
    a, b, c, e = np.random.default_rng(seed).normal(size=(4, 300))
    result = ols(np.column_stack([0 * a + 0.1, a, b, a / 3 - 1e4 * b + offset, c, a]), a + c + e)
    assert result.dependent == ("x0", "x3", "x5")
    assert_allclose(
        result.pvalues[[0, 2, 3, 5]], ols(np.column_stack([a, b, c]), a + c + e).pvalues
    )


@pytest.mark.parametrize("method", [ols, diagnose, PValueSelector().fit])
@pytest.mark.parametrize("shape", [(3, 2), (5, 10)])
def test_too_few_rows(method, shape):
    with pytest.raises(ValueError, match="{} rows and {} columns".format(*shape)):
        method(np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) / 3)


@given(seeds)
def test_rounding_is_never_evidence(seed):
    assert_allclose(ols(np.column_stack([x, g]), 2 * x + 1).coef, [1, 2, 0], atol=1e-14)
    X = np.random.default_rng(seed).normal(3, 1, (50, 12))
    for table, target in (np.column_stack([x, g]), 2 * x + 1), (X, X[:, 0] / 3 + 100):
        assert list(PValueSelector().fit(table, target).get_support(indices=True)) == [0]
        assert ols(table, target).pvalues[2:].min() > 0.5


@given(seeds)
def test_pruning_agrees_with_refitting_by_statsmodels(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 7)) + rng.normal(size=(40, 1))
    target, left = X[:, :3] @ rng.normal(size=3) + rng.normal(size=40), list(range(7))
    selector = PValueSelector().fit(X, target)
    while left and (p := OLS(target, with_ones(X[:, left])).fit().pvalues[1:]).max() >= 0.05:
        assert selector.pvalues_[left.pop(p.argmax())] == pytest.approx(p.max(), rel=1e-9)
    assert list(selector.get_support(indices=True)) == left
    assert_allclose(selector.pvalues_[left], p[: len(left)], rtol=1e-9)


def test_pruning_for_many_classes_is_wilks_test(table):
    labels = np.digitize(table.X[:, 0] + 3 * table.e, [-1, 1])
    peer = MANOVA((labels[:, None] == [1, 2]) * 1.0, with_ones(table.X)).mv_test()
    expected = [peer[f"x{at}"]["stat"].iloc[0, -1] for at in range(1, 7)]
    assert_allclose(PValueSelector(k=6).fit(table.X, labels).pvalues_, expected, rtol=1e-9)


@pytest.fixture
def tangled():
    a, b, c, noise, other, e = np.random.default_rng(1).normal(size=(6, 200))
    X = {"twin": a + 0.1 * other, "a": a, "signal": b + noise, "noise": noise, "idle": c}
    X["triplet"] = a + 0.1 * np.roll(other, 1)
    return pd.DataFrame(X), a + 1.5 * b + e


def test_pruning_keeps_one_of_two_collinear_columns(tangled):
    assert ols(*tangled).pvalues[[1, 2, 6]].min() > 0.05
    kept = set(PValueSelector().fit(*tangled).get_feature_names_out())
    assert len(kept & {"a", "twin", "triplet"}) == 1


def test_diagnose_gives_all_four_readings_and_keeps_one_of_each_set(tangled):
    diagnosis = diagnose(*tangled)
    twin, a, signal, noise, idle, triplet = diagnosis
    assert [(r.reading, r.keep) for r in (signal, noise, idle)] == [
        ("useful", True),
        ("suppressor", True),
        ("no linear evidence", False),
    ]
    (kept,), dropped = ([r for r in (twin, a, triplet) if r.keep == keep] for keep in (1, 0))
    assert [(r.reading, r.partner) for r in dropped] == [("collinear", kept.name)] * 2
    assert f"drop; keep {kept.name}" in str(diagnosis)
    assert_allclose([r.correlation for r in diagnosis], tangled[0].corrwith(pd.Series(tangled[1])))
    assert_allclose([r.pvalue for r in diagnosis], ols(*tangled).pvalues[1:])


def test_diagnose_with_two_labels_a_duplicate_and_a_constant(table):
    X, labels = (
        np.column_stack([table.X[:, [0, 1, 0]], np.ones(200)]),
        np.where(table.two > 0, "b", "a"),
    )
    first, _, copy, constant = diagnose(X, labels)
    assert (first.keep, first.correlation > 0, constant.keep) == (True, True, False)
    assert (copy.reading, copy.partner, copy.keep) == ("collinear", "x0", False)


@pytest.mark.parametrize("level", range(3))
def test_the_level_that_matters_in_a_full_one_hot_set_is_kept(table, level):
    X = np.column_stack([np.eye(3)[np.arange(200) % 3], table.X[:, :2]])
    target = 3 * X[:, level] + table.e
    assert list(PValueSelector(k=1).fit(X, target).get_support(indices=True)) == [level]
    assert diagnose(X, target)[level].reading == "useful"


def test_diagnose_keeps_one_of_two_weak_twins():
    a, other, e = np.random.default_rng(0).normal(size=(3, 1000))
    diagnosis = diagnose(np.column_stack([a, a + 0.02 * other]), 0.25 * a + e)
    assert sorted((r.keep, r.reading) for r in diagnosis) == [
        (0, "no linear evidence"),
        (1, "collinear"),
    ]


def test_dependence_is_seen_in_float32(table):
    X = table.X.astype(np.float32) + 10
    assert ols(np.column_stack([X, X[:, 0] + X[:, 1]]), table.two).dependent == ("x6",)


def test_pruning_ranks_by_the_order_of_dropping(table):
    target = table.X @ [0.1, 3, 0.3, 0, 1, 0.6] * 1e-9 + 1e-10 * table.e
    selector = PValueSelector(k=0).fit(table.X - 1e3, target)
    assert list(selector.best_first(6)) == [1, 4, 5, 2, 0, 3]
    assert PValueSelector().fit(table.X[:, :1], table.e).k_ == 0
    assert list(PValueSelector(k=2, keep=[3]).fit(table.X, target).best_first()) == [3, 1]
    assert PValueSelector(k=2, keep=[3]).fit(table.X, target).pvalues_[3] == pytest.approx(
        ols(table.X[:, [1, 3]], target).pvalues[2]
    )


def test_pruning_compares_a_category_and_a_number_by_p(table):
    level = np.arange(200) % 20
    X = pd.DataFrame({"level": pd.Categorical(level), "x": table.X[:, 0]})
    target = 0.6 * (level % 2 * 2 - 1) + 0.25 * table.X[:, 0] + table.e
    assert list(PValueSelector(k=1).fit(X, target).best_first()) == [0]


def test_huge_negative_values_do_not_overflow():
    assert ols(-x[:, None] * 1e200 + 1e200, y).pvalues[1] == pytest.approx(0.01884548)
