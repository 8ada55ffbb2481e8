import numpy as np
import problems
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from minigate import TreeSelector
from minigate.stats.forest import _fine_bins, _rises
from minigate.stats.trees import BINS, grow

x, g = np.arange(1.0, 7), np.array([0, 0, 0, 1, 1, 1])
seeds = st.integers(0, 2**32 - 1)


def predict(trees, codes, rows, tree=0):
    nodes = np.full(len(rows), tree)
    for _ in range(trees.depth):
        nodes = trees.children(nodes, codes, rows)
    return trees.value[nodes]


@pytest.mark.parametrize("column", [x * 1e-9, x + 1e9])
def test_a_tree_splits_between_the_classes_at_any_scale(column):
    X, rows = np.column_stack([column, np.full(6, 0.1)]), np.arange(6)
    codes = _fine_bins(X, rows) // BINS
    tree = grow(codes, rows[None], g[None] * 1.0, 2, 1, np.random.default_rng(0))
    assert (tree.depth, list(predict(tree, codes, rows))) == (1, list(g))
    assert list(TreeSelector(importance="impurity", random_state=0).fit(X, g).scores_) == [1, 0]


@given(seeds)
def test_a_tree_that_tries_every_column_agrees_with_scikit_learn(seed):
    rng, rows = np.random.default_rng(seed), np.arange(200)
    codes, y = rng.integers(BINS, size=(200, 4), dtype=np.uint8), rng.normal(size=200)
    tree = grow(codes, rows[None], y[None], 4, 10, rng)
    peer = DecisionTreeRegressor(min_samples_leaf=10, max_depth=12).fit(codes, y)
    assert_allclose(predict(tree, codes, rows), peer.predict(codes), atol=1e-9)


@given(seeds)
def test_detours_give_what_permuting_each_column_would(seed):
    rng = np.random.default_rng(seed)
    codes, y = rng.integers(BINS, size=(120, 5), dtype=np.uint8), rng.normal(size=120)
    train, held = np.split(np.array([rng.permutation(120) for _ in range(3)]), 2, axis=1)
    trees, expected = grow(codes, train, y[train], 2, 2, rng), np.zeros(codes.shape)
    for tree, column in np.ndindex(3, 5):
        rows, permuted = held[tree], codes.copy()
        permuted[rows, column] = codes[np.roll(rows, 1), column]
        after, before = ((y[rows] - predict(trees, c, rows, tree)) ** 2 for c in (permuted, codes))
        expected[rows, column] += after - before
    found = np.bincount(*_rises(trees, codes, held, y[held]), codes.size)
    assert_allclose(found, expected.ravel(), atol=1e-5)


def test_the_default_is_not_fooled_by_a_column_with_many_values(table):
    flag = table.X[:, 0] > 0
    X, y = np.column_stack([flag, table.X[:, 1]]), flag + 0.7 * table.e
    selector = TreeSelector(random_state=0).fit(X, y)
    assert list(selector.get_support()) == [True, False]
    assert abs(selector.scores_[1]) < 0.1 * selector.scores_[0]
    assert TreeSelector(importance="impurity", random_state=0).fit(X, y).scores_[1] > 0.1
    assert_array_equal(TreeSelector(random_state=0).fit(X, y).scores_, selector.scores_)


@pytest.mark.parametrize("name", ["shell", "friedman", "bands"])
def test_finds_curved_effects(name):
    table = problems.plant((problems.STANDARD | problems.ROUGH)[name], seed=500)
    selector = TreeSelector(k=len(table.groups), random_state=0).fit(table.X, table.y)
    assert table.f1(selector.get_support(indices=True)) == 1


def test_a_rare_flag_and_a_rare_class_in_a_tall_table():
    X = np.random.default_rng(0).normal(size=(60_000, 6))
    X[:, 2] = X[:, 2] > 2.7
    y = (X[:, 2] == 1) & (X[:, 4] > 0)
    assert list(TreeSelector(trees=30, random_state=0).fit(X, y).get_support(True)) == [2, 4]
