import os

# The tests run side by side, so each gets one thread. BLAS reads this when NumPy is imported.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def table():
    """Six normal columns, of which the target `two` uses columns 0 and 1."""
    rng = np.random.RandomState(21)
    X, e = rng.randn(200, 6), rng.randn(200)
    return SimpleNamespace(X=X, e=e, two=2 * X[:, 0] - 3 * X[:, 1] + 0.1 * e)


@pytest.fixture
def mixed():
    """`y` depends on size, which has gaps, on town and on whether age is missing."""
    rng, rows = np.random.default_rng(0), 400
    size, town, is_aged = rng.normal(size=rows), rng.integers(5, size=rows), rng.random(rows) < 0.6
    X = pd.DataFrame(
        {
            "id": [f"C{row:04}" for row in rng.permutation(rows)],
            "size": np.where(rng.random(rows) < 0.1, np.nan, size),
            "shop": rng.integers(30, size=rows).astype(str).astype(object) + " High St",
            "town": np.array(["Bern", "Graz", "Lyon", "Oslo", None])[town],
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "age": pd.array(np.where(is_aged, rng.integers(20, 80, rows), None), "Int64"),
            "member": rng.random(rows) < 0.5,
        }
    )
    y = size + np.array([1.5, -1.5, 0, -1, 1])[town] + 2 * is_aged + 0.3 * rng.normal(size=rows)
    return SimpleNamespace(X=X, y=y, useful=["size", "town", "age"])


@pytest.fixture(scope="session")
def fraud():
    """5% positives, which columns 0 and 1 rank well and yet never make the likelier class."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    risk = 0.75 * (X[:, 0] + X[:, 1]) + rng.logistic(size=3000)
    return X, (risk > np.quantile(risk, 0.95)).astype(int)


@pytest.fixture
def stores(seed):
    """Which of 60 stores made the sale explains 80% of `y`. No column of `X` tells anything."""
    rng, rows = np.random.default_rng(seed), 500
    store = rng.integers(60, size=rows)
    y = 2 * rng.normal(size=60)[store] + rng.normal(size=rows)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))
    return SimpleNamespace(X=X.assign(sale_id=[f"T{row}" for row in range(rows)]), store=store, y=y)


def _folder(variable):
    if variable not in os.environ:
        pytest.skip(f"set {variable} to run on public data; see docs/benchmarks.md")
    return Path(os.environ[variable])


@pytest.fixture
def benchmark_tables():
    return _folder("MINIGATE_TABLES")


@pytest.fixture
def csv_files():
    return _folder("MINIGATE_CSV_FILES")


@pytest.fixture
def nist_files():
    return _folder("MINIGATE_NIST")
