"""Several targets, and no target: `GateSelector` beside its peers, on real and planted tables."""

import argparse
import os
import time
import warnings
from functools import partial
from pathlib import Path

import field
import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import MultiTaskLasso
from suites import print_table

from minigate import GateSelector

# Each method takes X, Y, k and a seed. Y is None if there is no target.


def minigate(X, Y, k, seed):
    task = "reconstruction" if Y is None else "auto"
    return GateSelector(k=k, task=task, random_state=seed).fit(X, Y).get_support(indices=True)


def _standard(X):
    X = np.asarray(X, float)
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


def _for_peers(X, Y):
    """A target of more than two whole values from 0 to 9 is classes, and becomes flags."""
    if Y is None:
        return _standard(X), _standard(X)
    blocks = []
    for y in np.asarray(Y, float).T:
        levels = np.unique(y)
        is_classes = len(levels) > 2 and np.isin(levels, np.arange(10)).all()
        blocks.append(_standard(y[:, None] == levels if is_classes else y[:, None]))
    return _standard(X), np.hstack([each / each.shape[1] ** 0.5 for each in blocks])


def greedy(X, Y, k, seed):
    """Add the column that lowers the squared error of all targets most."""
    (X, Y), chosen = _for_peers(X, Y), []
    gram, cross = X.T @ X, X.T @ Y
    for _ in range(k):
        sizes = gram.diagonal()
        gains = np.square(cross).sum(axis=1) / np.where(sizes > 1e-8 * len(X), sizes, np.inf)
        chosen.append(best := gains.argmax())
        pull = gram[:, best, None] / sizes[best]
        gram, cross = gram - pull * gram[best], cross - pull * cross[best]
    return chosen


def extra_trees(X, Y, k, seed):
    """50 trees; drop a fifth of the columns in each round."""
    (X, Y), left = _for_peers(X, Y), np.arange(X.shape[1])
    while len(left) > k:
        forest = ExtraTreesRegressor(50, max_features="sqrt", random_state=seed).fit(X[:, left], Y)
        left = left[np.argsort(-forest.feature_importances_)[: max(int(0.8 * len(left)), k)]]
    return left


def lasso(X, Y, k, seed):
    """The multi-task Lasso, with a penalty that falls until k columns are in."""
    X, Y = _for_peers(X, Y)
    model = MultiTaskLasso(warm_start=True, max_iter=200, tol=1e-3)
    for alpha in np.linalg.norm(X.T @ Y, axis=1).max() / len(X) * 0.8 ** np.arange(1, 40):
        sizes = np.linalg.norm(model.set_params(alpha=alpha).fit(X, Y).coef_, axis=0)
        if np.count_nonzero(sizes) >= k:
            break
    return np.argsort(-sizes)[:k]


def mixed_targets(seed, rows=1000, columns=500):
    """Three numbers, two classes and three classes. Returns X, Y and the 14 columns that matter."""
    rng = np.random.default_rng(seed)
    X, useful = rng.standard_normal((rows, columns)), rng.permutation(columns)[:14]
    x, noise = X[:, useful].T, rng.standard_normal((5, rows))
    classes = np.argmax([x[0], x[10], x[11] * x[12]] + 0.5 * rng.standard_normal((3, rows)), axis=0)
    Y = (
        x[0] + x[1] + x[2] + noise[0],
        x[0] - x[3] + x[4] * x[5] + noise[1],
        x[1] + x[6] * x[7] + x[8] + 0.7 * noise[2] > 0,
        classes,
        np.exp(0.5 * (x[1] + 1.5 * np.abs(x[9]) + x[0] * x[13] + noise[4])),
    )
    return X, np.column_stack(Y), useful


def curves_of_five(seed, rows=1000, columns=200):
    """Each other column is a noisy curve of one of five. Returns X, None and those five."""
    rng = np.random.default_rng(seed)
    shapes = np.tanh, np.square, np.abs, np.sin, np.cos, lambda x: x**3, lambda x: np.maximum(x, 0)
    sources, useful = rng.standard_normal((5, rows)), rng.permutation(columns)[:5]
    scales, shifts = rng.uniform(0.7, 2, columns), rng.uniform(-0.5, 0.5, columns)
    X = [
        shapes[rng.integers(len(shapes))](scales[at] * sources[at % 5] + shifts[at])
        for at in range(columns)
    ]
    X = _standard(np.transpose(X)) + 0.3 * rng.standard_normal((rows, columns))
    X[:, useful] = sources.T
    return X, None, useful


def _timed(method, X, Y, k, seed):
    start = time.process_time()
    return method(X, Y, k, seed), time.process_time() - start


def _real(make, has_target, method, seed):
    case = make(seed)
    picks, seconds = _timed(method, case.X, case.y if has_target else None, case.k, seed)
    return case.skill(picks), seconds


def _planted(make, gives_k, method, seed):
    X, Y, useful = make(seed)
    k = len(useful) if gives_k or method is not minigate else None
    picks, seconds = _timed(method, X, Y, k, seed)
    return 2 * np.isin(picks, useful).sum() / (len(picks) + len(useful)), seconds


def suites(folder):
    return {
        "several": {
            name: partial(_real, partial(field.several, name, folder=folder), True)
            for name in field.names("several", folder)
        },
        "no_target": {
            name: partial(_real, partial(field.no_target, name, folder=folder), False)
            for name in field.NO_TARGET_TABLES
        },
        "planted": {
            "five targets, k unknown (peers are told)": partial(_planted, mixed_targets, False),
            "curves of five, k given": partial(_planted, curves_of_five, True),
        },
    }


def main():
    warnings.filterwarnings("ignore", "Objective did not converge")
    peers = {each.__name__: each for each in (greedy, extra_trees, lasso)}
    parser = argparse.ArgumentParser(description=__doc__)
    add, folder = parser.add_argument, os.getenv("MINIGATE_FIELD")
    add("--data", type=Path, default=folder, required=not folder, help="holds several/, everyday/")
    add("--suites", nargs="+", default=["several", "no_target", "planted"])
    add("--peers", nargs="*", choices=peers, default=list(peers))
    add("--seeds", nargs="+", type=int, default=range(3))
    options = parser.parse_args()
    methods = [minigate, *map(peers.get, options.peers)]
    minigate(*mixed_targets(0, 100, 20)[:2], 3, 0)  # So that no fit pays for imports.
    for suite in options.suites:
        means = {
            name: np.mean([[run(m, seed) for m in methods] for seed in options.seeds], axis=0)
            for name, run in suites(options.data)[suite].items()
        }
        means["mean"] = np.mean(list(means.values()), axis=0)
        rows = [[name, *(f"{a:.3f} / {b:.3f}" for a, b in each)] for name, each in means.items()]
        print_table([f"{suite}: score / seconds", *(m.__name__ for m in methods)], rows)


if __name__ == "__main__":
    main()
