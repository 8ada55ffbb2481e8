"""GateClassifier and GateRegressor beside scikit-learn's default models, on held-out rows."""

import time
import warnings

import numpy as np
from sklearn import ensemble, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from suites import planted_suites, print_table

from minigate import GateClassifier, GateRegressor

SEEDS = 3


def models(case, seed):
    if case.y.dtype.kind == "i":
        ours, kind = GateClassifier, "Classifier"
        network = neural_network.MLPClassifier(random_state=seed)
    else:
        ours, kind = GateRegressor, "Regressor"
        network = neural_network.MLPRegressor(random_state=seed)
        network = TransformedTargetRegressor(network, transformer=StandardScaler())
    return {
        "minigate": ours(k=case.k, random_state=seed),
        "random forest": getattr(ensemble, "RandomForest" + kind)(random_state=seed),
        "boosting": getattr(ensemble, "HistGradientBoosting" + kind)(random_state=seed),
        "MLP": make_pipeline(StandardScaler(), network),
    }


def measure(model, case):
    held, start = len(case.y) // 4, time.process_time()
    model.fit(case.X[held:], case.y[held:])
    seconds = time.process_time() - start
    return model.score(case.X[:held], case.y[:held]), seconds


def main():
    warnings.simplefilter("ignore")  # scikit-learn's network warns that it has not converged.
    means = {}
    for name, make in planted_suites()["standard"].items():
        cases = [make(seed) for seed in range(SEEDS)]
        runs = [[measure(m, c) for m in models(c, s).values()] for s, c in enumerate(cases)]
        means[name] = np.mean(runs, axis=0)
    scores, seconds = np.mean(list(means.values()), axis=0).T
    rows = {name: mean[:, 0] for name, mean in means.items()}
    rows |= {"mean": scores, "seconds for a fit": seconds}
    print_table(
        ["", *models(cases[0], 0)],
        [[name, *(f"{x:.2f}" for x in row)] for name, row in rows.items()],
    )


if __name__ == "__main__":
    main()
