"""`minigate demo`."""

from argparse import Namespace
from importlib.resources import as_file, files
from time import perf_counter
from typing import Any

import numpy as np

from minigate.estimators.gate_selector import GateSelector

from .arguments import parse
from .cleaning import load
from .terminal import show


def run(_: Namespace) -> None:
    _real_table()
    print()
    _hidden_pair()
    print("\nNow try your own table: minigate select FILE --target NAME")


def _timed_fit(X: Any, y: Any) -> tuple[GateSelector, float]:
    start = perf_counter()
    return GateSelector(random_state=0).fit(X, y), perf_counter() - start


def _real_table() -> None:
    with as_file(files("minigate.cli") / "data" / "breast_cancer.csv") as path:
        table = load(parse(["select", str(path), "--target", "diagnosis"]))
    rows, columns = table.X.shape
    print(f"A real table: {rows} breast tumours, {columns} measurements, benign or malignant.")
    print("(Wolberg, Mangasarian, Street and Street, 1993; UCI repository, CC BY 4.0)")
    selector, seconds = _timed_fit(table.X, table.y)
    print(f"minigate keeps {selector.k_}, in {seconds:.2f} s:")
    show(selector.summary())


def _hidden_pair() -> None:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 1000))
    first, second = pair = np.sort(rng.choice(1000, 2, replace=False))
    y = X[:, first] * X[:, second] > 0
    print("A planted pair: 500 rows of 1000 random columns.")
    print(f"The class is whether columns {first} and {second} have the same sign.")

    correlations = np.abs((y - y.mean()) @ X / X.std(axis=0))
    ranks = np.argsort(np.argsort(-correlations))[pair] + 1
    print(f"Correlation ranks them {ranks[0]} and {ranks[1]} of 1000.")
    selector, seconds = _timed_fit(X, y)
    found = " and ".join(map(str, selector.get_support(indices=True)))
    print(f"Not told how many to keep, minigate picks columns {found}, in {seconds:.2f} s.")
