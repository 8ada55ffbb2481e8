"""Time and memory from tiny tables to large, through the class and the command; and the import."""

import compileall
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from peers import trees_rfe
from suites import minigate, print_table

SIZES = [(100, 10), (1000, 100), (10_000, 100), (100_000, 100), (500, 5000), (500, 50_000)]
MOST_CELLS_FOR_TREES = 200_000


def table(rows, columns):
    rng = np.random.default_rng(rows + columns)
    X = rng.standard_normal((rows, columns), np.float32)
    return X, X[:, 3] + X[:, 5] * X[:, 7] + 0.5 * rng.standard_normal(rows)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def measure(rows, columns):
    X, y = table(rows, columns)
    seconds, selected = timed(minigate, X, y, 3, 0)
    generous = timed(minigate, X, y, 10, 0)[0]
    tracemalloc.start()
    minigate(X, y, 3, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with tempfile.TemporaryDirectory() as folder:
        path, names = Path(folder, "table.csv"), [f"x{column}" for column in range(columns)]
        header = ",".join([*names, "y"])
        np.savetxt(path, np.column_stack([X, y]), "%.5g", ",", header=header, comments="")
        command = timed(python, "-m", "minigate", "select", path, "--target", "y", "-k", "3")[0]
    trees = f"{timed(trees_rfe, X, y, 3, 0)[0]:.2f}" if X.size <= MOST_CELLS_FOR_TREES else ""
    found = f"{np.isin([3, 5, 7], selected).sum()} of 3"
    times = (f"{value:.2f}" for value in (seconds, generous, command))
    return [f"{rows:,} × {columns:,}", found, *times, trees, f"{peak / 1e6:.0f}"]


def main():
    trees_rfe(*table(20, 10), 3, 0)  # Once untimed, so that no import is counted.
    header = ["table", "found", "k = 3", "k = 10", "command, k = 3", "trees_rfe", "peak MB"]
    print_table(header, [measure(*size) for size in SIZES])
    time_import()


def time_import():
    # pip compiles what it installs, and a checkout may not have been.
    compileall.compile_dir(Path(__file__).parent.parent / "minigate", quiet=1)
    imports = ("from minigate import GateSelector", "import numpy, scipy.special, scipy.linalg")
    runs = [[timed(python, "-c", line)[0] for line in imports] for _ in range(21)]
    ours, floor = np.median(runs, axis=0)
    print(f"`{imports[0]}`: {ours:.3f} s, {ours / floor:.2f}× the {floor:.3f} s of `{imports[1]}`")


if __name__ == "__main__":
    main()
