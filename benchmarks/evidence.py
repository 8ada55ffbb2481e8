"""The false discovery rate and power beside knockoffs; q-values on noise; drops by rank."""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path

import field
import numpy as np
import pandas as pd
from invented import chain
from suites import print_table

from minigate import GateSelector

RATES = (0.05, 0.1, 0.2)
NULL_SHAPES = [(30, 10), (50, 200), (100, 1000), (200, 30), (500, 100), (2000, 50)]
NULL_COLUMNS = {
    "normal": lambda rng, n, d: rng.standard_normal((n, d)),
    "correlated": lambda rng, n, d: chain(rng, n, d, 0.8),
    "skewed": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "flags": lambda rng, n, d: 1.0 * (rng.random((n, d)) < rng.uniform(0.05, 0.5, d)),
}
NULL_TARGETS = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "two classes": lambda rng, n: rng.permutation(n) % 2,
    "a rare class": lambda rng, n: 1 * (rng.permutation(n) < max(n // 20, 5)),
    "four classes": lambda rng, n: rng.permutation(n) % 4,
}
NULL_SETTINGS = {"default": {}, "`k=5`": {"k": 5}, "`fdr=0.1`": {"fdr": 0.1}}


def minigate(X, y, rate, seed):
    return GateSelector(fdr=rate, random_state=seed).fit(X, y).get_support(indices=True)


def knockpy(X, y, rate, seed):
    from knockpy import KnockoffFilter

    np.random.seed(seed)  # noqa: NPY002, as it has no other way to be seeded.
    X = X.to_numpy()
    # Its logistic Lasso does not run on scikit-learn 1.10. Knockoffs allow any statistic.
    knockoffs = KnockoffFilter(
        ksampler="gaussian", fstat="lasso", fstat_kwargs={"y_dist": "gaussian"}
    )
    return np.flatnonzero(knockoffs.forward(X=(X - X.mean(0)) / X.std(0), y=y, fdr=rate))


def hidimstat(X, y, rate, seed):
    """Conditional feature importance of LightGBM, tested on a third of the rows."""
    from hidimstat import CFI
    from lightgbm import LGBMRegressor

    X, rows = ((X - X.mean()) / X.std()).to_numpy(), 2 * len(y) // 3
    model = LGBMRegressor(n_jobs=1, verbose=-1).fit(X[:rows], y[:rows])
    test = CFI(model, n_permutations=10, feature_types="continuous", random_state=seed)
    test.fit(X[:rows], y[:rows]).importance(X[rows:], y[rows:])
    test.pvalues_ = np.nan_to_num(test.pvalues_, nan=1)  # For columns that no tree uses.
    return np.flatnonzero(test.fdr_selection(rate))


PEERS = {"knockpy": knockpy, "hidimstat": hidimstat}


def problems(suite, seed, folder):
    if suite == "graded":
        return {name: field.grafted(name, suite, seed, folder) for name in field.GRAFTED_TABLES}
    if suite == "dependent":
        return {name: field.dependent(name, seed) for name in field.ROWS}
    return {f"{n}x{d}": field.short(n, d, seed) for n, d in field.SHORT}


def rates(suite, seeds, options):
    peers, fits = [PEERS[name] for name in options.peers], []
    for seed in seeds:
        for name, known in problems(suite, seed, options.field).items():
            if known.X.shape[1] > options.widest:
                continue
            for method, rate in [*product([minigate], RATES), *product(peers, [0.1])]:
                start = time.process_time()
                kept = method(known.X, known.y, rate, seed)
                false = known.false_picks(kept) / max(len(kept), 1)
                figures = false, known.found(kept) / len(known.useful), time.process_time() - start
                fits.append((name, method.__name__, rate, *figures))
    fits = pd.DataFrame(fits, columns=["table", "method", "rate", "false", "found", "seconds"])
    keys = ["table"] * options.each + ["method", "rate"]
    print_table(
        [*keys, "false discovery rate", "share found", "seconds in all"],
        [
            (
                *key,
                f"{some.false.mean():.3f} ± {some.false.sem():.3f}",
                f"{some.found.mean():.3f}",
                f"{some.seconds.sum():.1f}",
            )
            for key, some in fits.groupby(keys, sort=False)
        ],
    )


def noise(_, seeds, options):
    fits = []
    for seed, (at, ((n, d), columns, target)) in product(
        seeds, enumerate(product(NULL_SHAPES, NULL_COLUMNS, NULL_TARGETS))
    ):
        rng = np.random.default_rng([seed, at])
        X, y = NULL_COLUMNS[columns](rng, n, d), NULL_TARGETS[target](rng, n)
        selectors = (GateSelector(random_state=seed, **each) for each in NULL_SETTINGS.values())
        alarms = [any(e.q_value < 0.1 for e in each.fit(X, y).summary()) for each in selectors]
        fits.append(("all", f"{n} × {d}", f"{columns} columns", f"target: {target}", *alarms))
    fits = pd.DataFrame(fits, columns=["all", "shape", "columns", "target", *NULL_SETTINGS])
    print_table(
        ["any q-value under 0.1", "tables", *NULL_SETTINGS],
        [
            (key, len(some), *some[[*NULL_SETTINGS]].mean().round(3))
            for by in fits.columns[: 4 if options.each else 1]
            for key, some in fits.groupby(by, sort=False)
        ],
    )


def drops(_, seeds, options):
    rises, idle = {}, 0
    for name, seed in product(field.names("everyday", options.field), seeds):
        split = field.everyday(name, seed, options.field)
        for k in None, split.k:
            summary = GateSelector(k=k, random_state=seed).fit(split.X, split.y).summary()
            found = np.array([each.drop for each in summary])
            rises[name, seed, k] = np.nanmax(found - np.fmin.accumulate(found), initial=0)
            idle += sum(each.role == "alone" and round(each.drop, 3) < 0 for each in summary)
    print_table(
        ["fits", "largest rise over any earlier drop", 'role "alone" with a negative drop'],
        [(len(rises), f"{max(rises.values()):.4f}", idle)],
    )


SUITES = {
    "graded": (rates, 8),
    "dependent": (rates, 40),
    "short": (rates, 100),
    "noise": (noise, 5),
    "drops": (drops, 1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=SUITES, default=[*SUITES])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[])
    parser.add_argument("--seeds", type=int, help="how many; each suite has its default")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--widest", type=float, default=np.inf, help="skip tables of more columns")
    parser.add_argument("--each", action="store_true", help="a row for each kind of table")
    parser.add_argument("--field", type=Path, help="default: the folder in MINIGATE_FIELD")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for suite in options.suites:
        measure, seeds = SUITES[suite]
        print(f"{suite}\n")
        first = options.first_seed
        measure(suite, range(first, first + (options.seeds or seeds)), options)


if __name__ == "__main__":
    main()
