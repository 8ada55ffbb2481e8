"""Real files: the Ames table beside other selectors, and the command's times."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.feature_selection import RFE, mutual_info_regression
from sklearn.linear_model import lasso_path
from sklearn.model_selection import train_test_split
from suites import print_table

from minigate import GateSelector

RUNS = {
    "winequality-red.csv": ["quality"],
    "AmesHousing.csv": ["SalePrice"],
    "penguins_raw.csv": ["Species"],
    "breast_cancer_wisconsin.csv": ["diagnosis"],
    "AirQualityUCI.csv": ["C6H6(GT)", "--missing", "-200"],
    "Automobile_data.csv": ["price"],
    "gbsg2.csv": ["time", "--event", "cens"],
    "heart_failure_clinical_records_dataset.csv": ["time", "--event", "DEATH_EVENT"],
}
K = 10
IMPORTS = "import sys, time, pandas; from minigate.cli import cleaning, parse"
OURS = "cleaning.loading.parse(parse(['select', sys.argv[1], '--target', 'x0']))"
THEIRS = "pandas.read_csv(sys.argv[1])"
# In bytes, on Linux. Unlike ru_maxrss, it is not inherited from the parent.
PEAK = "1024 * int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def coded(X):
    """Categories as whole numbers, and gaps as medians."""
    codes = {name: X[name].cat.codes for name in X.select_dtypes("category")}
    return X.assign(**codes).pipe(lambda numbers: numbers.fillna(numbers.median()))


def gates(X, y, seed):
    return GateSelector(k=K, random_state=seed).fit(X, y).get_feature_names_out()


def trees(X, y, seed):
    forest = ExtraTreesRegressor(100, random_state=seed)
    return X.columns[RFE(forest, n_features_to_select=K, step=0.2).fit(coded(X), y).support_]


def mutual_information(X, y, seed):
    is_category = (X.dtypes == "category").to_numpy()
    scores = mutual_info_regression(coded(X), y, discrete_features=is_category, random_state=seed)
    return X.columns[np.argsort(-scores)[:K]]


def lasso(X, y, _):
    """The first columns to come in along the path, with a flag for each level of a category."""
    flags = pd.get_dummies(X.fillna(X.median(numeric_only=True)), prefix_sep="=").astype(float)
    flags = flags.loc[:, flags.std() > 0]
    is_in = lasso_path((flags - flags.mean()) / flags.std(), y - y.mean())[1] != 0
    order = np.argsort(np.where(is_in.any(axis=1), is_in.argmax(axis=1), np.inf), kind="stable")
    return list(dict.fromkeys(name.split("=")[0] for name in flags.columns[order]))[:K]


def ames(options):
    X = pd.read_csv(options.folder / "AmesHousing.csv").drop(columns=["Order", "PID"])
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    y, rows = X.pop("SalePrice"), []
    methods = {"minigate": gates, "extra-trees elimination": trees}
    for name, select in (
        methods | {"mutual information": mutual_information, "Lasso": lasso}
    ).items():
        if options.only_ours and select is not gates:
            continue
        results = []
        for seed in range(options.first_seed, options.first_seed + 10):
            train, test, y_train, y_test = train_test_split(X, y, random_state=seed)
            start = time.process_time()
            kept, seconds = list(select(train, y_train, seed)), time.process_time() - start
            judge = HistGradientBoostingRegressor(random_state=seed).fit(train[kept], y_train)
            results.append([judge.score(test[kept], y_test), seconds])
        rows.append([name, *map("{:.3f}".format, np.mean(results, axis=0))])
    print_table(["", "held-out R²", "seconds"], rows)


def best_of(repeats, function, *arguments):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def usual_threads():
    return {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}


def command(*arguments):
    line = [sys.executable, "-m", "minigate", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True, env=usual_threads())


def commands(options):
    runs = {
        name: ["select", options.folder / name, "--target", *rest] for name, rest in RUNS.items()
    }
    runs["--help"] = ["--help"]
    rows = [[f"`{name}`", f"{best_of(3, command, *line):.2f}"] for name, line in runs.items()]
    print_table(["", "seconds"], rows)


def time_and_memory(code, path):
    """In a fresh process, as a user meets them, and without those of the imports."""
    script = f"{IMPORTS}; start, before = time.perf_counter(), {PEAK}; {code}"
    script += f"; print(time.perf_counter() - start, {PEAK} - before)"
    out = subprocess.check_output([sys.executable, "-c", script, path], env=usual_threads())
    return [*map(float, out.split())]


def write_csv(path, height, numbers, texts):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((height, numbers)).round(5)).add_prefix("x")
    words = {f"t{at}": rng.choice(["red", "green", "sky blue"], height) for at in range(texts)}
    frame.assign(**words).to_csv(path, index=False)


def reading(_):
    rows = []
    for height, numbers, texts in (830_000, 25, 5), (1200, 20_000, 0):
        with tempfile.TemporaryDirectory() as folder:
            write_csv(path := Path(folder, "big.csv"), height, numbers, texts)
            runs = [[time_and_memory(code, path) for code in (OURS, THEIRS)] for _ in range(9)]
            (ours, theirs), size = np.median(runs, axis=0), path.stat().st_size
        shape = f"{height:,} × {numbers + texts:,}, {size / 1e6:.0f} MB"
        seconds = f"{ours[0]:.2f}", f"{theirs[0]:.2f}", f"{ours[0] / theirs[0]:.2f}×"
        rows.append([shape, *seconds, f"{ours[1] / size:.1f}×", f"{theirs[1] / size:.1f}×"])
    print_table(
        ["CSV file", "seconds", "`pandas.read_csv`", "ratio", "memory", "that of pandas"], rows
    )


if __name__ == "__main__":
    parts = {"ames": ames, "commands": commands, "reading": reading}
    parser, folder = argparse.ArgumentParser(description=__doc__), os.getenv("MINIGATE_CSV_FILES")
    parser.add_argument("--folder", type=Path, default=folder, required=not folder)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--only-ours", action="store_true", help="on Ames, run no peers")
    parser.add_argument("--first-seed", type=int, default=0, help="tuning used seeds from 10")
    options = parser.parse_args()
    for part in options.only:
        parts[part](options)
