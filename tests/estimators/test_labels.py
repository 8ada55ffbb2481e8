"""Whatever holds the classes, a user's own model gets labels that it can use."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import StratifiedKFold

import minigate as mg

X = np.random.default_rng(0).normal(size=(80, 2))
SIGNAL = np.append(np.nan, X[1:, 1])


def either(low, high):
    return [None, *(high if value > 0 else low for value in SIGNAL[1:])]


# Each has a gap. Beside it is what a model gets for the low class and the high one.
TARGETS = {
    "boolean": (pd.Series(either(False, True), dtype="boolean"), [False, True]),
    "Int64": (pd.Series(either(3, 7), dtype="Int64"), [3, 7]),
    "string": (pd.Series(either("no", "yes"), dtype="string"), ["no", "yes"]),
    "qcut": (pd.qcut(pd.Series(SIGNAL), 2), [0, 1]),
    "cut": (pd.cut(SIGNAL + 10, [2, 10, 20]), [0, 1]),  # As text, "(10" sorts before "(2".
    "Enum": (pl.Series(either("lo", "hi"), dtype=pl.Enum(["lo", "hi"])), ["lo", "hi"]),
    "polars": (pl.Series(either(False, True)), [False, True]),
    "Arrow": (pa.array(either(False, True)), [False, True]),
    "objects": (np.array(either(3, 7)), [3, 7]),
    "mixed": (np.array(either(3, "more")), [0, 1]),
    "fractions": (either(0.5, 1.5), [0, 1]),
    "decimals": (either(Decimal("0.5"), Decimal("1.5")), [0, 1]),
    "dates": (pd.Categorical(either(pd.Timestamp(2020, 1, 1), pd.Timestamp(2021, 1, 1))), [0, 1]),
}


@pytest.mark.parametrize("name", TARGETS)
def test_a_users_model_scorer_and_splitter_get_usable_labels(name):
    (y, labels), seen = TARGETS[name], []

    def scoring(model, X, y):
        seen.append(model.predict([[-9], [9]]).tolist())
        return accuracy_score(y, model.predict(X))

    own = {"estimator": LogisticRegression(), "cv": StratifiedKFold(2)}
    forward = mg.ForwardSelector(k=1, scoring=scoring, **own)
    assert forward.fit(X, y).best_first().tolist() == [1]
    assert seen[-1] == labels
    inner = mg.RFESelector(k=1, **own)
    assert mg.score_path(inner, X, y, sizes=[1], **own).scores[1] > 0.9
    assert mg.StabilitySelector(selector=inner, pairs=2, k=1).fit(X, y).get_support()[1]


@pytest.mark.parametrize("name", ["boolean", "objects"])
def test_scikit_learns_metrics_take_our_predictions(name):
    y, labels = TARGETS[name]
    model = mg.GateClassifier(k=1, effort=0.1, random_state=0).fit(X, y)
    assert accuracy_score(labels, model.predict([[0, -2], [0, 2]])) == 1
