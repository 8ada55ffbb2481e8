import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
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
