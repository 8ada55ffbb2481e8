"""`minigate select`."""

import sys
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from minigate.estimators.gate_selector import GateSelector, read_fdr
from minigate.estimators.notes import incomplete_notes, leakage_notes, leaking
from minigate.estimators.parallel import Parallel, reporting
from minigate.estimators.scoring import read_metric
from minigate.estimators.selector import Selector
from minigate.estimators.stability import StabilitySelector
from minigate.estimators.summary import ColumnEvidence
from minigate.table import read_job
from minigate.table.text import format_table, spelled_out
from minigate.work import Workers
lazy from minigate.report.gathering import gather
lazy from minigate.report.writing import write

from .cleaning import Cleaned, load
from .methods import note_if_unsafe, selector_for
from .output import require_places, write_columns
from .terminal import note, show, show_json


def run(options: Namespace) -> None:
    require_places(options)
    read_fdr(options.fdr, options.k)
    if options.metric is not None and not options.report:
        raise ValueError("--metric chooses the score of --report, which was not given")
    cleaned = load(options)
    selector = selector_for(options.method, cleaned.task, options)
    for name in ("effort", "fdr", "trace"):
        if getattr(options, name) is not None and not isinstance(selector, GateSelector):
            raise ValueError(f"--{name} is for the gates, not for {options.method}")
    if len(options.targets) != 1 and not isinstance(selector, GateSelector):
        raise ValueError(f"{options.method} takes one --target; only the gates take more or none")
    read = partial(read_job, cleaned.X, cleaned.y, cleaned.task, takes_several=True)
    job = read()
    read_metric(options.metric, job.target, [])  # To refuse a wrong one before the fit.
    with reporting(Workers(), sys.stderr.isatty()) as workers:
        if isinstance(selector, Parallel):
            selector.progress = workers.progress
        selector.fit(cleaned.X, cleaned.y, groups=cleaned.groups)
    note_if_unsafe(options.method, selector, cleaned)
    if options.fdr is not None and isinstance(selector, GateSelector):
        for line in incomplete_notes(read(keep=selector.keep, takes_gaps_in_keep=False)):
            cleaned.notes.append(line)
            note(line)
    if options.trace and isinstance(selector, GateSelector):
        print(selector.trace_, file=sys.stderr)
    selected = [cleaned.X.names[at] for at in selector.best_first()]
    leaks = leaking(job, selector.best_first(1.0))
    for line in leakage_notes(leaks):
        note(line)

    table, evidence = _evidence(selector, selected)
    rule, figures = _rule(selector)
    if options.json:
        result = {"selected": selected, **cleaned.facts(), "method": options.method, **figures}
        show_json(result | {"evidence": evidence, "giveaways": leaks, "notes": cleaned.notes})
    else:
        show(_heading(options, cleaned, len(selected)) + f"\n{table}" * bool(selected) + rule)
    if cleaned.record:
        names = {*selected, *options.targets, options.event, options.groups, options.time}
        write_columns(cleaned.record, names, options.decimal, options.output)
    if options.report:
        about = {"command": options.line, "notes": cleaned.notes, "set_aside": cleaned.set_aside}
        how = {"scoring": options.metric, "verbose": sys.stderr.isatty()}
        write(gather(selector, cleaned.X, cleaned.y, options.about, **about, **how), options.report)
        note(f"Wrote the report to {options.report}.")


def _heading(options: Namespace, cleaned: Cleaned, kept: int) -> str:
    rows, columns = cleaned.X.shape
    about = f"{spelled_out(options.about)} ({cleaned.task}, {rows} rows)"
    if options.k is not None:
        return f"The best {kept} of {columns} columns for {about}:"
    about += "" if options.fdr is None else f" at a false discovery rate of {options.fdr:g}"
    if kept:
        return f"Kept {kept} of {columns} columns for {about}:"
    if options.fdr is not None:
        return f"None of the {columns} columns could be kept for {about}."
    if options.method == "gates":
        return f"None of the {columns} columns tells more about {about} than noise would."
    return f"None of the {columns} columns passes the bar of {options.method} for {about}."


def _rule(selector: Selector) -> tuple[str, dict[str, Any]]:
    """What the selector promises: as a last line, and for JSON."""
    if isinstance(selector, GateSelector):
        summary = selector.summary()
        lines = "".join(f"\n{line}" for line in summary.about_left_out())
        if selector.task_ == "reconstruction":
            return f"\n{summary.notes[0]}", {"explained": round(selector.explained_, 4)}
        return lines, {"fdr": selector.fdr, "left_out": summary.left_out}
    if not isinstance(selector, StabilitySelector):
        return "", {}
    threshold, bound = selector.threshold_, selector.expected_false_
    line = f"\nThe threshold is a frequency of {threshold:.2f}, where the bound on the expected "
    line += f"number of false picks is {bound:.2g}."
    line += " Proxies count as true picks, since the signal is dense." * selector.dense_signal_
    line += " The bound does not apply, since -k was given." * (selector.k is not None)
    return line, {
        "threshold": threshold,
        "expected_false": bound,
        "dense_signal": selector.dense_signal_,
    }


def _evidence(selector: Selector, selected: list[str]) -> tuple[str, list[dict[str, Any]]]:
    """As a table, and for JSON."""
    if isinstance(selector, GateSelector):
        return selector.summary().table(), [_as_json(each) for each in selector.summary()]
    figures = {"score": selector.scores_, "p": getattr(selector, "pvalues_", None)}
    by_rank = 1 - (selector.ranking_ - 1) / len(selector.ranking_)
    is_rank = np.allclose(selector.scores_, by_rank) and not isinstance(selector, StabilitySelector)
    shown = {k: v for k, v in figures.items() if v is not None and not (k == "score" and is_rank)}
    records = [
        {"name": name, **{key: float(values[at]) for key, values in shown.items()}}
        for name, at in zip(selected, selector.best_first(), strict=True)
    ]
    rows = [[rank, *each.values()] for rank, each in enumerate(records, 1)]
    if isinstance(selector, StabilitySelector):
        shown = {"frequency": selector.frequencies_}
        records = [each | {"frequency": each["score"]} for each in records]
    return format_table(["rank", "column", *shown], rows) if rows else "", records  # type: ignore[arg-type]


def _as_json(evidence: ColumnEvidence) -> dict[str, Any]:
    fields = asdict(evidence) | {"noise": evidence.is_noise}
    del fields["position"]  # It is not the position in the file.
    fields["stand_in_costs"] = [round(each, 4) + 0.0 for each in evidence.stand_in_costs]
    rounded = "drop", "drop_error", "correlation"
    return fields | {name: round(fields[name], 4) + 0.0 for name in rounded}
