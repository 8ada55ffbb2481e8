"""`StabilitySelector` beside `ipss`, each allowed one false pick; on wide tables; on two cores."""

import argparse
import os
import sys
import time
import warnings
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import packaged
from invented import chain, coin, noisy
from problems import plant, split
from scipy.io import loadmat
from suites import FIRST_PLANTED_SEED, print_table

from minigate import StabilitySelector

USEFUL = 6
KHAN_TRAINING_ROWS = 63
SHAPES = [(200, 100), (300, 200), (500, 100), (200, 400), (400, 200)]
COLUMNS = {
    "independent": lambda rng, n, d: rng.standard_normal((n, d)),
    "neighbours at 0.5": lambda rng, n, d: chain(rng, n, d, 0.5),
    "neighbours at 0.8": lambda rng, n, d: chain(rng, n, d, 0.8),
    "blocks at 0.5": lambda rng, n, d: (
        (rng.standard_normal((n, d // 10)).repeat(10, axis=1) + rng.standard_normal((n, d)))
        / 2**0.5
    ),
    "three factors": lambda rng, n, d: (
        0.8 * rng.standard_normal((n, d))
        + 0.35 * rng.standard_normal((n, 3)) @ rng.standard_normal((3, d))
    ),
}
TARGETS = {
    "linear": lambda rng, x: noisy(rng, x @ [1, -1, 1, -0.7, 0.7, -0.5], 0.8),
    "logistic": lambda rng, x: coin(rng, x @ [1.5, -1.5, 1.2, -1.2, 1, -1]),
    "curves": lambda rng, x: noisy(
        rng,
        np.sin(2 * x[:, :2]).sum(axis=1) + abs(x[:, 2:4]).sum(axis=1) + (x[:, 4:] > 0).sum(1),
        0.5,
    ),
    "a pair and slopes": lambda rng, x: noisy(
        rng, 1.5 * x[:, 0] * x[:, 1] + x[:, 2:] @ [1, -1, 0.8, -0.8], 0.5
    ),
}


def tables(first_seed):
    for seed, (shape, columns, target) in enumerate(product(SHAPES, COLUMNS, TARGETS), first_seed):

        def recipe(rng, shape=shape, columns=columns, target=target):
            X = COLUMNS[columns](rng, *shape)
            useful = rng.choice(shape[1], USEFUL, replace=False)
            return X, TARGETS[target](rng, X[:, useful]), [[column] for column in useful]

        yield columns, target, plant(recipe, seed)


def minigate(X, y, n_jobs=None, seed=0):
    return StabilitySelector(random_state=seed, n_jobs=n_jobs).fit(X, y).best_first()


def ipss(X, y):
    from ipss import ipss

    np.random.seed(0)  # noqa: NPY002 (ipss takes no seed of its own)
    return ipss(X, y, target_fp=1)["selected_features"]


def measure(select, table):
    start = time.perf_counter()
    picks = {int(column) for column in select(table.X, table.y)}
    found = len(picks & set().union(*table.groups))
    return found / USEFUL, len(picks) - found, time.perf_counter() - start


def beside_ipss(first_seed):
    results = []
    for columns, target, table in tables(first_seed):
        results.append(({columns, target, "all"}, [measure(m, table) for m in (minigate, ipss)]))
        print(columns, target, results[-1][1], file=sys.stderr, flush=True)
    rows = []
    for kind in ("all", *COLUMNS, *TARGETS):
        means = np.mean([figures for kinds, figures in results if kind in kinds], axis=0)
        rows.append([kind, *(f"{f:.0%} / {false:.2f} / {s:.1f}" for f, false, s in means)])
    print("True columns found / false picks / seconds, as means over the tables:\n")
    print_table(["tables", "minigate", "ipss"], rows)


def on_two_cores(first_seed):
    seconds, some = np.zeros(2), [table for *_, table in tables(first_seed)][::11]
    minigate(some[0].X, some[0].y)  # This process has its own imports to make.
    cold, warm = (measure(partial(minigate, n_jobs=2), some[0])[2] for _ in range(2))
    print(f"Starting the workers adds {cold - warm:.1f} s to the first fit. Once they are up:")
    for table in some:
        picks = []
        for at, n_jobs in enumerate([1, 2]):
            start = time.perf_counter()
            picks.append(list(minigate(table.X, table.y, n_jobs)))
            seconds[at] += time.perf_counter() - start
        assert picks[0] == picks[1]
    print(f"n_jobs=1: {seconds[0]:.1f} s; n_jobs=2: {seconds[1]:.1f} s, {np.divide(*seconds):.2f}×")


def wide_tables(folder):
    X, y = packaged.TUNED_ON["Khan"][1]()
    yield "Khan's training rows", X[:KHAN_TRAINING_ROWS], y[:KHAN_TRAINING_ROWS]
    yield "Khan", X, y
    yield "NCI60", *packaged.UNSEEN["NCI60"][1]()
    for name in ("TOX-171", "colon", "warpPIE10P") if folder else ():
        table = loadmat(folder / f"{name}.mat")
        yield name, table["X"].astype(float), table["Y"].ravel()


def overlap(panels):
    """Jaccard's index, as a mean over all pairs. Two empty panels score 0."""
    pairs = combinations(map(set, panels), 2)
    return np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs])


def on_wide_tables(folder, seeds):
    rows = []
    for name, X, y in wide_tables(folder):
        panels, accuracies = [minigate(X, y, seed=seed) for seed in range(seeds)], []
        for seed in range(seeds):
            cut = split(X, y, seed)
            panel = minigate(cut.X_train, cut.y_train, seed=seed)
            by_chance = np.mean(cut.y_test == np.bincount(cut.y_train).argmax())
            by_panel = cut.accuracy(panel) if len(panel) else by_chance
            accuracies.append([by_panel, cut.accuracy(range(X.shape[1]))])
        figures = (f"{each:.2f}" for each in (overlap(panels), *np.mean(accuracies, axis=0)))
        kept = f"{np.mean([len(panel) for panel in panels]):.0f}"
        rows.append([name, "{} × {}".format(*X.shape), kept, *figures])
        print(*rows[-1], file=sys.stderr, flush=True)
    print(f"Means over {seeds} seeds. Accuracy is on a quarter of the rows, held out of the fit:\n")
    print_table(["table", "shape", "kept", "overlap", "accuracy", "with all columns"], rows)


if __name__ == "__main__":
    parts = {
        "ipss": lambda: beside_ipss(options.first_seed),
        "wide": lambda: on_wide_tables(options.tables, options.seeds),
        "cores": lambda: on_two_cores(options.first_seed),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    add, folder = parser.add_argument, os.getenv("MINIGATE_TABLES") or None
    add("--only", choices=parts)
    add("--first-seed", type=int, default=FIRST_PLANTED_SEED)
    add("--tables", type=Path, default=folder, help="the .mat files' folder, for more wide tables")
    add("--seeds", type=int, default=3, help="for each wide table; at least 2")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in [options.only] if options.only else parts:
        parts[name]()
