import _thread
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from minigate import GateSelector, NotFittedError
from minigate.nn import StochasticGate


def fit(X, y, k=2, **settings):
    return GateSelector(k=k, random_state=0, **settings).fit(X, y)


def kept(X, y, k=2, **settings):
    return list(fit(X, y, k, **settings).get_support(indices=True))


@pytest.fixture(params=["regression", "classification"])
def y(request, table):
    return table.two if request.param == "regression" else table.two > 0


@pytest.mark.parametrize("column", [0, 1, 4])
@pytest.mark.parametrize(("factor", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e6)])
def test_units_of_a_column_do_not_matter(table, y, column, factor, offset):
    table.X[:, column] = table.X[:, column] * factor + offset
    assert kept(table.X, y) == [0, 1]


def test_units_of_the_target_do_not_matter(table):
    assert kept(table.X * [1e6, 1e-6, 1, 1, 1, 1], table.two * 1e4) == [0, 1]


@pytest.mark.parametrize("k", [2, 6])
def test_a_constant_column_ranks_last(table, y, k):
    selector = fit(np.column_stack([table.X, np.full(200, 0.1)]), y, k)
    assert set(selector.ranking_[:2]) == {1, 2}
    assert selector.ranking_[6] == 7
    assert selector.scores_[6] < selector.scores_[:6].min()


def test_a_duplicate_does_not_push_out_another_column(table, y):
    assert kept(np.column_stack([table.X, table.X[:, 0]]), y) in ([0, 1], [1, 6])


def test_a_copy_of_the_target_ranks_first(table, y):
    assert fit(np.column_stack([table.X, y]), y).ranking_[6] == 1


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (5, 7), ("no", "yes")])
def test_any_labels(table, labels):
    selector = fit(table.X, np.take(labels, (table.two > 0).astype(int)))
    assert (list(selector.get_support(indices=True)), selector.task_) == ([0, 1], "classification")


def test_a_seed_repeats_and_the_global_state_is_left_alone(table):
    np.random.seed(1)  # noqa: NPY002
    first = fit(table.X, table.e)
    assert np.random.rand() == np.random.RandomState(1).rand()  # noqa: NPY002
    assert_array_equal(fit(table.X, table.e).ranking_, first.ranking_)


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0), np.random.RandomState(0)])
def test_other_kinds_of_seed(table, seed):
    selector = GateSelector(k=2, random_state=seed).fit(table.X, table.two)
    assert list(selector.get_support(indices=True)) == [0, 1]


@pytest.mark.parametrize(("k", "count"), [(0, 0), (6, 6), (np.int64(1), 1), (0.5, 3), (0.01, 1)])
def test_k_is_a_count_or_a_share(table, k, count):
    assert fit(table.X, table.two, k).transform(table.X).shape == (200, count)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 7}, "7.*6"),
        ({"k": -1}, "k is -1"),
        ({"k": 2.5}, "k must be"),
        ({"k": True}, "k must be"),
        ({"k": "auto"}, "k must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"executor": "dask"}, "executor must be"),
        ({"progress": True}, "progress must be"),
        ({"k": 2, "effort": 0}, "effort"),
        ({"k": 2, "effort": 1e6}, "effort"),
        ({"k": 2, "gate": "other"}, "gate must be"),
        ({"k": 2, "random_state": -1}, "seed"),
    ],
)
def test_bad_settings(table, settings, message):
    with pytest.raises(ValueError, match=message):
        GateSelector(**settings).fit(table.X, table.two)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_inputs_and_settings_are_never_changed(table, dtype):
    X, y = np.asfortranarray(table.X * 20 + 100, dtype), table.two
    X.flags.writeable = y.flags.writeable = False
    selector = GateSelector(k=2, random_state=0)
    settings = selector.get_params()
    assert_array_equal(selector.fit_transform(X, y), X[:, :2], strict=True)
    assert selector.get_params() == settings


@given(st.data())
def test_any_small_table_gets_a_whole_ranking(data):
    rows, columns = data.draw(st.integers(2, 12)), data.draw(st.integers(1, 5))
    cells = st.sampled_from([0.0, 1.0, -2.5, 1e308, -1e308, 1e-300])
    X = data.draw(arrays.arrays(float, (rows, columns), elements=cells))
    y = data.draw(arrays.arrays(float, rows, elements=cells))
    y[:2] = 0, 1
    k = data.draw(st.integers(0, columns))
    selector = fit(X, y, k, effort=0.1)
    assert sorted(selector.ranking_) == list(range(1, columns + 1))
    assert selector.get_support().sum() == k


def test_ctrl_c_stops_at_once_and_stores_nothing(table):
    samples = []

    class Interrupting(StochasticGate):
        def sample(self, noise):
            samples.append(noise)
            if len(samples) == 10:
                _thread.interrupt_main()
            return super().sample(noise)

    selector = GateSelector(k=2, gate=Interrupting)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(table.X, table.e)
    assert len(samples) == 10
    with pytest.raises(NotFittedError):
        selector.transform(table.X)


def test_names_are_kept_and_checked(table):
    frame = pd.DataFrame(table.X, columns=list("abcdef"), index=np.arange(200) + 5)
    selector = fit(frame, table.two)
    assert list(selector.get_feature_names_out()) == ["a", "b"]
    assert selector.set_output(transform="pandas").transform(frame).equals(frame[["a", "b"]])
    with pytest.raises(ValueError, match="column 0 is 'b', but in fit it was 'a'"):
        selector.transform(frame[list("bacdef")])
    with pytest.raises(ValueError, match="5 features, but GateSelector is expecting 6"):
        selector.transform(table.X[:, :5])
    assert list(selector.fit(table.X, table.two).get_feature_names_out()) == ["x0", "x1"]


@pytest.mark.parametrize("labels", [[*"abcde", 2020], range(6)])
def test_labels_that_are_not_text_are_checked_too(table, labels):
    frame = pd.DataFrame(table.X, columns=labels)
    with pytest.raises(ValueError, match="column 0 is"):
        fit(frame, table.two).transform(frame.iloc[:, [1, 0, 2, 3, 4, 5]])


@pytest.mark.parametrize("source", [pd, pl])
@pytest.mark.parametrize("output", [pd, pl])
def test_frames_come_out_with_every_value_intact(table, source, output):
    ids = 2**60 + np.arange(200)
    frame = source.DataFrame({"id": ids, "a": table.X[:, 0], "flag": table.two > 0})
    result = fit(frame, table.two, k=3).set_output(transform=output.__name__).transform(frame)
    assert isinstance(result, output.DataFrame)
    assert_array_equal(result["id"].to_numpy(), ids, strict=True)
    assert_array_equal(result["flag"].to_numpy(), table.two > 0, strict=True)
    assert fit(frame, table.two, k=3).transform(frame).dtype == float
    assert fit(frame, table.two, k=0).transform(frame).shape == (200, 0)


def test_works_with_scikit_learn_and_pickle(table):
    pipeline = make_pipeline(GateSelector(random_state=0), Ridge())
    search = GridSearchCV(pipeline, {"gateselector__k": [1, 2]}, cv=2).fit(table.X, table.two)
    assert search.best_params_ == {"gateselector__k": 2}
    selector = pickle.loads(pickle.dumps(search.best_estimator_[0]))
    assert_array_equal(selector.transform(table.X), table.X[:, :2])
    assert clone(selector).get_params() == selector.get_params()
