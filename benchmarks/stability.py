"""`StabilitySelector` beside `ipss`, each allowed one false pick; and on two cores."""

import argparse
import sys
import time
import warnings
from functools import partial
from itertools import product

import numpy as np
from invented import chain, coin, noisy
from problems import plant
from suites import FIRST_PLANTED_SEED, print_table

from minigate import StabilitySelector

USEFUL = 6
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


def minigate(X, y, n_jobs=None):
    return StabilitySelector(random_state=0, n_jobs=n_jobs).fit(X, y).best_first()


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


if __name__ == "__main__":
    parts = {"ipss": beside_ipss, "cores": on_two_cores}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--first-seed", type=int, default=FIRST_PLANTED_SEED)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in [options.only] if options.only else parts:
        parts[name](options.first_seed)
