"""`minigate compare`."""

import math
import sys
from argparse import Namespace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.estimators.base import generator
from minigate.estimators.gate_selector import GATES, read_fdr
from minigate.estimators.held_out import can_score_all, score_sets
from minigate.estimators.parallel import reporting
from minigate.estimators.resampling import Resampler
from minigate.estimators.scoring import Metric, read_metric
from minigate.stats.folds import Split, standard_error
from minigate.table import Job, count_to_keep, read_job
from minigate.table.text import format_table, listed, spelled_out
from minigate.work import Workers, seeds

from .cleaning import Cleaned, load
from .methods import note_if_unsafe, selector_for
from .terminal import note, show, show_json

_USUAL = ("gates", "pearson", "mutual_info", "forward", "rfe", "pvalue", "lasso", "trees")
_FOLDS = 3
_NONE, _ALL = "no_columns", "all_columns"


def run(options: Namespace) -> None:
    read_fdr(options.fdr, options.k)
    if options.fdr is not None and options.methods and not {*options.methods} & {"gates", *GATES}:
        raise ValueError("--fdr is for the gates, which are not among --methods")
    cleaned = load(options)
    if options.k is not None:
        count_to_keep(options.k, cleaned.X.shape[1])
    job = read_job(cleaned.X, cleaned.y, cleaned.task, groups=cleaned.groups, takes_several=True)
    splits = job.splits(_FOLDS, rng := generator(options.seed))
    metric = read_metric(options.metric, job.target, splits)
    splits = metric.scorable(splits, job.target)
    fits, methods, faults = _fit_each(cleaned, options)
    with (
        reporting(Workers(options.jobs), sys.stderr.isatty()) as workers,
        workers.sharing((job, methods)) as runner,
    ):
        tasks = zip(splits, seeds(rng, len(splits)), strict=True)
        folds = runner.map("folds", partial(_score_fold, metric), tasks) if methods else []
    for _, failed in folds:
        faults = failed | faults
    if not fits.keys() - faults.keys():
        raise ValueError(next(iter(faults.values())))
    for method, fault in faults.items():
        note(f"Skipped {method}: {fault}.")

    def scores(name: str) -> Array:
        return np.array([scored.get(name, math.nan) for scored, _ in folds])

    results = [
        {"method": name, **fit, "score": scores(name).mean(), "error": standard_error(scores(name))}
        for name, fit in fits.items()
        if name not in faults
    ]
    results.sort(key=lambda each: -each["score"])
    baselines = {"metric": metric.name} | {name: scores(name).mean() for name in (_NONE, _ALL)}
    if options.json:
        more = {"methods": results, "skipped": faults, "notes": cleaned.notes}
        show_json({"selected": results[0]["selected"], **cleaned.facts(), **baselines, **more})
    else:
        _show(results, baselines, cleaned, options.about)
        note(
            f"In each of {len(folds)} folds, every method chose afresh, and the same model was "
            "scored on rows that neither had seen. ± is the standard error."
        )


def _fit_each(
    cleaned: Cleaned, options: Namespace
) -> tuple[dict[str, dict[str, Any]], dict[str, Resampler], dict[str, str]]:
    """For each method, its fit on all rows and the means to repeat that; or else its fault."""
    usual: tuple[str, ...] = ("gates", "stability") if cleaned.task == "survival" else _USUAL
    usual = usual if len(options.targets) == 1 else ("gates",)
    X, y, fits, methods, faults = cleaned.X, cleaned.y, {}, {}, {}
    for name in dict.fromkeys(options.methods or usual):
        try:
            selector, start = selector_for(name, cleaned.task, options), perf_counter()
            kept = selector.fit(X, y, groups=cleaned.groups).best_first()
            fits[name] = {
                "selected": [X.names[at] for at in kept],
                "seconds": perf_counter() - start,
            }
            methods[name] = Resampler.read(selector, X, y, cleaned.task, groups=cleaned.groups)
            note_if_unsafe(name, selector, cleaned)
        except ValueError as error:
            faults[name] = str(error)
    return fits, methods, faults


def _score_fold(
    metric: Metric, shared: tuple[Job, dict[str, Resampler]], fold: tuple[Split, int]
) -> tuple[dict[str, float], dict[str, str]]:
    """The score of each method and baseline; and the fault of any method that has none."""
    (job, methods), (split, seed) = shared, fold
    sets, faults = {_NONE: np.arange(0)}, {}
    if can_score_all(job.table):
        sets[_ALL] = np.arange(job.table.shape[1])
    for name, method in methods.items():
        try:
            sets[name] = method.fitted(split[0], seed).best_first()
        except ValueError as error:
            faults[name] = str(error)
    scores = score_sets(job, split, [*sets.values()], metric, seed)
    return dict(zip(sets, scores.tolist(), strict=True)), faults


def _show(
    results: list[dict[str, Any]], baselines: dict[str, Any], cleaned: Cleaned, target: str
) -> None:
    rows = [
        [
            r["method"],
            len(r["selected"]),
            r["score"],
            r["error"],
            r["seconds"],
            listed(r["selected"], 3),
        ]
        for r in results
    ]
    blank = math.nan, math.nan, ""
    if not math.isnan(baselines[_ALL]):
        rows.append(["all columns", cleaned.X.shape[1], baselines[_ALL], *blank])
    rows.append(["no columns", 0, baselines[_NONE], *blank])
    header = "method", "kept", f"held-out {baselines['metric']}", "±", "seconds", "best columns"
    show(f"Methods for {spelled_out(target)} ({cleaned.task}, {len(cleaned.X)} rows):")
    show(format_table(header, rows, decimals=3))
