"""The other libraries, each as a function from a table and k to column positions.

Each imports its own library, so that a run needs only the peers it names.
"""

import collections
import collections.abc
import contextlib
import io
import math

import numpy as np


def _is_classification(y):
    return y.dtype.kind == "i"


def _standardised(X, y):
    spread = X.std(axis=0)
    X = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return X.astype(np.float32), y if _is_classification(y) else (y - y.mean()) / y.std()


def _best(scores, k):
    return np.argsort(-np.nan_to_num(scores), kind="stable")[:k]


def _forest(y, seed):
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesClassifier if _is_classification(y) else ExtraTreesRegressor
    return kind(100, random_state=seed)


def trees_rfe(X, y, k, seed):
    """Drops a fifth of the original columns in each round."""
    from sklearn.feature_selection import RFE

    eliminator = RFE(_forest(y, seed), n_features_to_select=k, step=0.2)
    return eliminator.fit(*_standardised(X, y)).get_support(indices=True)


def trees_gradual(X, y, k, seed):
    """Drops a fifth of the remaining columns in each round."""
    X, y = _standardised(X, y)
    left = np.arange(X.shape[1])
    while len(left) > k:
        importances = _forest(y, seed).fit(X[:, left], y).feature_importances_
        left = left[_best(importances, max(k, int(0.8 * len(left))))]
    return left


def stg(X, y, k, seed):
    """The best of nine settings, found beforehand. The search is not in its time."""
    import torch

    # stg 0.1.2 looks for these where Python kept them until 3.9.
    for name in ("Sequence", "Mapping", "Set", "Iterable"):
        setattr(collections, name, getattr(collections.abc, name))
    from stg import STG

    X, y = _standardised(X, y)
    torch.manual_seed(seed)
    classes, batch = _is_classification(y), min(256, len(X))
    model = STG(
        device="cpu",
        task_type="classification" if classes else "regression",
        input_dim=X.shape[1],
        output_dim=int(y.max()) + 1 if classes else 1,
        hidden_dims=[60, 20],
        activation="relu",
        optimizer="Adam",
        learning_rate=0.003,
        lam=2,
        batch_size=batch,
    )
    epochs = round(3000 / math.ceil(len(X) / batch))
    model.fit(X, y if classes else y[:, None], nr_epochs=epochs, verbose=False, shuffle=True)
    return _best(model.get_gates(mode="raw"), k)


def _lassonet(X, y, seed):
    """The model, and its path."""
    from lassonet import LassoNetClassifier, LassoNetRegressor

    X, y = _standardised(X, y)
    width = X.shape[1]
    path = {"lambda_start": 6.5, "path_multiplier": 1.3 if width > 1024 else 1.1}
    kind = LassoNetClassifier if _is_classification(y) else LassoNetRegressor
    model = kind(verbose=0, random_state=seed, torch_seed=seed, **(path if width > 100 else {}))
    return model, model.path(X, y)


def lassonet(X, y, k, seed):
    return _best(_lassonet(X, y, seed)[0].feature_importances_.numpy(), k)


def lassonet_path(X, y, seed):
    """Without k: the point of the path with the best validation loss."""
    return np.flatnonzero(min(_lassonet(X, y, seed)[1], key=lambda at: at.val_loss).selected)


def boruta(X, y, seed):
    """Without k: 100 trees of depth 5, and up to 50 rounds."""
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if _is_classification(y) else RandomForestRegressor
    forest = kind(max_depth=5, max_features="sqrt")
    model = BorutaPy(forest, n_estimators=100, max_iter=50, random_state=seed)
    return np.flatnonzero(model.fit(*_standardised(X, y)).support_)


def stog(X, y, k, seed):
    """Classification only."""
    if not _is_classification(y):
        return None
    import torch
    from SToG import FeatureSelectionTrainer, STGLayer, create_classification_model

    torch.manual_seed(seed)
    X, y = map(torch.from_numpy, _standardised(X, y))
    held, used = np.split(np.random.default_rng(seed).permutation(len(X)), [len(X) // 5])
    gate, model = STGLayer(X.shape[1]), create_classification_model(X.shape[1], int(y.max()) + 1)
    trainer = FeatureSelectionTrainer(model, gate, torch.nn.CrossEntropyLoss(), lambda_reg=0.002)
    trainer.fit(X[used], y[used], X[held], y[held], epochs=300)
    return _best(gate.get_selection_probs().numpy(), k)


def abess(X, y, k, seed):
    from abess import LinearRegression, LogisticRegression, MultinomialRegression

    varying = np.flatnonzero(np.ptp(X, axis=0))  # abess refuses constant columns.
    X, y = _standardised(X[:, varying], y)
    kind = LinearRegression
    if _is_classification(y):
        kind = LogisticRegression if y.max() == 1 else MultinomialRegression
    with contextlib.redirect_stdout(io.StringIO()):
        weights = kind(support_size=[k]).fit(X, y).coef_
    return varying[_best(np.abs(weights).reshape(X.shape[1], -1).sum(axis=1), k)]


def f_test(X, y, k, seed):
    from sklearn.feature_selection import f_classif, f_regression

    test = f_classif if _is_classification(y) else f_regression
    return _best(test(*_standardised(X, y))[0], k)


PEERS = {
    peer.__name__: peer for peer in (stg, lassonet, stog, trees_rfe, trees_gradual, abess, f_test)
}
