import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minigate.estimators.held_out import score_sets
from minigate.estimators.scoring import read_metric
from minigate.table import read_job


def scores(X, y, sets, scorer=None, weights=None):
    """The last third of the rows is held out."""
    job, rows = read_job(X, y, "auto", groups=False, sample_weight=weights), np.arange(len(y))
    split = tuple(np.split(rows, [2 * len(y) // 3]))
    metric = read_metric(scorer, job.target, [split])
    return score_sets(job, split, [np.array(each, int) for each in sets], metric, 0)


def test_a_prediction_depends_on_no_held_out_target_and_no_column_outside_its_set():
    rng, seen = np.random.default_rng(0), []
    shop, size = rng.integers(40, size=600), rng.normal(size=600)
    X = pd.DataFrame({"shop": pd.Categorical(shop), "size": size})
    y = rng.normal(size=40)[shop] * (1 + size) + size

    def record(model, X, y):
        seen.append(model.predict(X))
        return 0

    scores(X, y, [[0], [0, 1]], record)
    X.loc[400:, "size"], y[400:] = np.nan, -y[400:]
    scores(X, y, [[0], [0, 1]], record)
    both, shop_alone, changed_both, changed_shop_alone = seen
    assert_array_equal(changed_shop_alone, shop_alone)
    assert (shop_alone.std() > 0.5, np.allclose(both, changed_both)) == (True, False)


def test_small_differences_between_near_copies_are_read_as_in_a_spectrum():
    rng = np.random.default_rng(0)
    y, level = rng.normal(size=(2, 150))
    X = level[:, None] + 0.003 * np.outer(y, np.linspace(-1, 1, 40))
    X += 1e-4 * rng.normal(size=X.shape)
    one, ends, every = scores(X, y, [[0], [0, 39], range(40)])
    assert (one < 0.1, ends > 0.99, every > 0.99) == (True, True, True)


def test_a_set_scores_alike_whatever_it_is_compared_with():
    X = np.random.default_rng(0).normal(size=(900, 30))
    y = X[:, 0] * X[:, 1] + np.cos(2 * X[:, 2]) + X[:, 3]
    alone = scores(X, y, [[0, 1, 2]])[0]
    rivals = [[3], [2, 3], [3, 4, 5], range(3, 20), range(30), []]
    first, *_, last = scores(X, y, [[0, 1, 2], *rivals, [2, 0, 1]])
    assert first == last == pytest.approx(alone, abs=0.05)
    assert alone > 0.45


def test_a_hard_interaction_gets_the_steps_that_it_needs():
    X = np.random.default_rng(0).integers(2, size=(1200, 20))
    y = X[np.arange(1200), 3 + X[:, :3] @ [1, 2, 4]]  # Three columns say which of eight to read.
    assert scores(X, y, [range(size) for size in (1, 2, 3, 4, 6, 8, 11, 16, 20)])[6] > 0.98


@pytest.mark.parametrize(("rows", "least"), [(300, 0.25), (1500, 0.9)])
def test_hundreds_of_columns_that_each_help_a_little(rows, least):
    X = np.random.default_rng(0).normal(size=(rows, 300))
    assert scores(X, X.sum(axis=1), [range(300)])[0] > least


def test_chances_are_as_sure_as_they_should_be(fraud):
    X, y = fraud

    def ratio(model, X, y):
        chances = model.predict_proba(X)[:, 1]
        return chances[chances > 0.05].sum() / y[chances > 0.05].astype(bool).sum()

    assert_allclose(scores(X, y, [[0, 1], range(8)], ratio), 1, atol=0.25)


def test_weights_count_in_the_model_and_in_the_score():
    X, is_heavy = np.random.default_rng(0).normal(size=(900, 1)), np.arange(900) % 3 == 0
    y = np.where(is_heavy, 1, -1) * X[:, 0]
    assert scores(X, y, [[0]], weights=np.where(is_heavy, 100, 1))[0] > 0.85
