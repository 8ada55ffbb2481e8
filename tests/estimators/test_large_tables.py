"""Sparse matrices and memory maps. Their speed and memory are in benchmarks/scale.py."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import minigate as mg
from minigate.encoding import sparse as screening


def thin(seed, rows, columns, share):
    rng = np.random.default_rng(seed)
    stored = int(rows * columns * share)
    places = rng.integers(rows, size=stored), rng.integers(columns, size=stored)
    return sparse.csr_array((rng.uniform(0.5, 2, stored), places), (rows, columns)), rng.normal(
        size=rows
    )


@pytest.mark.parametrize("statistic", ["pearson", "anova", "chi2", "mutual_info"])
@given(seed=st.integers(0, 999), rows=st.integers(12, 300))
def test_a_filter_scores_a_sparse_table_as_its_dense_twin(statistic, seed, rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8)) * (rng.random((rows, 8)) < [0, 0.05, 0.5, 1] * 2)
    X[:, 4:], y = X[:, 4:].round(rng.integers(2)), np.arange(rows) % 3
    X[: seed % 3, 2] = np.nan
    y = y if statistic in ("anova", "chi2") or seed % 2 else rng.normal(size=rows)
    ours, twin = (
        mg.FilterSelector(statistic=statistic).fit(each, y) for each in (sparse.coo_matrix(X), X)
    )
    assert_allclose([ours.scores_, ours.pvalues_], [twin.scores_, twin.pvalues_], atol=1e-7)


@pytest.mark.parametrize(
    "make", [mg.GateSelector, mg.LassoSelector, mg.ForwardSelector, mg.TreeSelector]
)
def test_sparse_and_mapped_tables_give_what_an_array_gives(table, tmp_path, make):
    X = table.X * (np.abs(table.X) > 0.5)
    X[::9, 0] = np.nan
    np.save(tmp_path / "X.npy", X)
    kinds = X, np.load(tmp_path / "X.npy", mmap_mode="r"), sparse.csc_array(X)
    plain, *others = (make(k=2, random_state=0).fit(each, table.two) for each in kinds)
    assert [list(each.ranking_) for each in others] == [list(plain.ranking_)] * 2
    assert_array_equal(others[1].transform(kinds[2]).toarray(), X[:, :2])


@pytest.fixture
def small_screen(monkeypatch):
    monkeypatch.setattr(screening, "MOST_CELLS", 0)
    monkeypatch.setattr(screening, "_FEWEST_COLUMNS", 100)


@pytest.mark.parametrize("seed", range(3))
def test_screening_finds_rare_columns_and_makes_no_noise_look_real(small_screen, seed):
    X, e = thin(seed, 2000, 5000, 0.01)
    y = X[:, [7, 800, 4999]] @ [3, -2, 2] + 0.5 * e
    model = mg.GateRegressor(random_state=0).fit(X, y)
    assert (list(model.get_support(indices=True)), model.score(X, y) > 0.4) == (
        [7, 800, 4999],
        True,
    )
    assert mg.GateSelector(random_state=0).fit(X, e).k_ == 0


def test_resampling_a_screened_table(small_screen):
    X, e = thin(0, 1000, 600, 0.05)
    y = X[:, [7, 500]] @ [3, -2] + 0.5 * e
    assert {7, 500} <= set(mg.StabilitySelector(pairs=4, random_state=0).fit(X, y).best_first())
    assert mg.score_path(mg.FilterSelector(), X, y, sizes=[2], cv=2).scores[1] > 0.6


def test_in_a_very_wide_table_a_kept_column_is_paired_with_all_others():
    X = np.random.default_rng(0).normal(size=(300, 6000))
    y = X[:, 5] * (1 + X[:, 5990])
    assert list(mg.GateSelector(k=2, effort=0.2, random_state=0).fit(X, y).best_first()) == [
        5,
        5990,
    ]


def test_rare_flags_against_a_rare_class(small_screen):
    X, e = thin(0, 5000, 20_000, 0.003)
    X.data[:], is_rare = 1, e > 2.3
    y = (X[:, [10, 11, 12]].sum(axis=1) > 0) | is_rare
    summary = mg.GateSelector(random_state=0).fit(X, y).summary()
    assert sorted((each.position, each.role) for each in summary) == [
        (at, "alone") for at in (10, 11, 12)
    ]
    assert mg.GateSelector(random_state=0).fit(X, is_rare).k_ == 0
    for statistic in "anova", "chi2":
        selector = mg.FilterSelector(statistic=statistic)
        assert list(selector.fit(X, y).get_support(indices=True)) == [10, 11, 12]
        assert selector.fit(X, is_rare).k_ == selector.fit(X[:, :900].toarray(), is_rare).k_ == 0


def test_a_tall_table_keeps_the_rows_of_its_rare_columns():
    X, e = thin(0, 100_000, 200, 0.0003)
    selector = mg.GateSelector(effort=0.1, random_state=0).fit(X, X[:, 50:54].sum(axis=1) + 0.2 * e)
    assert list(selector.get_support(indices=True)) == [50, 51, 52, 53]
