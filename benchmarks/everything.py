"""Every estimator, gate, function and command on five tables, with time, memory and a peer."""

import argparse
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import statsmodels.api as sm
from scale import peak_of
from sklearn import feature_selection as selection
from sklearn import linear_model as linear
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from stability import ipss
from suites import print_table
from threadpoolctl import threadpool_limits

import minigate as mg
from minigate.estimators.gate_selector import GATES
from minigate.nn import MLP, StochasticGate, search_lambda, train

SHAPES = {
    "tiny": (100, 10),
    "usual": (1000, 100),
    "tall": (50_000, 30),
    "wide": (200, 5000),
    "mixed": (2000, 40),
}
K = 4
PEER_LIMIT, OWN_LIMIT = 3, 60  # Seconds.


@dataclass
class Case:
    X: object
    y: np.ndarray
    folder: Path

    @property
    def numbers(self):
        """For what takes numbers only. Encoding is part of its time."""
        if isinstance(self.X, np.ndarray):
            return self.X
        return pd.get_dummies(self.X, drop_first=True).astype(float).fillna(0).to_numpy()

    @property
    def labels(self):
        return self.y > 0

    @cached_property
    def fitted(self):
        return mg.GateRegressor(k=K, random_state=0).fit(self.X, self.y)

    @cached_property
    def file(self):
        path = self.folder / "table.csv"
        pd.DataFrame(self.X).assign(y=self.y).to_csv(path, index=False, float_format="%.5g")
        return path


def draw(name, seed, folder):
    rows, columns = SHAPES[name]
    rng = np.random.default_rng([seed, rows])
    X = rng.standard_normal((rows, columns)) + 0.4 * rng.standard_normal((rows, 1))
    y = X[:, 0] - X[:, 1] + np.tanh(2 * X[:, 2]) + 0.7 * X[:, 3] + 0.5 * rng.standard_normal(rows)
    if name == "mixed":
        X = pd.DataFrame(X).add_prefix("x")
        for at, column in enumerate(X):
            if at % 4 == 1:
                X[column] = "level " + pd.qcut(X[column], 3 + at // 3, labels=False).astype(str)
            elif at % 4 == 2:
                X[column] = X[column].mask(rng.random(rows) < 0.1)
    return Case(X, y, folder)


def ours(make, target="y", **settings):
    return lambda case: make(**settings).fit(case.X, getattr(case, target))


def theirs(model, target="y"):
    return lambda case: model.fit(case.numbers, getattr(case, target))


def best_k(score, target="y"):
    return theirs(selection.SelectKBest(score, k=K), target)


def stepwise(direction):
    model = linear.LinearRegression()
    return theirs(
        selection.SequentialFeatureSelector(model, n_features_to_select=K, direction=direction)
    )


def stable_peer(case):
    ipss(case.numbers, case.y)


def pruned(case):
    X = sm.add_constant(case.numbers)
    while X.shape[1] > K + 1:
        X = np.delete(X, 1 + sm.OLS(case.y, X).fit().pvalues[1:].argmax(), axis=1)


def trained(case, run):
    X = case.numbers
    run(X, (case.y - case.y.mean()) / case.y.std(), X.shape[1])


def descended(case):
    X = case.numbers
    mg.gradient_descent(
        partial(mg.mse_gradient, X, case.y),
        np.zeros(X.shape[1]),
        learning_rate=0.1 / X.shape[1],
        stop="epochs",
        max_epochs=100,
    )


def stored(case):
    mg.save(case.fitted, case.folder / "model")
    mg.load(case.folder / "model")


def pickled(case):
    (case.folder / "model").write_bytes(pickle.dumps(case.fitted))
    pickle.loads((case.folder / "model").read_bytes())


def command(name, case):
    """Returns the process's whole peak memory."""
    line = [sys.executable, "-m", "minigate", name, case.file, "--target", "y"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            peak, status = 0, Path(f"/proc/{child.pid}/status")
            while child.poll() is None:
                words = status.read_text().partition("VmHWM:")[2].split()
                peak = 1024 * int(words[0]) if words else peak
                time.sleep(0.02)
        finally:
            child.kill()
    if child.returncode:
        raise ValueError(name)
    return peak


seeded = {"k": K, "random_state": 0}
elimination = "extra-trees `RFE`", lambda case: peers.trees_rfe(case.numbers, case.y, K, 0)
NO_PEER = "", None
RUNS = {
    "`GateSelector()`": (
        ours(mg.GateSelector, random_state=0),
        "`LassoCV`",
        theirs(linear.LassoCV()),
    ),
    **{
        f"gate `{gate}`": (ours(mg.GateSelector, gate=gate, **seeded), *elimination)
        for gate in GATES
    },
    "`GateRegressor`": (ours(mg.GateRegressor, **seeded), "`MLPRegressor`", theirs(MLPRegressor())),
    "`GateClassifier`": (
        ours(mg.GateClassifier, "labels", **seeded),
        "`MLPClassifier`",
        theirs(MLPClassifier(), "labels"),
    ),
    "`StabilitySelector`": (
        ours(mg.StabilitySelector, random_state=0),
        "`ipss`",
        stable_peer,
    ),
    "Pearson": (ours(mg.FilterSelector, k=K), "`f_regression`", best_k(selection.f_regression)),
    "ANOVA": (
        ours(mg.FilterSelector, "labels", k=K, statistic="anova"),
        "`f_classif`",
        best_k(selection.f_classif, "labels"),
    ),
    "chi-square": (
        ours(mg.FilterSelector, "labels", k=K, statistic="chi2"),
        "`chi2` on bins",
        lambda case: selection.SelectKBest(selection.chi2, k=K).fit(
            case.numbers.argsort(0).argsort(0) * 5 // len(case.y), case.labels
        ),
    ),
    "mutual information": (
        ours(mg.FilterSelector, k=K, statistic="mutual_info"),
        "`mutual_info_regression`",
        best_k(selection.mutual_info_regression),
    ),
    "`ForwardSelector`": (ours(mg.ForwardSelector, k=K), "sequential", stepwise("forward")),
    "`BackwardSelector`": (ours(mg.BackwardSelector, k=K), "sequential", stepwise("backward")),
    "`RFESelector`": (
        ours(mg.RFESelector, k=K),
        "`RFE`",
        theirs(selection.RFE(linear.LinearRegression(), n_features_to_select=K)),
    ),
    "`PValueSelector`": (ours(mg.PValueSelector, k=K), "statsmodels, refitted", pruned),
    "`LassoSelector`": (ours(mg.LassoSelector), "`LassoCV`", theirs(linear.LassoCV())),
    "`TreeSelector`": (
        ours(mg.TreeSelector, **seeded),
        "random forest",
        theirs(RandomForestRegressor()),
    ),
    "`GDRegressor`": (
        theirs(mg.GDRegressor()),
        "`SGDRegressor`",
        theirs(linear.SGDRegressor(random_state=0)),
    ),
    "`ols`": (
        lambda case: mg.ols(case.numbers, case.y),
        "statsmodels",
        lambda case: sm.OLS(case.y, sm.add_constant(case.numbers)).fit().pvalues,
    ),
    "`lasso_path`": (
        lambda case: mg.lasso_path(case.numbers, case.y),
        "scikit-learn's",
        lambda case: linear.lasso_path(case.numbers, case.y),
    ),
    "`diagnose`": (lambda case: mg.diagnose(case.numbers, case.y), *NO_PEER),
    "`gradient_descent`, 100 `mse_gradient`": (descended, *NO_PEER),
    "`train`, 30 epochs": (
        partial(
            trained, run=lambda X, y, d: train(MLP(d), StochasticGate(d), X, y, lam=0.01, epochs=30)
        ),
        *NO_PEER,
    ),
    "`search_lambda`, 30 epochs": (
        partial(
            trained,
            run=lambda X, y, d: search_lambda(MLP(d), StochasticGate(d), X, y, k=K, epochs=30),
        ),
        *NO_PEER,
    ),
    "`predict`": (lambda case: case.fitted.predict(case.X), *NO_PEER),
    "fit and `summary`": (
        lambda case: mg.GateSelector(**seeded).fit(case.X, case.y).summary(),
        *NO_PEER,
    ),
    "`score_path`": (lambda case: mg.score_path(case.fitted, case.X, case.y), *NO_PEER),
    "`write_html`": (
        lambda case: mg.report.write_html(case.fitted, case.X, case.y, case.folder / "page"),
        *NO_PEER,
    ),
    "`save` and `load`": (stored, "pickle", pickled),
    **{
        f"`minigate {name}`": (partial(command, name), *NO_PEER)
        for name in ("select", "compare", "regress")
    },
}


class TooSlow(BaseException):
    pass


@contextmanager
def within(seconds):
    def stop(*_):
        raise TooSlow

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def best_time(run, case, limit):
    """Quick runs are repeated. Returns the seconds, and the last result."""
    seconds = []
    while sum(seconds) < 0.3 and len(seconds) < 20:
        start = time.perf_counter()
        with within(limit):
            result = run(case)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def worded(seconds):
    return f"{seconds * 1000:.2g} ms" if seconds < 0.0995 else f"{seconds:.2g} s"


def cell(run, peer, case, peer_times, options):
    try:
        seconds, result = best_time(run, case, OWN_LIMIT)
    except ValueError:
        return "refused"
    except TooSlow:
        return f"over {OWN_LIMIT} s"
    if options.threads:
        with threadpool_limits(os.cpu_count()):
            return f"{best_time(run, case, OWN_LIMIT)[0] / seconds:.2f}×"
    if options.quick:
        return worded(seconds)
    is_command = getattr(run, "func", None) is command
    # Tracing slows small steps threefold, so long runs are not traced.
    peak = result if is_command else peak_of(run, case) if seconds < 2.5 else None
    text = worded(seconds) + ("" if peak is None else f", {np.ceil(peak / 1e6):.0f} MB")
    if peer is stable_peer and np.size(case.X) > 100_000:  # Its trees cannot be interrupted.
        return text
    if peer and peer not in peer_times:
        try:
            peer_times[peer] = worded(best_time(peer, case, PEER_LIMIT)[0])
        except TooSlow:
            peer_times[peer] = f">{PEER_LIMIT} s"
    return text + (f" ({peer_times[peer]})" if peer else "")


def main(options):
    names = [name for name in RUNS if any(word in name for word in options.only)]
    if options.threads:  # A command sets its own.
        names = [name for name in names if "minigate" not in name]
    rows = [[name, RUNS[name][1]] for name in names]
    for table in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            case, peer_times = draw(table, options.seed, Path(folder)), {}
            _ = case.file, case.fitted.summary()
            for row in rows:
                row.append(cell(*RUNS[row[0]][::2], case, peer_times, options))
                print(table, row[0], row[-1], file=sys.stderr, flush=True)
    print_table(
        ["", "peer", *(f"{t}, {SHAPES[t][0]:,} × {SHAPES[t][1]:,}" for t in options.tables)], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the names of the rows")
    parser.add_argument("--tables", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--quick", action="store_true", help="no peers, and no memory")
    parser.add_argument("--threads", action="store_true", help="all BLAS threads, over one")
    parser.add_argument("--seed", type=int, default=1000, help="tuning used seeds below 200")
    warnings.simplefilter("ignore")
    main(parser.parse_args())
