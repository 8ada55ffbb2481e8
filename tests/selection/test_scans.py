import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from minigate.selection.inputs.preparation import Data, prepare
from minigate.selection.scanning import scans
from minigate.selection.scanning.evidence import PROVEN
from minigate.selection.scanning.surprise import surprise

NONE = np.arange(0)


def problem_of(X, y):
    task = "classification" if y.dtype.kind == "i" else "regression"
    return prepare(Data(X, np.zeros(X.shape[1], int), y, task), 30_000, np.random.default_rng(0))[0]


@pytest.mark.parametrize("freedom", [1, 4, 24])
def test_surprise_is_close_to_the_exact_tail(freedom):
    p = np.array([1e-3, 1e-8, 1e-50])
    assert_allclose(surprise(chi2.isf(p, freedom), freedom, 100), -np.log(100 * p), atol=0.3)


@pytest.mark.parametrize(
    ("scan", "effect", "useful"),
    [
        (0, lambda X: X[:, 3], [3]),
        (1, lambda X: 3 * np.sin(6 * X[:, 3]), [3]),
        (1, lambda X: 6 * (X[:, 3] > 1.7), [3]),
        (2, lambda X: X[:, 3] * X[:, 140], [3, 140]),
    ],
)
def test_each_quick_scan_sees_its_kind_of_effect(scan, effect, useful):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 200))
    problem = problem_of(X, effect(X) + rng.normal(size=800))
    found = scans.quick(problem, problem.target, NONE, 1e9)[scan]
    assert list(np.flatnonzero(found > 2 * PROVEN)) == useful


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: (rng.normal(size=(300, 100)), rng.normal(size=300)),
        lambda rng: (rng.standard_cauchy((300, 100)), rng.standard_cauchy(300)),
        lambda rng: (rng.poisson(0.05, (1000, 100)), (rng.random(1000) < 0.02).astype(int)),
        lambda rng: (rng.integers(3, size=(300, 100)), np.arange(300) // 100),
    ],
    ids=["normal", "long tails", "rare class", "sorted classes"],
)
def test_noise_is_seldom_proven(draw):
    problems = [problem_of(*draw(np.random.default_rng(seed))) for seed in range(30)]
    largest = [scans.quick(problem, problem.target, NONE, 1e9).max() for problem in problems]
    assert np.count_nonzero(np.array(largest) > PROVEN) <= 3
