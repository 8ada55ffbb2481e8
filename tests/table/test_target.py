import numpy as np
import pandas as pd
import pytest

from minigate.table import read_target

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([True, False, True], "classification"),
        (["a", "b", "c"] * 2, "classification"),
        (np.array([3.0, 5, 8] * 2), "classification"),
        (np.arange(260) % 26 + 1, "classification"),
        (pd.Series(np.arange(60) % 20 * 10, dtype="category"), "classification"),
        (pd.Series([1, 0, 1], dtype="Int64"), "classification"),
        (pd.qcut(pd.Series(np.arange(20.0)), 4), "classification"),
        (np.array(["a", "b"] * 2, np.dtypes.StringDType()), "classification"),
        ([1, 3, 2, 5, 4, 6], "regression"),
        ([0.5, 1.5, 2.5] * 9, "regression"),
        (rng.integers(500, 1500, 5000), "regression"),
        (rng.poisson(6, 5000), "regression"),
        (rng.normal(size=(9, 1)), "regression"),
    ],
)
def test_task_is_told_from_the_target(y, task):
    assert read_target(y, len(y), "auto").task == task


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (["a"] * 4, "auto", "one class only"),
        ([0.1] * 4, "regression", "constant"),
        ([0, 1, np.inf, 2], "auto", "infinite value in row 2"),
        ([0, 1, np.nan, 1], "auto", "missing.*row 2"),
        (["a", np.nan, "b", "a"], "auto", "missing.*row 1"),
        (["a", None, "b", "a"], "auto", "missing.*row 1"),
        (pd.Series([1, pd.NA, 0, 1], dtype="boolean"), "auto", "missing.*row 1"),
        (np.ma.masked_equal([0, 1, 9, 1], 9), "auto", "missing.*row 2"),
        (pd.cut(pd.Series([1, 2, 9, 1]), [0, 1, 2]), "auto", "missing.*row 2"),
        ([0, 1, 0], "auto", "4 rows but the target has 3"),
        (np.eye(4), "auto", r"one column.*\(4, 4\)"),
        (None, "auto", "requires y"),
        (list("abab"), "regression", "needs numbers"),
        ([0.1, 0.7, 1.3, 2.9], "classification", "continuous"),
        ([1j, 2, 3, 4], "auto", "neither number nor text"),
        ([0, 1, 0, 1], "classify", "task must be"),
    ],
)
def test_bad_target(y, task, message):
    with pytest.raises(ValueError, match=message):
        read_target(y, 4, task)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="1001 different values"):
        read_target(np.arange(5005) % 1001, 5005, "classification")
