"""The classical methods beside scikit-learn and statsmodels, on small, tall and wide tables."""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from sklearn import ensemble, linear_model
from sklearn import feature_selection as fs
from statsmodels.regression.linear_model import OLS
from suites import print_table

import minigate as mg

USUAL = [(200, 20), (50_000, 50), (200, 5000)]
FULL_RANK = [(200, 20), (50_000, 50), (2000, 500)]
# scikit-learn's sequential search would take hours on the usual tables.
FORWARD = [(200, 20), (20_000, 30), (200, 300)]
BACKWARD = [(200, 20), (20_000, 15), (150, 50)]
K = 5


def our_ols(X, y):
    return mg.ols(X, y).intervals()


def statsmodels_ols(X, y):
    result = OLS(y, np.column_stack([np.ones(len(y)), X])).fit()
    return result.bse, result.pvalues, result.conf_int(), result.rsquared, result.f_pvalue


def plain_descent(X, y):
    A = np.column_stack([np.ones(len(y)), (X - X.mean(axis=0)) / X.std(axis=0)])
    theta = np.zeros(A.shape[1])
    for _ in range(1000):
        theta -= 0.1 * (A @ theta - y) @ A / len(y)


def filter_by(statistic):
    return mg.FilterSelector(k=K, statistic=statistic).fit


def sequential(model, direction):
    return fs.SequentialFeatureSelector(model, n_features_to_select=K, direction=direction).fit


def jobs():
    """Name → the tables' shapes, whether y is classes, our call and the peer's."""
    linear, logistic = linear_model.LinearRegression(), linear_model.LogisticRegression()
    forward, backward = mg.ForwardSelector(k=K).fit, mg.BackwardSelector(k=K).fit
    rfe, their_rfe = mg.RFESelector(k=K, step=1).fit, partial(fs.RFE, n_features_to_select=K)
    trees, lasso = mg.TreeSelector(k=K, random_state=0).fit, mg.LassoSelector().fit
    best_by_f = fs.SelectKBest(fs.f_regression, k=K).fit
    rfe_shapes, tree_shapes = [*USUAL[:2], (200, 1000)], [(200, 20), (10_000, 50), (200, 2000)]
    return {
        "`ols` / statsmodels": (FULL_RANK, False, our_ols, statsmodels_ols),
        "Pearson / `SelectKBest(f_regression)`": (USUAL, False, filter_by("pearson"), best_by_f),
        "Pearson / `r_regression`, scores only": (
            USUAL,
            False,
            filter_by("pearson"),
            fs.r_regression,
        ),
        "ANOVA / `f_classif`": (USUAL, True, filter_by("anova"), fs.f_classif),
        "mutual information / `mutual_info_regression`": (
            tree_shapes,
            False,
            filter_by("mutual_info"),
            fs.mutual_info_regression,
        ),
        "mutual information / `mutual_info_classif`": (
            tree_shapes,
            True,
            filter_by("mutual_info"),
            fs.mutual_info_classif,
        ),
        "forward, linear": (FORWARD, False, forward, sequential(linear, "forward")),
        "forward, logistic": (FORWARD, True, forward, sequential(logistic, "forward")),
        "backward, linear": (BACKWARD, False, backward, sequential(linear, "backward")),
        "backward, logistic": (BACKWARD, True, backward, sequential(logistic, "backward")),
        "recursive, linear, `step=1`": (rfe_shapes, False, rfe, their_rfe(linear).fit),
        "recursive, logistic, `step=1`": (rfe_shapes, True, rfe, their_rfe(logistic).fit),
        "Lasso / `LassoCV`": (USUAL, False, lasso, linear_model.LassoCV().fit),
        "trees / `RandomForestRegressor`": (
            tree_shapes,
            False,
            trees,
            ensemble.RandomForestRegressor().fit,
        ),
        "trees / `RandomForestClassifier`": (
            tree_shapes,
            True,
            trees,
            ensemble.RandomForestClassifier().fit,
        ),
        "1000 epochs of descent / a NumPy loop": (
            [(200, 20), (100_000, 50), (200, 5000)],
            False,
            mg.GDRegressor(stop="epochs").fit,
            plain_descent,
        ),
    }


def seconds(call, X, y):
    """The median CPU time of as many calls as fit in half a second."""
    times = []
    while sum(times) < 0.5:
        start = time.process_time()
        call(X, y)
        times.append(time.process_time() - start)
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="words in the names of rows to run")
    words, rng, rows = parser.parse_args().only, np.random.default_rng(0), []
    warnings.simplefilter("ignore")  # LassoCV warns that it has not converged.
    for name, (shapes, is_classification, ours, theirs) in jobs().items():
        if not any(word in name for word in words):
            continue
        rows.append([name])
        for n, d in shapes:
            X = rng.standard_normal((n, d)) + 0.5 * rng.standard_normal((n, 1))
            y = X[:, :K] @ rng.choice([-1, 1], K) + rng.standard_normal(n)
            a, b = (
                seconds(call, X, (y > 0) * 1 if is_classification else y) for call in (ours, theirs)
            )
            rows[-1].append(f"**{b / a:.1f}×** ({n:,} × {d:,}: {float(f'{1000 * a:.2g}'):g} ms)")
    print_table(["minigate / the peer", "small", "tall", "wide"], rows)


if __name__ == "__main__":
    main()
