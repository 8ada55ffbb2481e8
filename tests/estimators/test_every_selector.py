"""What holds for every selector, whatever its method."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import minigate as mg

FILTERS = {
    name: partial(mg.FilterSelector, statistic=name)
    for name in ("pearson", "anova", "chi2", "mutual_info")
}
NOT_RANDOM = FILTERS | {
    "forward": mg.ForwardSelector,
    "backward": mg.BackwardSelector,
    "rfe": mg.RFESelector,
    "pvalue": mg.PValueSelector,
    "lasso": mg.LassoSelector,
}
CLASSICAL = NOT_RANDOM | {"trees": partial(mg.TreeSelector, random_state=0)}
CHOOSING_K = CLASSICAL | {"gates": partial(mg.GateSelector, effort=0.5, random_state=0)}
SELECTORS = CHOOSING_K | {
    "stability": partial(
        mg.StabilitySelector, selector=mg.ForwardSelector(), pairs=6, random_state=0
    )
}
CROSS_VALIDATING = ("forward", "backward", "rfe", "lasso")


def cases(names):
    pairs = [(name, task) for name in names for task in ("regression", "classification")]
    pairs = [
        pair for pair in pairs if pair not in [("anova", "regression"), ("chi2", "regression")]
    ]
    return pytest.mark.parametrize(("name", "task"), pairs)


def fit(name, task, X, y, k=2):
    return SELECTORS[name](k=k).fit(X, y > 0 if task == "classification" else y)


def kept(*arguments, **options):
    return list(fit(*arguments, **options).get_support(indices=True))


@cases(SELECTORS)
def test_units_and_offsets_do_not_matter(table, name, task):
    plain = fit(name, task, table.X, table.two)
    assert (list(plain.get_support(indices=True)), plain.task_) == ([0, 1], task)
    for factors, offsets in ([1e6, 1e-6, 1e6], [0, 0, 0]), ([1e-6, 1, 1], [0, 1e6, 1e6]):
        changed = fit(name, task, table.X * (factors * 2) + offsets * 2, table.two)
        assert_array_equal(changed.get_support(), plain.get_support())
        if name in NOT_RANDOM:
            assert_allclose(changed.scores_, plain.scores_, rtol=1e-6, atol=1e-9)


@cases(SELECTORS)
@pytest.mark.parametrize("k", [2, 6])
def test_a_constant_column_is_dropped_and_ranks_last(table, name, task, k):
    selector = fit(name, task, np.column_stack([np.full(200, 0.1), table.X]), table.two, k)
    assert (set(selector.ranking_[1:3]), selector.ranking_[0]) == ({1, 2}, 7)
    assert selector.scores_[0] <= selector.scores_.min()


@cases(SELECTORS)
def test_a_duplicate_pushes_out_no_other_column(table, name, task):
    selector = fit(name, task, np.column_stack([table.X, table.X[:, 0]]), table.two)
    assert list(selector.get_support(indices=True)) in ([0, 1], [1, 6])
    if name in FILTERS:
        assert selector.scores_[0] == pytest.approx(selector.scores_[6], rel=1e-12)


@cases(SELECTORS)
def test_a_copy_of_the_target_ranks_first(table, name, task):
    copy = table.two > 0 if task == "classification" else table.two
    for k in (1, None) if name in CHOOSING_K else (1,):
        selector = fit(name, task, np.column_stack([table.X, copy]), table.two, k)
        assert (selector.ranking_[6], selector.get_support()[6]) == (1, True)
        assert np.isfinite(selector.scores_).all()


@cases(CHOOSING_K)
def test_left_to_choose_it_keeps_what_matters(table, name, task):
    every = table.X.sum(axis=1) + 0.1 * table.e
    two = kept(name, task, table.X, table.two, k=None)
    # Classes that separate cleanly are fitted best by a tiny α, which lets other columns in.
    assert (two[:2] if (name, task) == ("lasso", "classification") else two) == [0, 1]
    if (name, task) != ("pearson", "classification"):  # There, some |r| are below its 0.3.
        assert kept(name, task, table.X, every, k=None) == [0, 1, 2, 3, 4, 5]
    assert fit(name, task, table.X, table.e, k=None).transform(table.X).shape == (200, 0)


@cases(SELECTORS)
def test_the_edges_of_k(table, name, task):
    assert kept(name, task, table.X, table.two, k=0) == []
    assert kept(name, task, table.X, table.two, k=6) == [0, 1, 2, 3, 4, 5]
    for k, message in (7, r"7.*6"), (-1, "k is -1"):
        with pytest.raises(ValueError, match=message):
            fit(name, task, table.X, table.two, k)


@pytest.mark.parametrize("name", SELECTORS)
def test_many_classes_with_names(table, name):
    frame = pd.DataFrame(table.X, columns=list("abcdef"))
    y = np.array(["w", "z", "y", "x"])[2 * (frame.e > 0) + (frame.b > 0)]
    assert list(SELECTORS[name](k=2).fit(frame, y).get_feature_names_out()) == ["b", "e"]


@cases(SELECTORS)
def test_nothing_is_changed_and_scikit_learn_accepts_it(table, name, task):
    X, y = table.X.astype(np.float32), table.two > 0 if task == "classification" else table.two
    X.flags.writeable = y.flags.writeable = False
    selector = SELECTORS[name](k=2)
    before, last = (
        selector.get_params(),
        LogisticRegression if y.dtype == bool else LinearRegression,
    )
    assert make_pipeline(selector, last()).fit(X, y).score(X, y) > 0.95
    assert selector.get_params() == before
    assert repr(clone(selector).get_params()) == repr(before)
    assert_array_equal(pickle.loads(pickle.dumps(selector)).transform(X), X[:, :2], strict=True)


@cases(CHOOSING_K)
@settings(max_examples=25)
@given(data=st.data())
def test_any_small_table_gets_a_whole_ranking(name, task, data):
    columns = data.draw(st.integers(1, 4))
    fewest = {"pvalue": columns + 2, "gates": 5} | dict.fromkeys(CROSS_VALIDATING, 5)
    rows = data.draw(st.integers(fewest.get(name, 2), 12))
    cells = st.sampled_from([0.0, 1.0, -2.5, 1e150, -1e150, 1e-150])
    X, y = (
        data.draw(arrays.arrays(float, shape, elements=cells)) for shape in [(rows, columns), rows]
    )
    y[:2], k = (0, 1), data.draw(st.none() | st.integers(0, columns))
    selector = SELECTORS[name](k=k, task=task).fit(X, y > 0 if task == "classification" else y)
    assert sorted(selector.ranking_) == list(range(1, columns + 1))
    assert np.isfinite(selector.scores_).all()
    assert k in (None, selector.get_support().sum())


@cases(SELECTORS)
@pytest.mark.parametrize("value", [np.inf, -np.inf])
@pytest.mark.parametrize("rows", [3, slice(3, None)])
def test_an_infinity_is_named(table, name, task, value, rows):
    table.X[rows, 4] = value
    with pytest.raises(ValueError, match="in column 4, row 3"):
        fit(name, task, table.X, table.two)


@pytest.mark.parametrize(
    ("name", "needed"),
    [*((name, 5) for name in CROSS_VALIDATING), ("gates", 5), ("stability", 10)],
)
def test_too_few_rows_to_choose_k(table, name, needed):
    with pytest.raises(ValueError, match=f"at least {needed} rows.* has {needed - 1}"):
        SELECTORS[name]().fit(table.X[: needed - 1], table.two[: needed - 1])
    assert len(SELECTORS[name]().fit(table.X[:needed], table.two[:needed]).ranking_) == 6


@pytest.mark.parametrize("name", SELECTORS)
def test_another_size_needs_no_fit(table, name):
    frame = pd.DataFrame(table.X, columns=list("abcdef"))
    selector = fit(name, "classification", frame, table.two).set_output(transform="pandas")
    assert (selector.k_, list(selector.best_first())) == (2, [1, 0])
    assert list(selector.resized(1).transform(frame).columns) == ["b"]
    assert list(selector.resized(0.5).best_first()) == list(np.argsort(selector.ranking_)[:3])
    assert (selector.k, selector.k_) == (2, 2)


@pytest.mark.parametrize("name", CLASSICAL)
def test_survival_is_for_gates(name):
    with pytest.raises(ValueError, match="does not do survival"):
        SELECTORS[name](task="survival").fit(np.eye(2), [[1, 1], [2, 1]])


def target_for(task, y):
    return y > np.median(y) if task == "classification" else y


@cases(SELECTORS)
def test_a_mixed_frame_needs_no_cleaning(mixed, name, task):
    before, y = mixed.X.copy(), target_for(task, mixed.y)
    selector = SELECTORS[name](k=3).fit(mixed.X, y).set_output(transform="pandas")
    assert selector.transform(mixed.X).equals(before[mixed.useful])
    assert (list(selector.set_aside_), selector.ranking_[0]) == (["id"], 7)
    assert np.isfinite(selector.scores_).all()
    assert mixed.X.equals(before)
    for same in pl.from_pandas(mixed.X), mixed.X.to_numpy(), mixed.X.to_numpy().tolist():
        assert_allclose(SELECTORS[name](k=3).fit(same, y).scores_, selector.scores_, atol=1e-9)


@pytest.mark.parametrize("name", ["pearson", "mutual_info", "forward", "lasso", "trees", "gates"])
def test_many_levels_do_not_make_noise_look_useful(name):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({f"c{n}": rng.integers(n, size=300).astype(str) for n in (20, 40, 60, 100)})
    X = (X + "x").assign(faint=rng.normal(size=300))
    assert SELECTORS[name]().fit(X, rng.normal(size=300)).k_ <= (name == "lasso")  # It is lenient.
    y = X.faint + 1.5 * rng.normal(size=300)
    assert list(SELECTORS[name](k=1).fit(X, y).get_feature_names_out()) == ["faint"]


@cases(SELECTORS)
def test_keep_and_groups(table, name, task):
    X, y = pd.DataFrame(table.X, columns=list("abcdef")), target_for(task, table.two)

    def best(**settings):
        return "".join(X.columns[SELECTORS[name](**settings).fit(X, y).best_first()])

    assert (best(k=2, keep=["e"]), best(k=3, keep=4), best(k=0, keep="e")) == ("eb", "eba", "e")
    assert best(keep=["e"])[:3] == "eba"
    assert best(k=3, feature_groups=[["b", "f"]]) == "bfa"
    assert best(k=2, feature_groups=[["a", "f"]]) == "baf"
    assert sorted(best(k=1, keep=["c"], feature_groups=[[2, 3], [3, 4]])) == list("cde")


@pytest.mark.parametrize("name", ["forward", "backward", "pvalue", "gates"])
def test_a_kept_column_makes_its_twin_needless(table, name):
    X = np.column_stack([table.X, table.X[:, 1] + 0.02 * np.roll(table.e, 1)])
    assert list(SELECTORS[name](k=2, keep=[6]).fit(X, table.two).best_first()) == [6, 0]


@pytest.mark.parametrize("name", SELECTORS)
def test_rows_without_a_target_are_counted_and_left_out(table, name):
    y = np.where(np.arange(200) % 10, np.where(table.two > 0, "up", "down"), None)
    selector, known = SELECTORS[name](k=2).fit(table.X, y), np.arange(200) % 10 > 0
    assert selector.rows_without_target_ == 20
    assert_allclose(selector.scores_, SELECTORS[name](k=2).fit(table.X[known], y[known]).scores_)
