"""Problems with the columns and rows that people really have.

`problems.py` draws independent columns and independent rows. Here the columns are real,
or the rows depend on each other, or the table is very short.
Tables are read from `folder`, or else from the folder that MINIGATE_FIELD names.
Needs pandas; `Split.skill` also needs LightGBM and scikit-learn.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import rankdata

_MOST_ROWS = 9000


def _place(kind: str, folder: Path | None) -> Path:
    folder = folder or os.getenv("MINIGATE_FIELD")
    if not folder or not Path(folder, kind).is_dir():
        raise FileNotFoundError(f"Pass the folder that holds {kind}/, or set MINIGATE_FIELD to it.")
    return Path(folder, kind)


def names(kind: str, folder: Path | None = None) -> list[str]:
    """The tables of one kind: "everyday", "several" or "genetics"."""
    return sorted(path.name[: -len(".csv.gz")] for path in _place(kind, folder).glob("*.gz"))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _r_squared(truth: np.ndarray, guess: np.ndarray) -> float:
    return float(1 - np.square(truth - guess).sum() / np.square(truth - truth.mean(axis=0)).sum())


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """For models that take neither categories nor gaps."""
    coded = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return coded.astype(float).fillna(-999).to_numpy()


# Real tables, scored by how well other models predict from the selection.


@dataclass(frozen=True)
class Split:
    """Two thirds of the rows to select and train on, and one third to score on."""

    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray

    @property
    def task(self) -> str:
        return "classification" if self.y.dtype.kind == "i" else "regression"

    @property
    def k(self) -> int:
        """How many columns to ask for: few enough that the choice matters."""
        return int(np.clip(round(self.X.shape[1] ** 0.5), 3, 15))

    def skill_of(self, guess: np.ndarray) -> float:
        """Test R². For classes, `guess` holds their chances, and this is the Brier skill score."""
        is_classes = self.task == "classification"
        return _r_squared(np.eye(guess.shape[1])[self.y_test] if is_classes else self.y_test, guess)

    def skill(self, selected: Iterable[int]) -> float:
        """Of the mean prediction of extra trees and boosting (ridge, for several targets)."""
        from lightgbm import LGBMClassifier, LGBMRegressor
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
        from sklearn.linear_model import RidgeCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        columns = sorted(selected)
        if not columns:
            return 0.0
        train, test = self.X.iloc[:, columns], self.X_test.iloc[:, columns]
        is_classes = self.task == "classification"
        if self.y.ndim == 2:
            first = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 3, 6)))
        else:
            first = (LGBMClassifier if is_classes else LGBMRegressor)(
                n_estimators=120, learning_rate=0.06, num_leaves=15, min_child_samples=10,
                reg_lambda=3, n_jobs=1, verbose=-1, random_state=0,
            )  # fmt: skip
        trees = (ExtraTreesClassifier if is_classes else ExtraTreesRegressor)(
            40, min_samples_leaf=3, max_features=0.6, random_state=0
        )
        method = "predict_proba" if is_classes else "predict"
        guesses = (
            getattr(first.fit(train, self.y), method)(test),
            getattr(trees.fit(as_numbers(train), self.y), method)(as_numbers(test)),
        )
        return self.skill_of(np.mean(guesses, axis=0))


def _split(X: pd.DataFrame, y: np.ndarray, seed: int) -> Split:
    rng = np.random.default_rng(seed)
    X = X.iloc[:, rng.permutation(X.shape[1])].set_axis(
        [f"c{i}" for i in range(X.shape[1])], axis=1
    )
    rows = rng.permutation(len(y))[:_MOST_ROWS]
    if y.dtype.kind == "i":
        rows = rows[np.argsort(y[rows], kind="stable")]
    is_test = np.arange(len(rows)) % 3 == 0
    train, test = rng.permutation(rows[~is_test]), rows[is_test]
    return Split(X.iloc[train].reset_index(drop=True), y[train], X.iloc[test], y[test])


def _read(kind: str, name: str, folder: Path | None) -> pd.DataFrame:
    table = pd.read_csv(_place(kind, folder) / f"{name}.csv.gz")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def everyday(name: str, seed: int, folder: Path | None = None) -> Split:
    """One target, and columns of mixed types."""
    X = _read("everyday", name, folder)
    y = X.pop("target")
    return _split(
        X, y.cat.codes.to_numpy(int) if y.dtype == "category" else y.to_numpy(float), seed
    )


def several(name: str, seed: int, folder: Path | None = None) -> Split:
    """Several targets or labels, standardised so that each counts alike."""
    table = _read("several", name, folder)
    targets = table.filter(like="target_")
    return _split(table.drop(columns=targets.columns), _standard(targets.to_numpy(float)), seed)


def _complete_numbers(name: str, folder: Path | None) -> np.ndarray:
    table = _read("everyday", name, folder).drop(columns="target")
    return table.select_dtypes("number").dropna(axis=1).to_numpy(float)


NO_TARGET_TABLES = ("arrhythmia", "buildings", "caravan", "communities", "satellite", "tecator")


def no_target(name: str, seed: int, folder: Path | None = None) -> Split:
    """An everyday table's numbers. Select from X alone: y, the whole table, is only for scoring."""
    X = _complete_numbers(name, folder)
    X = X[:, _commonest_share(X) < 0.95]
    return _split(pd.DataFrame(X), _standard(X), seed)


# Problems with a known answer.


@dataclass(frozen=True)
class Known:
    """Any column of a set in `useful` stands for the set. `groups` labels each row's subject."""

    X: pd.DataFrame
    y: np.ndarray
    useful: list[frozenset[int]]
    groups: np.ndarray | None = None

    def found(self, selected: Iterable[int]) -> int:
        picks = set(map(int, selected))
        return sum(bool(each & picks) for each in self.useful)

    def false_picks(self, selected: Iterable[int]) -> int:
        picks = list(selected)
        return len(picks) - self.found(picks)

    def f1(self, selected: Iterable[int]) -> float:
        picks = list(selected)
        return (
            2 * self.found(picks) / (len(picks) + len(self.useful))
            if self.useful
            else float(not picks)
        )


def _known(
    rng: np.random.Generator,
    X: np.ndarray,
    y: np.ndarray,
    useful: Iterable[Iterable[int]],
    **more: np.ndarray,
) -> Known:
    order = rng.permutation(X.shape[1])
    moved_to = np.argsort(order)
    sets = [frozenset(moved_to[list(each)].tolist()) for each in useful]
    return Known(pd.DataFrame(X[:, order]).add_prefix("c"), y, sets, **more)


def _commonest_share(X: np.ndarray) -> np.ndarray:
    return np.array([np.unique(column, return_counts=True)[1].max() for column in X.T]) / len(X)


def _maybe_classes(y: np.ndarray, seed: int) -> np.ndarray:
    return (y > np.quantile(y, 0.7)).astype(int) if seed % 2 else y


def _additive(U: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shapes = (lambda u: u, lambda u: np.tanh(8 * u), np.exp, lambda u: np.abs(u - 0.3))
    terms = np.column_stack([shapes[at % 4](u) for at, u in enumerate(U.T)])
    return _standard(terms) @ rng.choice([-1.0, 1.0], U.shape[1])


def _pairs(U: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    joins = (np.multiply, np.maximum)
    terms = [joins[at % 2](U[:, 2 * at], U[:, 2 * at + 1]) for at in range(U.shape[1] // 2)]
    return _standard(np.column_stack(terms)).sum(axis=1)


def _graded(U: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From plain to too faint to prove, for judging power at a false discovery rate."""
    terms = np.column_stack([np.abs(u - 0.3) if at % 3 == 2 else u for at, u in enumerate(U.T)])
    return _standard(terms) @ (rng.choice([-1, 1], U.shape[1]) * np.geomspace(1, 0.1, U.shape[1]))


# The shape of the target, and how many columns it uses.
GRAFTS = {"additive": (_additive, 8), "pairs": (_pairs, 8), "graded": (_graded, 20)}
GRAFTED_TABLES = ("ames", "arrhythmia", "caravan", "communities", "hiva", "spambase", "sylva")


def grafted(name: str, graft: str, seed: int, folder: Path | None = None) -> Known:
    """A planted target on an everyday table's real columns. An odd seed makes it two classes."""
    rng = np.random.default_rng(seed)
    shape, count = GRAFTS[graft]
    X = rng.permutation(np.unique(_complete_numbers(name, folder), axis=0))[:3000]
    X = X[:, X.std(axis=0) > 0]
    ranks = _standard(rankdata(X, axis=0))
    likeness, used = np.abs(ranks.T @ ranks) / len(X), []
    for column in rng.permutation(np.flatnonzero(_commonest_share(X) < 0.9)):
        if len(used) < count and np.all(likeness[column, used] < 0.6):
            used.append(column)
    used = used[: len(used) // 2 * 2]
    y = _standard(shape(ranks[:, used], rng)) + 0.6 * rng.standard_normal(len(X))
    copies = [np.flatnonzero(likeness[column] > 0.95) for column in used]
    return _known(rng, X, _maybe_classes(y, seed), copies)


def genetics(name: str, folder: Path | None = None) -> Known:
    """A table of the ReBATE benchmark. Columns named N… are noise, and all others matter."""
    table = pd.read_csv(_place("genetics", folder) / f"{name}.tsv.gz", sep="\t")
    y = table.pop("Class").to_numpy()
    useful = [[at] for at, column in enumerate(table) if not column.startswith("N")]
    rng, X = np.random.default_rng(0), table.to_numpy(float)
    if len(useful) == X.shape[1]:  # A multiplexer, where keeping everything must not win.
        X = np.hstack([X, rng.integers(2, size=(len(X), X.shape[1] // 2))])
    return _known(rng, X, y, useful)


def _visits(rng: np.random.Generator, subjects: int, visits: int) -> tuple[np.ndarray, np.ndarray]:
    """Even columns never change within a subject. Odd ones, and so the last, change a little."""
    groups = np.repeat(np.arange(subjects), rng.integers(1, 2 * visits, subjects))
    changes = rng.standard_normal((len(groups), 42)) * np.resize([0, 0.6], 42)
    return _standard(rng.standard_normal((subjects, 42))[groups] + changes), groups


def _series(rng: np.random.Generator, rows: int, memory: float) -> tuple[np.ndarray, None]:
    return _standard(lfilter([1], [1, -memory], rng.standard_normal((rows, 42)), axis=0)), None


def _walks(rng: np.random.Generator, rows: int) -> tuple[np.ndarray, None]:
    """Four columns that revert to their mean, among random walks. The noise is a walk too."""
    return np.hstack([_series(rng, rows, 0.5)[0][:, :4], _series(rng, rows, 1.0)[0][:, 4:]]), None


ROWS: dict[str, Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray | None]]] = {
    "few_visits": partial(_visits, subjects=400, visits=3),
    "many_visits": partial(_visits, subjects=200, visits=15),
    "short_memory": partial(_series, rows=800, memory=0.6),
    "long_memory": partial(_series, rows=4000, memory=0.95),
    "walks": partial(_walks, rows=2000),
}


def dependent(name: str, seed: int, signal: bool = True) -> Known:
    """Rows in their natural order: by subject, or by time. The noise depends as the columns do."""
    rng = np.random.default_rng(seed)
    drawn, groups = ROWS[name](rng)
    X, noise = drawn[:, :-1], drawn[:, -1]
    effect = X[:, 0] + _standard(np.abs(X[:, 1])) + X[:, 2] * X[:, 3]
    y = _maybe_classes(noise + signal * effect, seed)
    return _known(rng, X, y, [[0], [1], [2], [3]] if signal else [], groups=groups)


SHORT = ((30, 50), (40, 8), (40, 200), (60, 10), (90, 12), (90, 500))


def short(rows: int, columns: int, seed: int, signal: bool = True) -> Known:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    y = signal * (X[:, :3] @ [1, 0.8, 0.6]) + 0.6 * rng.standard_normal(rows)
    return _known(rng, X, _maybe_classes(y, seed), [[0], [1], [2]] if signal else [])
