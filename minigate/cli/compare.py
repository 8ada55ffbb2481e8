"""`minigate compare`."""

import math
import sys
from argparse import Namespace
from time import perf_counter
from typing import Any

from minigate.estimators.path import score_path
from minigate.stats.folds import standard_error
from minigate.table import count_to_keep
from minigate.table.text import format_table, listed, spelled_out

from .cleaning import Cleaned, load
from .methods import note_if_unsafe, selector_for
from .terminal import note, show, show_json

_USUAL = ("gates", "pearson", "mutual_info", "forward", "rfe", "pvalue", "lasso", "trees")
_FOLDS = 3
_MOST_AS_A_BASELINE = 1024


def run(options: Namespace) -> None:
    cleaned = load(options)
    if options.k is not None:
        count_to_keep(options.k, cleaned.X.shape[1])
    usual = ("gates", "stability") if cleaned.task == "survival" else _USUAL
    results: list[dict[str, Any]] = []
    baselines: dict[str, Any] = {}
    faults = {}
    for method in dict.fromkeys(options.methods or usual):
        try:
            selector = selector_for(method, cleaned.task, options)
            results.append({"method": method, **_measure(selector, cleaned, options, baselines)})
            note_if_unsafe(method, selector, cleaned)
        except ValueError as error:
            faults[method] = str(error)
    if not results:
        raise ValueError(next(iter(faults.values())))
    for method, fault in faults.items():
        note(f"Skipped {method}: {fault}.")
    results.sort(key=lambda each: -each["score"])
    if options.json:
        more = {"methods": results, "skipped": faults, "notes": cleaned.notes}
        show_json({"selected": results[0]["selected"], **cleaned.facts(), **baselines, **more})
    else:
        _show(results, baselines, cleaned, options.target)


def _measure(
    selector: Any, cleaned: Cleaned, options: Namespace, baselines: dict[str, Any]
) -> dict[str, Any]:
    """The seed gives every method the same folds and network. The first also fills `baselines`."""
    X, y, start = cleaned.X, cleaned.y, perf_counter()
    kept, seconds = selector.fit(X, y, groups=cleaned.groups).best_first(), perf_counter() - start
    sizes = [X.shape[1]] * (not baselines and X.shape[1] <= _MOST_AS_A_BASELINE)
    where = {"n_jobs": options.jobs, "verbose": sys.stderr.isatty(), "groups": cleaned.groups}
    path = score_path(selector, X, y, sizes=sizes, cv=_FOLDS, random_state=options.seed, **where)
    if not baselines:
        scores = [*path.scores, math.nan]
        baselines.update(metric=path.metric, no_columns=scores[0], all_columns=scores[1])
    return {
        "selected": [X.names[at] for at in kept],
        "score": path.chosen_scores.mean(),
        "error": standard_error(path.chosen_scores),
        "seconds": seconds,
    }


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
    if not math.isnan(baselines["all_columns"]):
        rows.append(["all columns", cleaned.X.shape[1], baselines["all_columns"], *blank])
    rows.append(["no columns", 0, baselines["no_columns"], *blank])
    header = "method", "kept", f"held-out {baselines['metric']}", "±", "seconds", "best columns"
    show(f"Methods for {spelled_out(target)} ({cleaned.task}, {len(cleaned.X)} rows):")
    show(format_table(header, rows, decimals=3))
    note(
        f"In each of {_FOLDS} folds, every method chose afresh, and the same small network was "
        "scored on rows that neither had seen. ± is the standard error."
    )
