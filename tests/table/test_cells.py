from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from minigate.table import read_again, read_table

NAN = np.nan


def read(cells, name="a"):
    table = read_table(pd.DataFrame({name: cells}))
    return table.readings.get(0), table.values[:, 0]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1.5", " 2 ", "?", "N/A"], "number", [1.5, 2, NAN, NAN]),
        ([True, None, False], "number", [1, NAN, 0]),
        ([Decimal("0.1"), None], "number", [0.1, NAN]),
        ([timedelta(hours=36), None], "number", [1.5, NAN]),
        ([date(1970, 1, 3), None], "date", [2, NAN]),
        ([datetime(1969, 12, 31, 12), None], "date", [-0.5, NAN]),
        (["1970-01-02T06:00:00+02:00", ""], "date", [1.25, NAN]),
        (["b", "a ", None, "a", ""], "category", [2, 1, 0, 1, 0]),
        (["none", "unknown", "none"], "category", [0, 1, 0]),
        (["020", "60", "020"], "category", [0, 1, 0]),
        (["Aa", "aa", "AA", "aa"], "category", [1, 2, 0, 2]),
        (["1_2", "2_1", "1_2"], "category", [0, 1, 0]),
        ([[1], [2]], "set aside", [0, 0]),
    ],
)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, None])
def test_what_a_column_holds(cells, kind, values, frame):
    X = frame({"a": cells}) if frame else np.fromiter(cells, object)[:, None]
    table = read_table(X)
    assert (table.readings[0].kind if table.readings else "number") == kind
    assert_array_equal(table.values[:, 0], values)
    assert_array_equal(read_again(X, table.readings, np.arange(1)), table.values)


def test_the_types_of_pandas():
    local = pd.Series(pd.to_datetime(["1970-01-01 06:00", None]).tz_localize("Asia/Tokyo"))
    assert_array_equal(read(local)[1], [0.25, NAN])
    assert_array_equal(read(pd.array([True, None], "boolean"))[1], [1, NAN])
    assert read(pd.Categorical([10, 2, 10], [2, 5, 10]))[0].labels == ("10", "2")


def test_a_level_is_the_same_as_an_integer_or_a_float():
    readings = read_table(pd.DataFrame({"a": pd.Categorical([1, 2])})).readings
    with pytest.warns(UserWarning, match="never saw.*: '3'"):
        values = read_again(np.array([[2.0], [3.0]]), readings, np.arange(1))
    assert_array_equal(values, [[1], [NAN]])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("who", [f"P{row}" for row in range(60)], "an identifier or free text"),
        ("patientId", [f"P{row % 57}" for row in range(60)], "an identifier or free text"),
        ("patientId", [f"P{row // 3}" for row in range(60)], ""),
        ("paid", [f"P{row // 3}" for row in range(60)], ""),
        (
            "remark",
            [None] * 56 + [f"Seen again on day {day} at noon" for day in range(4)],
            "free text",
        ),
        ("answer", ["I neither agree nor disagree with that", "I agree with that"] * 30, ""),
        (
            "ticket",
            [f"{'PC ' * (row % 3 == 0)}{row}" for row in range(60)],
            "numbers mixed with words such as 'PC 0'",
        ),
    ],
)
def test_what_is_set_aside(name, cells, reason):
    assert read(cells, name)[0].reason == reason


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(ValueError, match="'a' is mostly numbers, but has 'ten' in row 30"):
        read([*map(str, range(30)), "ten"])


def test_a_padded_code_may_come_back_as_a_number():
    readings = read_table(pd.DataFrame({"a": ["01", "10"]})).readings
    assert_array_equal(read_again(np.array([[10], [1]]), readings, np.arange(1)), [[1], [0]])
    assert read(pd.period_range("1970-01", periods=2, freq="M"))[1].tolist() == [0, 31]


def test_months_are_dates():
    table = read_table(pd.DataFrame({"month": ["1970-02", "1971-01", None]}))
    assert (table.readings[0].kind, table.values[:2, 0].tolist()) == ("date", [31, 365])
