import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.stats import chi2

from minigate import GateSelector
from minigate.encoding import Data
from minigate.selection import Settings, prepare, significance
from minigate.selection.model import fit
from minigate.selection.terms import slopes_of


def problem_of(X, y):
    task = "classification" if y.dtype.kind == "i" else "regression"
    return prepare(Data(X, np.zeros(X.shape[1], int), y, task), 30_000, np.random.default_rng(0))


def evidence(problem, terms):
    model = fit(problem, terms, Settings())
    return significance.Tests(problem, model, terms, Settings())


@pytest.mark.parametrize("freedom", [1, 4, 24])
def test_log_p_is_close_to_the_exact_tail(freedom):
    p = np.array([1e-3, 1e-8, 1e-50])
    assert_allclose(significance.log_p(chi2.isf(p, freedom), freedom), -np.log(p), atol=0.3)


@pytest.mark.parametrize("kind", [sm.OLS, sm.Logit])
def test_slopes_get_the_p_values_of_the_textbook(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4)) + rng.normal(size=(3000, 1))
    y = X @ [0.3, -0.2, 0.15, 0.25] + rng.logistic(size=3000)
    y = y.clip(-6, 6) if kind is sm.OLS else (y > 0).astype(int)  # Long tails would be ranked.
    expected = -np.log(kind(y, sm.add_constant(X)).fit(disp=0).pvalues[1:])
    found = evidence(problem_of(X, y), slopes_of(np.arange(4))).evidence()
    assert_allclose(found, expected, rtol=0.1, atol=0.3)


def test_dropping_a_term_gives_the_tests_of_a_refit(table):
    problem = problem_of(table.X + table.X[:, :1], table.two + table.e)
    tests = evidence(problem, slopes_of(np.arange(4)))
    tests.drop(3)
    assert_allclose(tests.gains()[:3], evidence(problem, slopes_of(np.arange(3))).gains(), 1e-4)


@pytest.mark.parametrize(
    ("stage", "kind", "effect", "useful"),
    [
        ("columns", "slope", lambda X: X[:, 3], [3]),
        ("columns", "curve", lambda X: 3 * np.sin(6 * X[:, 3]), [3]),
        ("columns", "curve", lambda X: 6 * (X[:, 3] > 1.7), [3]),
        ("pairs", "product", lambda X: X[:, 3] * X[:, 140], [3, 140]),
        ("products", "product", lambda X: 2 * np.sign(X[:, 3:6].prod(axis=1)), [3, 4, 5]),
    ],
)
def test_each_screen_sees_its_kind_of_effect(stage, kind, effect, useful):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 200))
    selector = GateSelector(random_state=0).fit(X, effect(X) + rng.normal(size=800))
    first = next(each for each in selector.trace_ if each.added)
    assert (first.stage, sorted(each.position for each in first.added)) == (stage, useful)
    assert all(kind in each.evidence and each.log_p > 9 for each in first.added)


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
def test_noise_is_seldom_significant(draw):
    tables = (draw(np.random.default_rng(seed)) for seed in range(30))
    kept = [GateSelector(effort=0.3, random_state=0).fit(*each).k_ for each in tables]
    assert np.count_nonzero(kept) <= 2
