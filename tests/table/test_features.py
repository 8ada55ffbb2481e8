import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from minigate.table import read_features


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.inf]], "infinite value in column 1, row 1"),
        ([[1, -np.inf], [3, 4]], "infinite value in column 1, row 0"),
        ([[1, 2], [None, 4]], "missing value.*column 0, row 1"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 2), "missing value.*column 1, row 0"),
        (pd.DataFrame({"a": [1, 2], "b": [np.nan, 1]}), "missing value.*column 'b'"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "column 'b' of X holds text"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "2 columns named 'a'"),
        ([1, 2, 3], r"shape is \(3,\)"),
        ([[1, 2], [3]], "same length"),
        (np.ones((1, 3)), "at least 2 rows"),
        (np.ones((3, 0)), "1 column"),
        (np.eye(2) * 1j, "real numbers"),
        (csr_array([[0, np.inf], [0, 1]]), "infinite value in column 1, row 0"),
        (csr_array((20_000, 100_000)), "dense.*only up to 100,000,000 cells"),
    ],
)
def test_bad_table(X, message):
    with pytest.raises(ValueError, match=message):
        read_features(X)


def test_mixed_numeric_columns_are_read():
    frame = pd.DataFrame({"a": [True, False], "b": [2, 3], "c": pd.array([4, 5], "Int64")})
    assert_array_equal(read_features(frame), [[1, 2, 4], [0, 3, 5]])
