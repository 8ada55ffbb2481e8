"""Gathers the record for a page. Whatever must be fitted is fitted here, once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from minigate.estimators.base import generator
from minigate.estimators.findings import Findings
from minigate.estimators.gate_selector import GateSelector
from minigate.estimators.held_out import can_score_all
from minigate.estimators.notes import leakage_notes, row_notes, set_aside_notes
from minigate.estimators.own_model import Scorer
from minigate.estimators.parallel import reporting
from minigate.estimators.path import SIZES, path_of
from minigate.estimators.resampling import Resampler
from minigate.estimators.scoring import positive_class, read_metric
from minigate.estimators.selector import Selector
from minigate.estimators.stability import StabilitySelector
from minigate.estimators.summary import ColumnEvidence, Summary
from minigate.selection import evidence_on
from minigate.table import Job, read_job
from minigate.table.text import listed
from minigate.work import Workers

from .effects import Response, class_label, effect, interaction, rarest_first, responses
from .record import Effect, Interaction, Measure, RareClass, Report, Rows, Scores, Stability

FOLDS = 3
_MOST_DRAWN, _MOST_PAIRS = 24, 6
_DROPPED_SUSPECTS = 100
_LEVEL = 0.005  # Drops that differ by less may come in either order.

type Drawn = tuple[tuple[Measure, ...], tuple[Effect, ...], tuple[Interaction, ...]]


def gather(
    selector: Selector,
    X: Any,
    y: Any,
    name: str,
    *,
    cv: Any = FOLDS,
    scoring: str | Scorer | None = None,
    verbose: bool = False,
    command: str = "",
    set_aside: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    **given: Any,
) -> Report:
    """`name` is the target's. `given` are groups, time and weights, beside those of the fit."""
    given = getattr(selector, "_given", {}) | given
    counts = {"weights_are_counts": getattr(selector, "weights_are_counts", False)}
    task = selector._task() if selector.task_ == "mixed" else selector.task_
    counts["takes_several"] = selector._does_several
    job = read_job(X, y, task, None, selector.keep, selector.feature_groups, **given, **counts)
    own = [each.name for each in job.target.parts if task != "reconstruction"]
    if hasattr(selector, "_summary") and sorted(own) != sorted(fitted := selector._target_names()):
        raise ValueError(f"y must hold the targets of the fit: {listed(fitted) or 'a single one'}")
    if job.target.parts:
        name = "the table" if task == "reconstruction" else listed(own)
    scores = _scores(selector, X, y, task, job, given, cv, scoring, verbose)
    summary, names, kept = _summary(selector, job), job.table.names, selector.best_first()
    suspects = selector.best_first(1.0)[: len(kept) + _DROPPED_SUSPECTS]
    # The summary has checked for leakage, and says so only in its notes.
    alarms = [
        line for line in leakage_notes([names[at] for at in suspects]) if line in summary.notes
    ]
    rows = _rows(selector, job, given)
    measures, effects, pairs = (
        _drawn_for_each(job, summary) if job.target.parts else _drawn(job, name, summary)
    )
    elsewhere = {*alarms, *set_aside_notes(job.table.set_aside)}
    elsewhere |= {rows.dependence, rows.dependence_in_fit}
    notes = [*dict.fromkeys([*notes, *row_notes(job), *summary.notes])]
    shown = ["X"] + ["y"] * (task != "reconstruction")
    shown += (f"{key}={False if each is False else key}" for key, each in given.items())
    is_falling = bool(np.all(np.diff([each.drop for each in summary]) <= _LEVEL))
    return Report(
        target=name,
        task=selector.task_,
        selector=type(selector).__name__,
        call=command or f"minigate.{_call(selector)}.fit({', '.join(shown)})",
        columns=len(names),
        forced=len(job.constraints.keep),
        # Beside a filter's threshold, k is only a limit.
        is_k_given=selector.k is not None and getattr(selector, "threshold", None) is None,
        fdr=getattr(selector, "fdr", None),
        stability=_stability(selector, summary),
        summary=summary,
        is_ranked_by_drop=isinstance(selector, GateSelector) and is_falling,
        scores=scores,
        rows=rows,
        rare=_rare_class(job),
        measures=measures,
        effects=effects,
        interactions=pairs,
        set_aside=tuple({**job.table.set_aside, **(set_aside or {})}.items()),
        alarms=tuple(alarms),
        notes=tuple(line for line in notes if line not in elsewhere),
    )


def _drawn(job: Job, name: str, summary: Summary) -> Drawn:
    measures, place = responses(job, name), job.table.names.index
    return (
        tuple(each.measure for each in measures),
        tuple(effect(job, each.position, measures) for each in summary.columns[:_MOST_DRAWN]),
        tuple(
            interaction(job, place(first), place(second), measures[0])
            for first, second in summary.interactions[:_MOST_PAIRS]
        ),
    )


def _drawn_for_each(job: Job, summary: Summary) -> Drawn:
    """For several targets. Each chart is of one that its columns serve, so none is shared."""
    targets = {each.name: at for at, each in enumerate(job.target.parts)}

    def alone(target: str, *columns: ColumnEvidence) -> tuple[Job, Response]:
        one = job.for_target(targets[target], np.array([each.position for each in columns]))
        return one, responses(one, target)[0]

    effects, pairs, kept = [], [], {each.name: each for each in summary}
    for column in summary.columns[:_MOST_DRAWN]:
        for target in column.serves[: max(_MOST_DRAWN // len(summary), 1)]:
            one, response = alone(target, column)
            effects.append(effect(one, 0, [response]))
    for first, second in ((kept[a], kept[b]) for a, b in summary.interactions[:_MOST_PAIRS]):
        # A column's strongest target may be one that it serves by itself.
        shared = [each for each in first.serves if each in second.serves]
        for target in sorted(shared, key=lambda t: first.serves.index(t) + second.serves.index(t))[
            :1
        ]:
            one, response = alone(target, first, second)
            pairs.append(interaction(one, 0, 1, response))
    return (), tuple(effects), tuple(pairs)


def _summary(selector: Selector, job: Job) -> Summary:
    if isinstance(selector, GateSelector) and hasattr(selector, "_summary"):
        return selector.summary()
    evidence = evidence_on(job.data, selector.best_first())
    return Findings(job, selector.best_first(1.0), selector.k_, evidence).summary()


def _scores(
    selector: Selector,
    X: Any,
    y: Any,
    task: Any,
    job: Job,
    given: dict[str, Any],
    cv: Any,
    scoring: str | Scorer | None,
    verbose: bool,
) -> Scores | str:
    """Or the reason why there are none, such as too few rows. Wrong arguments raise."""
    seed = getattr(selector, "random_state", None)
    rng, columns = generator(seed if isinstance(seed, int) else 0), job.table.shape[1]
    is_short = isinstance(cv, int) and cv > len(job.table)
    splits = [] if is_short else job.splits(cv, rng)
    metric = read_metric(scoring, job.target, splits)
    if is_short:
        return f"{cv} folds need at least {cv} rows"
    if lost := [key for key in ("groups", "time") if given.get(key, False) is None]:
        return f"the fit was given {lost[0]}, which a saved model does not hold; pass it again"
    sizes = {size for size in SIZES if size <= min(columns, max(4 * selector.k_, 16))}
    sizes |= {0, selector.k_, columns * can_score_all(job.table)}
    where = Workers(getattr(selector, "n_jobs", None), getattr(selector, "executor", None))
    try:
        table = Resampler.read(selector, X, y, task, **given)
        with reporting(where, verbose) as workers:
            path = path_of(table, sorted(sizes), splits, metric, rng, workers)
    except ValueError as error:
        return str(error)
    is_binary = job.target.classes is not None and len(job.target.classes) == 2
    return Scores(
        path, metric.key, class_label(job, positive_class(job.target)) if is_binary else ""
    )


def _rows(selector: Selector, job: Job, given: dict[str, Any]) -> Rows:
    used, in_fit = len(np.unique(job.sources)), getattr(selector, "dependence_", "")
    was_weighted = getattr(selector, "weighted_", False)
    return Rows(
        used=used,
        left_out=job.given - used,
        cases=len(job.table),
        weights=(
            "used" if given.get("sample_weight") is not None else "lost" if was_weighted else "none"
        ),
        dependence=job.structure.note,
        dependence_in_fit=in_fit,
        is_correlated=job.structure.is_correlated,
    )


def _rare_class(job: Job) -> RareClass | None:
    if not job.target.is_classification:
        return None
    rarest, *others = rarest_first(y := job.target.values)
    cases = int(np.sum(y == rarest))
    return RareClass(class_label(job, rarest), cases, 1 + len(others), class_label(job, -1))


def _stability(selector: Selector, summary: Summary) -> Stability | None:
    if not isinstance(selector, StabilitySelector):
        return None
    frequencies = tuple(float(selector.scores_[each.position]) for each in summary)
    threshold, bound = (
        getattr(selector, key, math.nan) for key in ("threshold_", "expected_false_")
    )
    return Stability(frequencies, threshold, bound, getattr(selector, "dense_signal_", False))


def _call(selector: Selector) -> str:
    """The constructor, with the settings that bear on the result and are not the default."""
    quiet = "n_jobs", "executor", "verbose", "progress"
    values = {f.name: (getattr(selector, f.name), f.default) for f in fields(selector)}
    settings = [
        f"{name}=" + (f"minigate.{_call(value)}" if isinstance(value, Selector) else repr(value))
        for name, (value, default) in values.items()
        if repr(value) != repr(default) and name not in quiet
    ]
    return f"{type(selector).__name__}({', '.join(settings)})"
