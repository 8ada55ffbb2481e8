"""`search_lambda` beside SToG's trainer and grid, for each gate, on breast cancer and wine."""

import argparse
import time

import numpy as np
import SToG
import torch
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import train_test_split
from suites import print_table

from minigate.estimators.gate_selector import GATES
from minigate.nn import MLP, search_lambda

# The target counts, the grid and the splits are those of SToG's own benchmark.
TABLES = {load_breast_cancer: 10, load_wine: 7}
GRID = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5)
LAYERS = {
    "stg": SToG.STGLayer,
    "ste": SToG.STELayer,
    "gumbel": SToG.GumbelLayer,
    "correlated": SToG.CorrelatedSTGLayer,
    "l1": SToG.L1Layer,
}


def split(load, seed):
    """Training, validation and test rows, standardised by the first."""
    X, y = load(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=seed, stratify=y)
    X, X_val, y, y_val = train_test_split(X, y, test_size=0.2, random_state=seed, stratify=y)
    pairs = (X, y), (X_val, y_val), (X_test, y_test)
    return [(((rows - X.mean(0)) / X.std(0)).astype(np.float32), labels) for rows, labels in pairs]


def with_minigate(name, parts, k, seed):
    (X, y), validation, (X_test, y_test) = parts
    model, gate = MLP(X.shape[1], (64, 32), y.max() + 1, seed), GATES[name](X.shape[1])
    search = search_lambda(model, gate, X, y, k=k, validation=validation, random_state=seed)
    accuracy = np.mean(model(X_test, gate.inference()).data.argmax(axis=1) == y_test)
    return 100 * accuracy, len(search.selected), len(search.trials)


def with_stog(name, parts, k, seed):
    """SToG's benchmark picks λ on the test rows. Here it gets the validation rows, as we do."""
    (X, y), validation, test = [tuple(map(torch.from_numpy, part)) for part in parts]
    trials = []
    for lam in GRID:
        torch.manual_seed(seed)
        model = SToG.create_classification_model(X.shape[1], int(y.max()) + 1)
        gate, loss = LAYERS[name](X.shape[1]), torch.nn.CrossEntropyLoss()
        trainer = SToG.FeatureSelectionTrainer(model, gate, loss, lambda_reg=lam)
        trainer.fit(X, y, *validation, epochs=300, patience=50)
        result = trainer.evaluate(*validation)
        trials.append((result["test_acc"] - 0.5 * abs(result["selected_count"] - k), trainer))
    result = max(trials, key=lambda trial: trial[0])[1].evaluate(*test)
    return result["test_acc"], result["selected_count"], len(GRID)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    seeds, ways = range(parser.parse_args().splits), (with_minigate, with_stog)
    for way in ways:  # Once untimed, so that no import is counted.
        way("correlated", split(load_wine, 0), 7, 0)

    def measure(way, name, load, seed):
        parts, start = split(load, seed), time.process_time()
        accuracy, count, runs = way(name, parts, TABLES[load], seed)
        seconds = time.process_time() - start
        return accuracy, abs(count - TABLES[load]), seconds, 1000 * seconds / runs

    means = {
        name: np.mean(
            [[measure(way, name, load, s) for way in ways] for load in TABLES for s in seeds], 0
        )
        for name in LAYERS
    }
    means["mean"] = np.mean(list(means.values()), axis=0)
    formats = {"test accuracy": ".1f", "off the target": ".1f", "seconds": ".2f", "ms a λ": ".0f"}
    rows = [
        [name, *(f"{a:{f}} / {b:{f}}" for a, b, f in zip(*both, formats.values(), strict=True))]
        for name, both in means.items()
    ]
    print_table(["minigate / SToG", *formats], rows)


if __name__ == "__main__":
    main()
