"""Tables far beyond the others: how time and memory grow, beside extra trees."""

import argparse
import compileall
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from suites import print_table

from minigate import FilterSelector, GateSelector
from minigate.autograd import constant
from minigate.nn import MLP, AdamW, StochasticGate, descend, mse, objective

TREES = 100


def plain(rng, rows, columns):
    X = rng.standard_normal((rows, columns), np.float32)
    useful = a, b, c, d, e = rng.choice(columns, 5, replace=False)
    y = X[:, a] - X[:, b] + 1.5 * np.sin(2 * X[:, c]) + X[:, d] * (1 + X[:, e])
    return X, y + 0.5 * rng.standard_normal(rows), useful


def many(rng, rows, columns, k):
    X, useful = rng.standard_normal((rows, columns), np.float32), rng.choice(columns, k, False)
    return X, X[:, useful] @ rng.choice([-1, -0.7, 0.7, 1], k) + rng.standard_normal(rows), useful


def thin(rng, rows, columns):
    stored, useful = rows * columns // 1000, rng.choice(columns, 10, replace=False)
    places = tuple(rng.integers(count, size=stored, dtype=np.int32) for count in (rows, columns))
    X = sparse.csr_array((rng.uniform(0.5, 2, stored).astype(np.float32), places), (rows, columns))
    return X, X[:, useful] @ rng.choice([-2, 2], 10) + 0.5 * rng.standard_normal(rows), useful


TABLES = {
    "10,000 × 200": (plain, 10_000, 200),
    "100,000 × 200": (plain, 100_000, 200),
    "1,000,000 × 200": (plain, 1_000_000, 200),
    "500 × 500": (plain, 500, 500),
    "500 × 5,000": (plain, 500, 5000),
    "500 × 50,000": (plain, 500, 50_000),
    "sparse 20,000 × 100,000": (thin, 20_000, 100_000),
    "5,000 × 2,000, 20 useful": (many, 5000, 2000, 20),
    "5,000 × 2,000, 200 useful": (many, 5000, 2000, 200),
}


def seconds_of(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def peak_of(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def one_forest(X, y):
    """A floor for elimination, which fits several: one or two trees are timed, on 50,000 rows."""
    rows = min(len(y), 50_000)
    trees = 1 if sparse.issparse(X) or rows > 20_000 else 2
    depth = 10 if sparse.issparse(X) else None  # Whole, a tree would peel off one column a level.
    forest = ExtraTreesRegressor(trees, max_depth=depth, random_state=0)
    seconds = seconds_of(forest.fit, X[:rows], y[:rows])
    return seconds * TREES / trees * len(y) / rows


def measure(name, folder, options):
    make, *shape = TABLES[name]
    X, y, useful = make(np.random.default_rng([options.seed, *shape]), *shape)
    size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
    if not sparse.issparse(X):
        np.save(folder / "X.npy", X)
        X = np.load(folder / "X.npy", mmap_mode="r")
    row, peaks = [name, f"{size / 1e6:.0f}"], []
    for k in len(useful), None:
        selector = GateSelector(k=k, random_state=0)
        seconds = seconds_of(selector.fit, X, y)
        f1 = 2 * selector.support_[useful].sum() / (selector.k_ + len(useful))
        row.append(f"{seconds:.2f} s, F1 {f1:.2f}")
        peaks.append(peak_of(selector.fit, X, y))
    pearson = FilterSelector(k=len(useful)).fit
    row += [
        f"{max(peaks) / 1e6:.0f}",
        f"{seconds_of(pearson, X, y):.2f} s, {peak_of(pearson, X, y) / 1e6:.0f} MB",
    ]
    return [*row, "" if options.only_ours else f"{one_forest(X, y):,.0f} s"]


def large_step(rows=2000, columns=2000, width=64):
    """A whole training step, beside the two products of its first layer."""
    rng = np.random.default_rng(0)
    X, y, g = (rng.standard_normal((rows, n), np.float32) for n in (columns, 1, width))
    model, gate = MLP(columns, (width, 32), 1, rng), StochasticGate(columns)
    optimizer = AdamW([*model.parameters(), gate.parameter], dtype=np.float32)

    def step():
        descend(
            objective(model, gate, mse, constant(X), constant(y), gate.noise(rng), 0.01),
            [optimizer],
        )

    def products():
        return X @ model.weights[0].data, X.T @ g

    whole, bare = (min(seconds_of(each) for _ in range(30)) for each in (step, products))
    print(f"A step on {rows} × {columns}: {whole * 1e3:.1f} ms; its products {bare * 1e3:.1f} ms")


def time_import():
    # pip compiles what it installs, and a checkout may not have been.
    compileall.compile_dir(Path(__file__).parent.parent / "minigate", quiet=1)
    lines = "from minigate import GateSelector", "import numpy, scipy.special, scipy.linalg"
    python = [[sys.executable, "-c", line] for line in lines]
    ours, floor = np.median(
        [[seconds_of(subprocess.check_call, c) for c in python] for _ in range(21)], 0
    )
    print(f"`{lines[0]}`: {ours:.3f} s, {ours / floor:.2f}× the {floor:.3f} s of `{lines[1]}`")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the tables' names")
    parser.add_argument("--only-ours", action="store_true")
    parser.add_argument("--seed", type=int, default=1000, help="tuning used seeds below 200")
    options = parser.parse_args()
    names = [name for name in TABLES if any(word in name for word in options.only)]
    header = "table", "its MB", "k given", "k unknown", "extra MB", "Pearson", "one forest"
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, [measure(name, Path(folder), options) for name in names])
    large_step()
    time_import()
