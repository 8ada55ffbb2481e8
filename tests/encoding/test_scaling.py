import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata, zscore

from minigate.encoding import Data
from minigate.encoding.scaling import describe
from minigate.selection import prepare

cells = st.integers(-5, 5).map(lambda whole: whole / 4) | st.just(-0.0)


@given(
    arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=2, max_side=40), elements=cells)
)
def test_ranks_and_order_agree_with_scipy(block):
    _, twice_ranks, order = describe(block)
    assert_array_equal(twice_ranks, 2 * rankdata(block, axis=1) - 1)
    assert_array_equal(order, np.argsort(block, axis=1, kind="stable"))


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e307, 0), (1, 1e9)])
def test_units_do_not_matter(factor, offset):
    x = np.random.default_rng(0).normal(size=(1, 100))
    assert_allclose(describe(x * factor + offset)[0], (x - x.mean()) / x.std(), atol=1e-5)


@pytest.mark.parametrize(("code", "count"), [(1e308, 1), (-9999, 30), (-1e300, 80)])
def test_wild_values_do_not_flatten_the_others(code, count):
    x = np.random.default_rng(0).normal(size=(1, 200))
    x[0, :count] = code
    normal_scores = zscore(norm.ppf((rankdata(x[0]) - 0.5) / 200))
    assert_allclose(describe(x)[0][0], normal_scores, atol=1e-4)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_rare_targets_survive_the_row_limit(task):
    y = (np.arange(20_000) < 10).astype(int)
    problem = prepare(Data(y[:, None], np.zeros(1, int), y, task), 1000, np.random.default_rng(0))
    assert (problem.rows, np.count_nonzero(problem.target > 0)) == (1000, 10)
