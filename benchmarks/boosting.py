"""The peers on real columns, each as a function `(X, y, k, task, seed)` to column positions.

All run on one thread. As in `field.py`, a target of integers holds classes.
"""

import lightgbm
import numpy as np
from field import as_numbers
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFECV

SMALL_MODEL = {
    "num_iterations": 30,
    "num_leaves": 12,
    "learning_rate": 0.2,
    "min_data_in_leaf": 8,
    "lambda_l2": 3,
    "max_bin": 63,
}


def _is_classes(y):
    return y.dtype.kind == "i"


def _coded(X):
    """An array, which is quicker to slice than a frame, and which columns are categories."""
    is_category = (X.dtypes == "category").to_numpy()
    coded = X.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
    return coded.to_numpy(float), is_category


def _settings(y, seed):
    # A forced layout spares each fit the trial of both.
    common = {"seed": seed, "num_threads": 1, "force_col_wise": True, "verbose": -1}
    if not _is_classes(y):
        return common | {"objective": "regression"}
    if y.max() == 1:
        return common | {"objective": "binary"}
    return common | {"objective": "multiclass", "num_class": int(y.max()) + 1}


def _train(X, y, is_category, settings):
    data = lightgbm.Dataset(X, y, categorical_feature=np.flatnonzero(is_category).tolist())
    # Otherwise the model is written out as text and read back.
    return lightgbm.train(settings, data, keep_training_booster=True)


def gain(X, y, k, task, seed):
    """The top k by gain, from one default fit with native categories."""
    X, is_category = _coded(X)
    gains = _train(X, y, is_category, _settings(y, seed)).feature_importance("gain")
    return np.argsort(-gains, kind="stable")[:k]


def wrapper(X, y, k, task, seed):
    """From the top 2.5 k + 2 by gain, drop what costs least in held-out squared error."""
    left = gain(X, y, int(2.5 * k) + 2, task, seed)
    X, is_category = _coded(X)
    settings = _settings(y, seed) | SMALL_MODEL
    truth = np.eye(settings["num_class"])[y] if "num_class" in settings else y
    rows = np.random.default_rng(seed).permutation(len(y))
    if _is_classes(y):  # So that every fold has every class.
        rows = rows[np.argsort(y[rows], kind="stable")]
    folds = [
        (np.sort(np.delete(rows, np.s_[at::3])), rows[at::3])
        for at in range(1 if len(y) >= 3000 else 3)
    ]

    def error(columns):
        part, total = X[:, columns], 0.0
        for used, held in folds:
            model = _train(part[used], y[used], is_category[columns], settings)
            total += np.square(truth[held] - model.predict(part[held], num_threads=1)).sum()
        return total

    while len(left) > k:
        errors = [error(np.delete(left, at)) for at in range(len(left))]
        count = 2 if len(left) > 1.5 * k + 2 else 1
        left = np.delete(left, np.argsort(errors, kind="stable")[:count])
    return left


def rfecv(X, y, k, task, seed):
    """Without k. `RFECV` hands on a bare array, so categories go in as their codes."""
    kind = lightgbm.LGBMClassifier if _is_classes(y) else lightgbm.LGBMRegressor
    model = kind(
        n_estimators=60, num_leaves=15, reg_lambda=3, importance_type="gain",
        force_col_wise=True, n_jobs=1, verbose=-1, random_state=seed,
    )  # fmt: skip
    scoring = "neg_log_loss" if _is_classes(y) else "r2"
    search = RFECV(model, step=max(1, X.shape[1] // 25), cv=3, scoring=scoring)
    return search.fit(_coded(X)[0], y).get_support(indices=True)


def boruta(X, y, k, task, seed):
    """Without k: 100 trees of depth 5, and up to 30 rounds."""
    from boruta import BorutaPy

    kind = RandomForestClassifier if _is_classes(y) else RandomForestRegressor
    forest = kind(max_depth=5, max_features="sqrt", n_jobs=1)
    model = BorutaPy(forest, n_estimators=100, max_iter=30, random_state=seed)
    return np.flatnonzero(model.fit(as_numbers(X), y).support_)


def forward(X, y, k, task, seed):
    """Without k: add by t-test, with Bonferroni bounds of 0.02 at first and 0.15 after."""
    X = X.to_numpy(float)
    X, rest, chosen = X - X.mean(axis=0), y - y.mean(), []
    left = np.flatnonzero(np.ptp(X, axis=0))
    while len(left) and (freedom := len(y) - len(chosen) - 2) > 0:
        units = X[:, left] / np.linalg.norm(X[:, left], axis=0)
        best = np.abs(rest @ units).argmax()
        unit = units[:, best]
        slope = rest @ unit
        rest = rest - slope * unit
        p = 2 * stats.t.sf(abs(slope) / np.sqrt(rest @ rest / freedom), freedom)
        if p * len(left) > (0.15 if chosen else 0.02):
            break
        chosen.append(left[best])
        left = np.delete(left, best)
        X -= np.outer(unit, unit @ X)
    return np.array(chosen, int)
