import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import mutual_info_score

from minigate import FilterSelector
from minigate.stats import filters

x, y, g = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 4, 6]), np.array([0, 0, 0, 1, 1, 1])
seeds = st.integers(0, 2**32 - 1)


def fit(statistic, columns, target, **settings):
    return FilterSelector(statistic=statistic, **settings).fit(np.column_stack(columns), target)


@pytest.mark.parametrize("column", [x, x * 1e-20, x * 1e-200, x * 1e200, x + 1e9])
def test_worked_values_at_any_scale(column):
    pearson, anova = fit("pearson", [column], y * 1e-200), fit("anova", [column], g)
    assert_allclose([*pearson.scores_, *pearson.pvalues_], [0.885714, 0.01884548], rtol=1e-6)
    assert_allclose([*anova.scores_, *anova.pvalues_], [13.5, 0.02131164], rtol=1e-6)


@pytest.mark.parametrize("statistic", ["pearson", "anova", "chi2", "mutual_info"])
def test_a_constant_scores_nothing(statistic):
    selector = fit(statistic, [np.full(7, 0.1)], [0, 1, 0, 1, 1, 0, 0])
    assert (*selector.scores_, *selector.pvalues_, *selector.get_support()) == (0, 1, False)


@pytest.mark.parametrize(("statistic", "exact", "target"), [("pearson", y, y), ("anova", g, g)])
def test_an_exact_fit_ranks_first(statistic, exact, target):
    selector = fit(statistic, [x, 0.1 * exact + 0.3], target)
    assert list(selector.ranking_) == [2, 1]
    assert selector.pvalues_[1] < 1e-20


def test_the_sign_of_a_correlation_does_not_count():
    assert list(fit("pearson", [g, -x], y, k=1).get_support()) == [False, True]


def test_ranks_survive_p_values_that_underflow_and_small_ones_are_exact():
    t = np.arange(1, 2001)
    noisy, clean = t + 50 * (-1) ** t, t + 5 * (-1) ** t
    assert list(fit("pearson", [noisy, clean], t).ranking_) == [2, 1]
    assert list(fit("pearson", [clean, noisy], t).ranking_) == [1, 2]
    assert_allclose(fit("pearson", [clean[:50]], t[:50]).pvalues_, 3.7268e-25, rtol=1e-4)


def test_chi_square_is_a_contingency_test():
    selector = fit("chi2", [g, 1 - g, g + 5], g)
    assert_allclose([selector.scores_, selector.pvalues_], [[6] * 3, [0.01430588] * 3], rtol=1e-6)


def test_chi_square_is_not_won_by_many_levels():
    rng = np.random.default_rng(0)
    target = rng.integers(2, size=1000)
    selector = fit(
        "chi2", [rng.integers(90, size=1000), target ^ (rng.random(1000) < 0.42)], target
    )
    assert selector.scores_[0] > selector.scores_[1]
    assert (list(selector.ranking_), list(selector.get_support())) == ([2, 1], [False, True])


def test_mutual_information_of_a_copy_is_the_entropy():
    assert_allclose(fit("mutual_info", [g, x], g).scores_, np.log(2), rtol=1e-12)


@pytest.mark.parametrize("statistic", ["anova", "chi2"])
def test_a_continuous_target_is_refused(statistic):
    with pytest.raises(ValueError, match="needs class labels, but the target is continuous"):
        fit(statistic, [x], [0.1, 0.7, 1.3, 2.9, 3.4, 4.2])


@given(
    rows=st.integers(12, 3000), columns=st.integers(1, 30), classes=st.integers(2, 5), seed=seeds
)
def test_pearson_and_anova_agree_with_scipy(rows, columns, classes, seed):
    rng = np.random.default_rng(seed)
    labels, target = np.arange(rows) % classes, rng.normal(size=rows)
    X = rng.standard_t(3, (rows, columns)) + np.outer(labels, 10 ** rng.uniform(-3, 3, columns))
    ours = FilterSelector().fit(X, target)
    theirs = np.transpose([tuple(stats.pearsonr(column, target)) for column in X.T])
    assert_allclose([ours.scores_, ours.pvalues_], np.abs(theirs), rtol=1e-9, atol=1e-14)
    ours = FilterSelector(statistic="anova").fit(X, labels)
    theirs = stats.f_oneway(*(X[labels == label] for label in range(classes)))
    assert_allclose(ours.scores_, theirs.statistic, rtol=1e-8, atol=1e-12)
    assert_allclose(ours.pvalues_, theirs.pvalue, rtol=1e-9, atol=1e-12)


def test_a_table_of_many_tiles(monkeypatch):
    monkeypatch.setattr(filters, "_TILE", 5000)
    X = np.random.default_rng(0).normal(size=(90, 2100))
    expected = np.abs(np.corrcoef(X.T)[0])
    for table in X, np.asfortranarray(X):
        assert_allclose(FilterSelector().fit(table, X[:, 0]).scores_, expected, atol=1e-12)


@given(rows=st.integers(20, 300), levels=st.integers(2, 10), classes=st.integers(2, 6), seed=seeds)
def test_discrete_columns_agree_with_scipy_and_scikit_learn(rows, levels, classes, seed):
    rng, labels = np.random.default_rng(seed), np.arange(rows) % classes
    columns = [rng.integers(levels, size=rows), (labels + rng.integers(2, size=rows)) % levels]
    chi2, information = fit("chi2", columns, labels), fit("mutual_info", columns, labels)
    for at, column in enumerate(columns):
        peer = stats.chi2_contingency(stats.contingency.crosstab(column, labels).count, False)
        assert_allclose([chi2.scores_[at], chi2.pvalues_[at]], peer[:2], rtol=1e-9, atol=1e-12)
        assert information.scores_[at] == pytest.approx(
            mutual_info_score(column, labels), abs=1e-12
        )


@pytest.mark.parametrize("r", [0, 0.3, 0.6, 0.9])
def test_mutual_information_of_two_normal_columns(r):
    a, b = np.random.default_rng(0).normal(size=(2, 5000))
    (estimate,) = fit("mutual_info", [np.exp(a)], r * a + np.sqrt(1 - r**2) * b).scores_
    assert estimate == pytest.approx(-np.log(1 - r**2) / 2, rel=0.1, abs=0.005)


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("rows", [60, 2000])
def test_mutual_information_sees_curves_and_not_noise(classes, rows):
    X = np.random.default_rng(0).normal(size=(rows, 500))
    target = X[:, 7] ** 2 > 0.45 if classes else X[:, 7] ** 2
    selector = FilterSelector(statistic="mutual_info").fit(X, target)
    assert selector.ranking_[7] == 1 <= selector.get_support().sum() <= 2
    assert 0 == selector.scores_.min() < selector.scores_[7] <= (np.log(2) if classes else np.inf)
    assert np.mean(selector.pvalues_ < 0.05) < 0.08


def test_pearson_takes_the_best_class_whatever_the_labels_order():
    labels = np.arange(30) % 3
    assert_allclose(fit("pearson", [labels == 1], labels).scores_, 1)


def test_a_threshold_and_k_both_hold(table):
    def kept(**settings):
        return list(FilterSelector(**settings).fit(table.X, table.two).get_support(indices=True))

    assert (kept(threshold=0.7), kept(threshold=0.3, k=5), kept(threshold=0, k=1)) == (
        [1],
        [0, 1],
        [1],
    )
    with pytest.raises(ValueError, match="statistic must be"):
        kept(statistic="spearman")


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=20))
def test_discoveries_agree_with_scipy(pvalues):
    expected = stats.false_discovery_control(pvalues) <= 0.0501
    assert list(filters.discoveries(np.array(pvalues), 0.0501)) == list(np.atleast_1d(expected))


def test_mutual_information_of_columns_and_targets_that_are_mostly_zero():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 1000))
    rare = (a > 2) * rng.exponential(size=1000)
    assert fit("mutual_info", [rare, b], 3 * (rare > 0) + 0.5 * noise).scores_[0] > 0.02
    assert fit("mutual_info", [a, b], (a > 1.3) * rng.exponential(size=1000)).scores_[0] > 0.2


@pytest.mark.parametrize(("rows", "classes", "bins"), [(1000, 2, 7), (1000, 50, 4), (27, 2, 2)])
def test_chi_square_cuts_a_continuous_column_into_bins_of_equal_count(rows, classes, bins):
    column, target = np.random.default_rng(0).permutation(rows) + 0.5, np.arange(rows) % classes
    counts = stats.contingency.crosstab(column * bins // rows, target).count
    expected = stats.chi2_contingency(counts, correction=False)
    selector = fit("chi2", [column], target)
    assert_allclose([*selector.scores_, *selector.pvalues_], expected[:2])


@pytest.mark.parametrize(("rows", "classes"), [(40, 2), (200, 2), (200, 10)])
def test_mutual_information_is_unbiased_on_noise(rows, classes):
    columns, target = np.random.default_rng(0).normal(size=(2000, rows)), np.arange(rows) % classes
    selector = fit("mutual_info", columns, target)
    assert 0.25 < np.mean(selector.scores_ > 0) < 0.9
    assert 0.01 < np.mean(selector.pvalues_ < 0.05) < 0.07


def test_two_levels_get_williams_correction():
    column, target = np.arange(30) % 3 == 0, np.arange(30) % 5 < 2
    column[:2] = True
    counts = stats.contingency.crosstab(column, target).count
    g = stats.chi2_contingency(counts, correction=False, lambda_=0)[0]
    q = 1 + np.prod([np.sum(30 / counts.sum(axis)) - 1 for axis in (0, 1)]) / (6 * 30)
    assert fit("mutual_info", [column], target).pvalues_[0] == pytest.approx(
        stats.chi2.sf(g / q, 1)
    )


def test_a_category_that_cannot_be_tested_scores_nothing():
    for labels in ["a"] * 4, list("abcd"):
        selector = FilterSelector().fit(np.array(labels)[:, None], [1.5, 2, 3, 5])
        assert (*selector.scores_, *selector.pvalues_) == (0, 1)
