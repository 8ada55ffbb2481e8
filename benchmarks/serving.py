"""The predictors on real tables beside LightGBM: their skill, one row's time, and a cold start."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import field
import lightgbm
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from suites import print_table

import minigate

HEADER = [
    "table", "kept", "skill", "linear, same columns", "LightGBM, all columns", "calibration slope",
    "µs a row", "LightGBM's, same columns", "cold start / `import numpy`",
]  # fmt: skip
SERVE = "import json, sys, minigate; minigate.load(sys.argv[1]).predict(json.loads(sys.argv[2]))"


def linear_guess(case, kept, is_classes):
    """Ridge or logistic regression, with a flag for each level and the median in each gap."""
    both = pd.concat([case.X, case.X_test]).iloc[:, kept]
    both = pd.get_dummies(both, dtype=float)
    both = both.fillna(both[: len(case.X)].median()).fillna(0).to_numpy()
    model = LogisticRegression(max_iter=1000) if is_classes else RidgeCV(np.logspace(-6, 3, 19))
    model = make_pipeline(StandardScaler(), model).fit(both[: len(case.X)], case.y)
    return (model.predict_proba if is_classes else model.predict)(both[len(case.X) :])


def calibration_slope(chances, y):
    """Of each class's outcome on its chance, less its share. Below 1, the chances are too sure."""
    truth = np.eye(chances.shape[1])[y]
    chances, truth = chances - chances.mean(axis=0), truth - truth.mean(axis=0)
    return np.vdot(chances, truth) / np.vdot(chances, chances)


def microseconds(call):
    return min(timeit.repeat(call, number=30, repeat=7)) / 30 * 1e6


def cold_start(model, row):
    def seconds(*arguments):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", *arguments], check=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        minigate.save(model, path := Path(folder, "model.npz"))
        pairs = [(seconds(SERVE, path, json.dumps(row)), seconds("import numpy")) for _ in range(5)]
    return np.divide(*np.min(pairs, axis=0))


def measure(case, seed):
    is_classes = case.task == "classification"
    kind, method = ("Classifier", "predict_proba") if is_classes else ("Regressor", "predict")
    model = getattr(minigate, f"Gate{kind}")(random_state=seed).fit(case.X, case.y)
    kept, guess = model.get_support(indices=True), getattr(model, method)(case.X_test)
    peer = getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1)
    boosted = getattr(peer.fit(case.X, case.y), method)(case.X_test)
    skills = map(case.skill_of, (guess, linear_guess(case, kept, is_classes), boosted), strict=True)
    frame = case.X.iloc[:1, kept]
    row, booster = frame.to_dict("records")[0], peer.fit(case.X.iloc[:, kept], case.y).booster_
    return (
        len(kept),
        *skills,
        calibration_slope(guess, case.y_test) if is_classes else np.nan,
        microseconds(lambda: model.predict(row)),
        microseconds(lambda: booster.predict(frame, num_threads=1)),
        cold_start(model, row),
    )


def main():
    warnings.filterwarnings("ignore", ".*levels that fit never saw")
    parser, folder = argparse.ArgumentParser(description=__doc__), os.getenv("MINIGATE_FIELD")
    parser.add_argument("--data", type=Path, default=folder, required=not folder)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    compileall.compile_dir(Path(minigate.__file__).parent, quiet=1)  # As installing it would.
    rows = {
        name: measure(field.everyday(name, options.seed, options.data), options.seed)
        for name in field.names("everyday", options.data)
    }
    rows["mean"] = np.nanmean(list(rows.values()), axis=0)
    digits = 0, 3, 3, 3, 2, 0, 0, 2
    print_table(
        HEADER,
        [
            [name, *(f"{x:.{n}f}".replace("nan", "") for x, n in zip(row, digits, strict=True))]
            for name, row in rows.items()
        ],
    )


if __name__ == "__main__":
    main()
