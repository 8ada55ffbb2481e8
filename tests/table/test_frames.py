"""The same table gives the same answers, whichever library holds it."""

import subprocess
import sys
from datetime import datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold

import minigate as mg
from minigate.nn import MLP, StochasticGate, train
from minigate.report import write_html
from minigate.table import read_job, read_table

NAN, TOKYO = np.nan, ZoneInfo("Asia/Tokyo")
WORDS, DAYS = ["b", None, "a", "b"], [2, None, 1, 2]
NOONS = [day and datetime(1970, 1, 1 + day, 12) for day in DAYS]
ZONED = [noon and noon.replace(tzinfo=TOKYO) for noon in NOONS]
VIEWS = pa.array(WORDS, pa.string_view())
ASIDE = "set aside", [0, 0, 0, 0]
COLUMNS = {
    "integers": (pa.array(DAYS, pa.int8()), "number", [2, NAN, 1, 2]),
    "booleans": (pa.array([True, None, False, True]), "number", [1, NAN, 0, 1]),
    "decimals": (pa.array([d and d / Decimal(4) for d in DAYS]), "number", [0.5, NAN, 0.25, 0.5]),
    "durations": (pa.array([d and timedelta(d) for d in DAYS]), "number", [2, NAN, 1, 2]),
    "nulls": (pa.nulls(4), "number", [NAN] * 4),
    "strings": (pa.array(WORDS), "category", [2, 0, 1, 2]),
    "views": (VIEWS, "category", [2, 0, 1, 2]),
    "dictionary": (pa.array(WORDS).dictionary_encode(), "category", [2, 0, 1, 2]),
    "coded views": (VIEWS.dictionary_encode(), "category", [2, 0, 1, 2]),
    "coded numbers": (pa.array(DAYS).dictionary_encode(), "category", [2, 0, 1, 2]),
    "times of day": (pa.array([d and time(d) for d in DAYS]), "category", [2, 0, 1, 2]),
    "dates": (pa.array(DAYS, pa.date32()), "date", [2, NAN, 1, 2]),
    "timestamps": (pa.array(NOONS), "date", [2.5, NAN, 1.5, 2.5]),
    "zoned": (pa.array(ZONED), "date", [2.5, NAN, 1.5, 2.5]),
    "lists": (pa.array([[1], None, [2, 3], []]), *ASIDE),
    "records": (pa.array([{"a": 1}, None, {"a": 2}, {"a": 1}]), *ASIDE),
}  # fmt: skip
HOLDERS = {
    "table": lambda table: pa.concat_tables([table[:1], table[1:]]),
    "batch": lambda table: table.to_batches()[0],
    "pandas": lambda table: pd.DataFrame(
        {name: pd.arrays.ArrowExtensionArray(table[name]) for name in table.column_names}
    ),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("name", COLUMNS)
def test_an_arrow_column_is_read_and_given_back(name, holder):
    column, kind, values = COLUMNS[name]
    X = HOLDERS[holder](pa.table({"first": ["u", "v", "u", "v"], name: column}))
    table = read_table(X)
    assert table.names == ["first", name]
    assert (table.readings[1].kind if 1 in table.readings else "number") == kind
    assert_array_equal(table.values[:, 1], values)
    selector = mg.FilterSelector(k=2).fit(X, [0.1, 0.5, 0.2, 0.9], groups=False)
    cells = [None if cell is pd.NA else cell for cell in selector.transform(X)[:, 1]]
    assert cells == column.to_pylist()


def test_an_arrow_table_is_selected_and_predicted_from_as_a_pandas_frame_is(mixed):
    X, y = pa.table(mixed.X), pa.array(mixed.y)
    model = mg.GateRegressor(k=3, effort=0.1, random_state=0).fit(X, y)
    assert model.get_feature_names_out().tolist() == mixed.useful
    assert model.set_aside_ == {"id": "an identifier or free text"}
    assert_array_equal(model.predict(X), model.predict(mixed.X))
    assert model.score(X, y) == model.score(mixed.X, mixed.y)
    assert_array_equal(model.predict(X.select(X.column_names[::-1])), model.predict(X))
    with pytest.raises(ValueError, match="column 0 is 'member', but in fit it was 'id'"):
        model.transform(X.select(X.column_names[::-1]))
    assert model.set_output(transform="polars").transform(X).equals(pl.DataFrame(X)[mixed.useful])
    kept = model.set_output(transform="pandas").transform(X)
    pd.testing.assert_frame_equal(kept, mixed.X[mixed.useful].astype({"age": float}))


def test_arrow_numbers_keep_their_names_everywhere(table):
    X = pa.table(dict(zip("abcdef", table.X.T, strict=True)))
    assert mg.ols(X, table.two).names == ("intercept", *"abcdef")
    assert mg.GDRegressor().fit(X, table.two).feature_names_in_.tolist() == list("abcdef")
    for k in (0, 2):
        assert_array_equal(mg.FilterSelector(k=k).fit_transform(X, table.two), table.X[:, :k])
    validation = X.select(list("bacdef")), table.two
    with pytest.raises(ValueError, match="in another order"):
        train(MLP(6), StochasticGate(6), X, table.two, lam=0.1, validation=validation)


def chunked(cells):
    return pa.chunked_array([pa.array(cells)])


def masked(cells):
    filled = [cells[0] if cell is None else cell for cell in cells]
    return np.ma.array(filled, mask=[cell is None for cell in cells])


@pytest.mark.parametrize(
    "hold", [pa.array, chunked, masked, lambda cells: chunked(cells).dictionary_encode()]
)
def test_gaps_are_seen_in_targets_weights_groups_and_times(hold):
    X, labels, numbers = np.eye(6), ["b", "a", None, "a", "b", "a"], [1, 2, None, 4, 5, 6]
    job = read_job(X, hold(labels), "auto", sample_weight=hold([1, 2, 3, 4, 5, 6]))
    assert job.target.classes[job.target.values].tolist() == ["b", "a", "a", "b", "a"]
    assert job.weights.tolist() == [1, 2, 4, 5, 6]
    for name, cells in ("groups", labels), ("time", numbers), ("sample_weight", numbers):
        with pytest.raises(ValueError, match=f"{name} .*row 2"):
            read_job(X, np.arange(6.0), "auto", **{name: hold(cells)})


def test_arrow_groups_reach_a_splitter(table):
    groups = chunked([f"g{row % 10}" for row in range(200)]).dictionary_encode()
    selector = mg.ForwardSelector(k=2, cv=GroupKFold(2)).fit(table.X, table.two, groups=groups)
    assert selector.get_support(indices=True).tolist() == [0, 1]


def test_masked_text_and_dates_are_gaps():
    text = read_table(masked(WORDS)[:, None])
    assert (text.readings[0].labels, text.values[:, 0].tolist()) == (("", "a", "b"), [2, 0, 1, 2])
    dates = masked(DAYS).astype("M8[D]").astype("M8[ns]")
    assert_array_equal(read_table(dates[:, None]).values[:, 0], [2, NAN, 1, 2])


NAMES = [
    "collect", "toarray", "tocsr", "iloc", "columns", "column_names", "dtype", "dtypes", "mask",
    "_mask", "dt", "factorize", "format", "name", "type", "schema", "index", "shape", "array",
]  # fmt: skip


def test_a_column_or_a_row_may_have_any_name(tmp_path):
    rng, rows = np.random.default_rng(0), [*NAMES, *map(str, range(60))]
    X = pd.DataFrame(rng.normal(size=(len(rows), len(NAMES))), rows, NAMES)
    y = 3 * X["toarray"] + X["collect"] * 2 + 0.1 * rng.normal(size=len(rows))
    for target in (y, *map(y.to_frame, NAMES)):
        selector = mg.FilterSelector(k=2).fit(X, target)
        assert_array_equal(selector.transform(X), X[["collect", "toarray"]])
    assert mg.ols(X, y).names[1:] == tuple(NAMES)
    write_html(selector, X, y.to_frame("name"), tmp_path / "page.html", cv=2)
    assert "matter for y" in (tmp_path / "page.html").read_text("utf-8")


def test_arrow_needs_no_pandas_and_arrays_need_no_arrow():
    code = """
import sys, minigate
class Absent:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
minigate.FilterSelector(k=1).fit_transform([[0, "a"], [1, "b"], [3, "a"]], [0, 1, 3])
assert "pyarrow" not in sys.modules
import pyarrow as pa
X = pa.table({"a": [0, 1, 3], "b": pa.array(["u", None, "u"]).dictionary_encode()})
print(minigate.FilterSelector(k=2).fit_transform(X, X["a"]).tolist())
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert printed.strip() == b"[[0, 'u'], [1, None], [3, 'u']]"
