"""What the rows are taken to be."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from minigate import GateSelector, ols
from minigate.table import read_job

SEEDS = pytest.mark.parametrize("seed", range(4))


def structure(X, y, **given):
    return read_job(X, y, "auto", **given).structure


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def series(rng, rows=600, memory=0.8):
    return lfilter([1], [1, -memory], rng.normal(size=(rows, 11)), axis=0)


@SEEDS
@pytest.mark.parametrize("order", ["drawn", "target", "column", "two columns", "classes in turn"])
def test_independent_rows_in_any_order_are_independent(order, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(900) % 3 if order == "classes in turn" else rng.integers(3, size=900)
    X = rng.normal(size=(900, 10)) + rng.normal(size=(900, 1)) + y[:, None]
    X[:, 1] = X[:, 1] > 1
    keys = {"target": [y], "column": [X[:, 0]], "two columns": [X[:, 0], X[:, 1]]}
    rows = np.lexsort(keys.get(order, [np.arange(900)]))
    assert structure(X[rows], y[rows]).note == ""


@SEEDS
def test_flags_that_match_by_chance_are_no_copies(seed):
    X = np.random.default_rng(seed).integers(2, size=(1000, 8))
    assert structure(X, X[:, 0] ^ X[:, 1]).copies is None


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_few_copies_are_found_in_a_shuffled_table(jitter):
    rng = np.random.default_rng(0)
    source = rng.permutation(np.append(np.arange(1000), np.arange(10)))
    X = rng.normal(size=(1000, 12))[source] + jitter * rng.normal(size=(1010, 12))
    assert same_partition(structure(X, source % 2).copies, source)


@pytest.mark.parametrize("name", ["patient_id", "z"])
@pytest.mark.parametrize("as_text", [False, True])
def test_an_identifier_shows_shuffled_groups(name, as_text):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(120).repeat(4))
    X = pd.DataFrame(rng.normal(size=(120, 8))[groups] + 0.7 * rng.normal(size=(480, 8)))
    X[name] = [f"P{each}" for each in groups] if as_text else groups
    found = structure(X, rng.normal(size=480))
    assert same_partition(found.groups, groups)
    assert f"by the value of {name!r} (120 groups)" in found.note


def test_an_unnamed_category_of_few_levels_is_no_identifier():
    rng = np.random.default_rng(0)
    month = rng.integers(12, size=2000)
    X = np.column_stack([month, rng.normal(size=(12, 8))[month] + rng.normal(size=(2000, 8))])
    assert structure(X, X[:, 1]).note == ""


@SEEDS
def test_a_date_orders_a_shuffled_series(seed):
    rng = np.random.default_rng(seed)
    days = rng.permutation(600)
    drawn = series(rng)[days]
    X = pd.DataFrame(drawn[:, 1:]).assign(when=pd.Timestamp("2020") + pd.to_timedelta(days, "D"))
    found = structure(X, drawn[:, 0])
    assert found.times.tolist() == days.tolist()
    assert 0.1 < found.efficiency < 0.4  # (1 − 0.8²) / (1 + 0.8²) is 0.22.


@SEEDS
@pytest.mark.parametrize("layout", ["sorted", "in turn"])
def test_classes_that_were_laid_out_keep_their_effects(layout, seed):
    y = np.arange(600) % 2 if layout == "in turn" else np.arange(600) // 300
    X = series(np.random.default_rng(seed), memory=0.65)
    X[:, 0] += 1.5 * y
    selector = GateSelector(random_state=0).fit(X, y)
    assert selector.get_support(True).tolist() == [0]
    assert "grouped with their neighbours" in selector.dependence_


def test_users_can_overrule_it():
    drawn = series(np.random.default_rng(0))
    X, y, groups = drawn[:, 1:], drawn[:, 0], np.arange(600) // 20
    assert structure(X, y, groups=False).note == ""
    assert structure(X, y, groups=groups).times is not None
    assert structure(X, y, groups=groups, time=False).times is None


@pytest.mark.parametrize("fit", [GateSelector().fit, ols])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": np.zeros(200)}, "all rows are in one group"),
        ({"groups": np.arange(200) % 3}, "too few groups: 3"),
        ({"groups": np.arange(199)}, r"200 rows, but groups has shape \(199,\)"),
        ({"groups": "patient"}, r"pass the column itself, as in X\['patient'\]"),
        ({"groups": [np.nan, *"abcdefg" * 28, None, "", "a"]}, "groups is missing in 3 of"),
        ({"time": np.arange(201)}, r"200 rows, but time has shape \(201,\)"),
        ({"time": [*range(199), np.nan]}, "time is missing in 1 of"),
        ({"time": np.arange(200) % 2}, "at least 5 different values, but has 2"),
        ({"time": ["spring", "summer"] * 100}, "must hold numbers or dates such as"),
    ],
)
def test_bad_groups_and_times_are_refused(table, fit, given, message):
    with pytest.raises(ValueError, match=message):
        fit(table.X, table.two, **given)


def test_one_large_group_does_not_hide_the_others():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.append(np.arange(1, 101).repeat(5), np.zeros(300, int)))
    X = pd.DataFrame(rng.normal(size=(101, 8))[groups] + rng.normal(size=(800, 8)))
    found = structure(X.assign(customer_id=groups), rng.normal(size=800))
    assert same_partition(found.groups, groups)


def test_a_column_that_closely_follows_a_later_sort_key_is_no_series():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(3, size=(400, 2)), rng.lognormal(size=400)])
    X = np.column_stack([X, X[:, 2] + 0.05 * rng.normal(size=400), rng.normal(size=(400, 3))])
    assert structure(X[np.lexsort(X.T[2::-1])], rng.normal(size=400)).note == ""


def test_groups_may_be_pairs_of_labels(table):
    pairs = pd.MultiIndex.from_arrays([np.arange(200) // 50, np.arange(200) % 5])
    assert structure(table.X, table.two, groups=pairs).groups.max() == 19


def test_counted_cases_keep_their_groups():
    rng, groups = np.random.default_rng(0), np.arange(100).repeat(4)
    X = pd.DataFrame(rng.normal(size=(100, 8))[groups] + rng.normal(size=(400, 8)))
    counted = {"sample_weight": np.full(400, 3), "weights_are_counts": True}
    found = structure(X.assign(patient_id=groups), rng.normal(size=400), **counted)
    assert same_partition(found.groups, groups.repeat(3))
    assert found.copies is None


@pytest.mark.parametrize(("memory", "is_series"), [(0.25, False), (0.7, True)])
def test_a_harmless_drift_is_left_alone(memory, is_series):
    drawn = series(np.random.default_rng(0), 2000, memory)
    assert structure(drawn[:, 1:], drawn[:, 0]).is_correlated == is_series
