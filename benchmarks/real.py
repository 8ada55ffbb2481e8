"""`GateSelector` beside its peers, on real columns, genetics, short tables and dependent rows.

A method is a function `(X, y, k, task, seed)` to column positions; k is None when unknown.
Another script can pass its own to `measure`, and the results to `report`.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import boosting
import field
import pandas as pd
from suites import print_table

from minigate import GateSelector

LARGE = 1500  # Training rows. With fewer, one table's skill is too noisy to judge alone.
HALVES = ("tuning", "held-back")
PEERS = ("gain", "wrapper", "rfecv", "forward", "boruta")


def minigate(X, y, k, task, seed):
    return GateSelector(k=k, task=task, random_state=seed).fit(X, y).get_support(indices=True)


def all_columns(X, y, k, task, seed):
    return range(X.shape[1])


# Each of these yields a problem's name, its half, and a function from a seed to the problem.


def _halves(folder):
    return {name: HALVES[at % 2] for at, name in enumerate(field.names("everyday", folder))}


def _everyday(folder):
    for name, half in _halves(folder).items():
        yield name, half, partial(field.everyday, name, folder=folder)


def _grafted(folder):
    halves = _halves(folder)
    for name, graft in product(field.GRAFTED_TABLES, ("additive", "pairs")):
        yield f"{name} {graft}", halves[name], partial(field.grafted, name, graft, folder=folder)


def _genetics(folder):
    for name in field.names("genetics", folder):
        yield name, None, lambda seed, name=name: field.genetics(name, folder)


def _short(folder):
    for (rows, columns), kind in product(field.SHORT, ("signal", "noise")):
        make = partial(field.short, rows, columns, signal=kind == "signal")
        yield f"{rows}x{columns} {kind}", None, make


def _dependent(folder):
    for name, kind in product(field.ROWS, ("signal", "noise")):
        yield f"{name} {kind}", None, partial(field.dependent, name, signal=kind == "signal")


# Each of these turns fits into named rows, with a figure for each method.


def _mean(fits, what):
    return fits.groupby("method")[what].mean()


def _by_table(fits, what):
    return fits.pivot_table(what, "problem", "method")


def _behind(fits, method):
    skill = _by_table(fits, "skill")
    return skill.rsub(skill[method], axis=0)


def _worst_behind(fits, method):
    return _behind(fits, method).reindex(fits.problem[fits.rows > LARGE].unique()).max()


def _given_rows(fits):
    yield "mean skill", _mean(fits, "skill")
    if "wrapper" in fits.method.values:
        yield f"worst gap behind the wrapper, over {LARGE} rows", _worst_behind(fits, "wrapper")


def _unknown_rows(fits):
    yield "mean skill", _mean(fits, "skill")
    if "all_columns" in fits.method.values:
        yield "mean skill lost", _behind(fits, "all_columns").mean()
        yield f"worst skill lost, over {LARGE} rows", _worst_behind(fits, "all_columns")
    yield "columns kept", _mean(fits, "kept")
    yield "mean share of columns", _mean(fits.assign(share=fits.kept / fits.width), "share")


def _grafted_rows(fits):
    yield "F1", _mean(fits, "f1")
    yield "false picks", _mean(fits, "false")
    for graft, some in fits.groupby(fits.problem.str.split().str[-1]):
        yield f"F1, {graft}", _mean(some, "f1")


def _genetics_rows(fits):
    kinds = _by_table(fits.assign(problem=fits.problem.str.rsplit(".", n=1).str[0]), "f1")
    yield "F1, mean over kinds", kinds.mean()
    for kind, f1 in kinds.filter(regex="XOR|a_10000|multiplexer", axis=0).iterrows():
        yield f"F1, {kind}", f1


def _short_rows(fits):
    is_noise = fits.problem.str.endswith("noise")
    yield "found, of 3", _mean(fits[~is_noise], "found")
    yield "false picks", _mean(fits[~is_noise], "false")
    yield "columns kept on noise", _mean(fits[is_noise], "kept")


def _dependent_rows(fits):
    for problem, some in fits.groupby("problem", sort=False):
        is_noise = problem.endswith("noise")
        yield f"{problem}: {'share empty' if is_noise else 'F1'}", _mean(some, "f1")
        yield f"{problem}: false picks", _mean(some, "false")


@dataclass(frozen=True)
class Suite:
    problems: Callable
    rows: Callable
    seeds: range
    peers: tuple[str, ...]
    gives_k: bool = False


SUITES = {
    "everyday_given": Suite(_everyday, _given_rows, range(3), ("gain", "wrapper"), gives_k=True),
    "everyday_unknown": Suite(_everyday, _unknown_rows, range(3), ("rfecv", "boruta")),
    "grafted": Suite(_grafted, _grafted_rows, range(2), ("rfecv", "boruta")),
    "genetics": Suite(_genetics, _genetics_rows, range(1), ()),
    "short": Suite(_short, _short_rows, range(20), ("forward",)),
    "dependent": Suite(_dependent, _dependent_rows, range(20), ("rfecv",)),
}


def _fit(method, case, gives_k, seed):
    is_real = isinstance(case, field.Split)
    k, task = case.k if gives_k else None, case.task if is_real else "auto"
    start = time.process_time()
    picks = method(case.X, case.y, k, task, seed)
    seconds = time.process_time() - start
    picks, (rows, width) = sorted(map(int, picks)), case.X.shape
    if is_real:
        scores = {"skill": case.skill(picks)}
    else:
        scores = {"f1": case.f1(picks), "found": case.found(picks)}
        scores["false"] = case.false_picks(picks)
    sizes = {"rows": rows, "width": width, "kept": len(picks)}
    return sizes | scores | {"seconds": seconds, "picks": picks}


def _logged(log):
    text = log.read_text() if log and log.exists() else ""
    if text and not text.endswith("\n"):  # A run was cut off in the middle of a line.
        text = text[: text.rfind("\n") + 1]
        log.write_text(text)
    fits = map(json.loads, text.splitlines())
    return {(fit["suite"], fit["method"], fit["problem"], fit["seed"]): fit for fit in fits}


def measure(suite, method, name=None, *, folder=None, seeds=None, half=None, only=None, log=None):
    """A frame with a row for each fit. `only` holds words, one of which a problem's name must have.

    The log knows a method only by its name, so changed code needs a new name or a new log.
    """
    name, log, settings = name or method.__name__, log and Path(log), SUITES[suite]
    done, fits = _logged(log), []
    for problem, its_half, make in settings.problems(folder):
        if (half and its_half not in (half, None)) or (
            only and not any(w in problem for w in only)
        ):
            continue
        for seed in settings.seeds if seeds is None else map(int, seeds):
            fit = done.get((suite, name, problem, seed))
            if fit is None:
                fit = {"suite": suite, "method": name, "problem": problem, "seed": seed}
                fit |= {"half": its_half} | _fit(method, make(seed), settings.gives_k, seed)
                if log:
                    with log.open("a") as file:
                        print(json.dumps(fit), file=file)
            fits.append(fit)
    return pd.DataFrame(fits)


def report(suite, results):
    """Prints a suite's tables from a list of `measure`'s results, one for each method."""
    fits = pd.concat(results, ignore_index=True)
    if fits.empty:
        return
    methods = list(fits.method.unique())

    def cells(figures):
        return ["" if pd.isna(each) else f"{each:.3f}" for each in figures.reindex(methods)]

    parts = [(half, fits[fits.half == half]) for half in HALVES if half in fits.half.values]
    rows = [
        [part, what, *cells(figures)]
        for part, some in ([("all", fits)] if len(parts) != 1 else []) + parts
        for what, figures in [*SUITES[suite].rows(some), ("CPU seconds", _mean(some, "seconds"))]
    ]
    print(f"## {suite}, seeds {', '.join(map(str, fits.seed.unique()))}\n")
    print_table(["tables", "what", *methods], rows)
    if "skill" in fits:
        skill, kept, rows = _by_table(fits, "skill"), _by_table(fits, "kept"), []
        for table in fits.drop_duplicates("problem").itertuples():
            row = cells(skill.loc[table.problem])
            counts = kept.loc[table.problem, methods]
            row = [f"{cell} ({count:.0f})" for cell, count in zip(row, counts, strict=True)]
            rows.append([table.problem, table.half, table.rows, *row])
        print_table(["skill (columns kept)", "half", "training rows", *methods], rows)
    if "boruta" in methods and "f1" in fits:
        print("Boruta looks for every relevant column, copies included, so F1 is hard on it.\n")


def main(options):
    chosen = {key: getattr(options, key) for key in ("folder", "seeds", "half", "only", "log")}
    warm_up = field.short(60, 10, 0)
    for suite in options.suites:
        peers = [getattr(boosting, peer) for peer in SUITES[suite].peers if peer in options.peers]
        results = []
        for method in [minigate, *peers] + [all_columns] * (suite == "everyday_unknown"):
            print(suite, method.__name__, file=sys.stderr)
            method(warm_up.X, warm_up.y, 3, "auto", 0)  # So that no fit pays for imports.
            results.append(measure(suite, method, **chosen))
        report(suite, results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add, folder = parser.add_argument, os.getenv("MINIGATE_FIELD") or None
    add("--data", dest="folder", type=Path, default=folder, help="holds everyday/ and genetics/")
    add("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    add("--peers", nargs="*", choices=PEERS, default=PEERS[:-1], help="by default, all but boruta")
    add("--seeds", nargs="+", type=int, help="the seeds, in place of each suite's own")
    add("--half", choices=HALVES, help="of everyday and grafted; the others have no halves")
    add("--only", nargs="+", help="words in the names of the problems")
    add("--log", type=Path, help="append a JSON line for each fit, and skip fits already there")
    options = parser.parse_args()
    if set(options.suites) - {"short", "dependent"} and not (
        options.folder and options.folder.is_dir()
    ):
        parser.error("give the tables' folder in --data or MINIGATE_FIELD")
    main(options)
