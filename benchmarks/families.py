"""The ten classical methods and the gates on the benchmark, with three of scikit-learn's beside."""

import sys
import time
import warnings
from functools import partial

import numpy as np
from sklearn import ensemble, feature_selection, linear_model
from sklearn.preprocessing import scale
from suites import parser_with_tables, planted_suites, print_table, real_suites

import minigate as mg

OURS = {
    "gates": partial(mg.GateSelector, random_state=0),
    "Pearson": mg.FilterSelector,
    "ANOVA": partial(mg.FilterSelector, statistic="anova"),
    "chi-square": partial(mg.FilterSelector, statistic="chi2"),
    "mutual information": partial(mg.FilterSelector, statistic="mutual_info"),
    "forward": mg.ForwardSelector,
    "backward": mg.BackwardSelector,
    "recursive": mg.RFESelector,
    "p-values": mg.PValueSelector,
    "Lasso": mg.LassoSelector,
    "trees": partial(mg.TreeSelector, random_state=0),
}


def ours(make, X, y, k):
    try:
        return make(k=k).fit(X, y).get_support(indices=True)
    except ValueError:  # The method does not take such a target, or so wide a table.
        return None


def best(scores, k):
    return np.argsort(-scores, kind="stable")[:k]


def their_information(X, y, k):
    kind = "classif" if y.dtype.kind == "i" else "regression"
    if k is not None:
        return best(getattr(feature_selection, f"mutual_info_{kind}")(X, y, random_state=0), k)


def their_lasso(X, y, k):
    """Two classes are regressed as 0 and 1."""
    weights = np.abs(linear_model.LassoCV().fit(scale(X), y).coef_)
    return np.flatnonzero(weights) if k is None else best(weights, k)


def their_forest(X, y, k):
    """Without k, the columns above the mean, as `SelectFromModel` keeps."""
    kind = "Classifier" if y.dtype.kind == "i" else "Regressor"
    gains = getattr(ensemble, f"RandomForest{kind}")(random_state=0).fit(X, y).feature_importances_
    return np.flatnonzero(gains > gains.mean()) if k is None else best(gains, k)


METHODS = {name: partial(ours, make) for name, make in OURS.items()}
PEERS = {
    "scikit-learn's mutual information": their_information,
    "scikit-learn's `LassoCV`": their_lasso,
    "scikit-learn's random forest": their_forest,
}


def measure(method, cases, repeats, k_given=True):
    scores, seconds = [], 0.0
    for make in cases.values():
        for repeat in range(repeats):
            case, start = make(repeat), time.process_time()
            selected = method(case.X, case.y, case.k if k_given else None)
            seconds += (time.process_time() - start) / repeats
            scores += [] if selected is None else [case.score(selected)]
    if not scores:
        return ""
    some = f" on {len(scores) // repeats}" * (len(scores) < repeats * len(cases))
    return f"{np.mean(scores):.2f}{some} ({float(f'{seconds:.2g}'):g} s)"


def main():
    parser = parser_with_tables(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the names of rows to run")
    options, suites = parser.parse_args(), planted_suites()
    planted = suites["standard"] | suites["hard"] | suites["extreme"] | suites["rough"]
    real, rows = real_suites(options.tables)["six real"], []
    warnings.simplefilter("ignore")
    for name, method in (METHODS | PEERS).items():
        if any(word in name for word in options.only):
            rows.append([name, measure(method, planted, options.seeds)])
            rows[-1].append(measure(method, planted, options.seeds, k_given=False))
            rows[-1].append(measure(method, real, 1) if name in METHODS else "")
            print(rows[-1], file=sys.stderr)
    print_table(["", "17 planted, k given", "17 planted, k unknown", "six real"], rows)


if __name__ == "__main__":
    main()
