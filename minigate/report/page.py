"""The report: one page, with no script and nothing to fetch."""

import os
from collections.abc import Sequence
from dataclasses import fields
from importlib.resources import files
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.estimators.gate_selector import GateSelector
from minigate.estimators.path import ScorePath, score_path
from minigate.estimators.selector import Selector
from minigate.estimators.summary import (
    Findings,
    Summary,
    leakage_notes,
    leaking,
    row_notes,
)
from minigate.selection import evidence_on
from minigate.table import Job, read_job
from minigate.table.files import replacing, require_writable
from minigate.table.frames import has

from .effects import Bands, Response, bands, responses
from .markup import COLOURS, Markup, chart, heat_map, table, tag

_MOST_DRAWN, _MOST_PAIRED, _MOST_PAIRS = 24, 12, 6
_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)
_FOLDS = 3
_ROWS_FOR_PAIRS = 10_000
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def write_html(
    selector: Selector,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    cv: Any = _FOLDS,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
) -> None:
    """Write a page about a selector that was fitted on X and y. It holds averages, and no rows.

    The selection is repeated in each fold of `cv`, for the held-out scores; see `score_path`.
    `groups`, `time` and `sample_weight` default to those of the fit, unless it has been saved.
    """
    if not isinstance(selector, Selector):
        raise ValueError(f"write_html takes one of minigate's selectors, not {selector!r}")
    require_writable(path)
    name = str((has(y, "name") and y.name) or "the target")
    verbose = getattr(selector, "verbose", False)
    given = {"groups": groups, "time": time, "sample_weight": sample_weight}
    X, given = selector._checked(X), {key: each for key, each in given.items() if each is not None}
    text = page(selector, X, y, {}, verbose, name, cv=cv, **given)
    with replacing(path) as file:
        file.write(text.encode())


def page(
    selector: Selector,
    X: Any,
    y: Any,
    set_aside: dict[str, str],
    verbose: bool,
    name: str,
    command: str = "",
    notes: Sequence[str] = (),
    cv: Any = _FOLDS,
    **given: Any,
) -> str:
    given = getattr(selector, "_given", {}) | given
    counts = {"weights_are_counts": getattr(selector, "weights_are_counts", False)}
    job = read_job(
        X, y, selector.task_, None, selector.keep, selector.feature_groups, **given, **counts
    )
    if not isinstance(cv, int):
        job.splits(cv := cv if hasattr(cv, "split") else list(cv), None)  # To refuse wrong ones.
    kept, (rows, columns) = selector.best_first(), job.table.shape
    if isinstance(selector, GateSelector) and hasattr(selector, "_summary"):
        summary = selector.summary()
    else:
        summary = Findings(job, kept, len(kept), evidence_on(job.data, kept)).summary()
    path: ScorePath | str
    if lost := [key for key in ("groups", "time") if given.get(key, False) is None]:
        path = f"the fit was given {lost[0]}, which a saved model does not hold; pass it again"
    else:
        path = _path(selector, X, y, verbose, {"cv": cv, **given})
    measures, dependence = responses(job, name), job.structure.note
    notes = [line for line in (*notes, *row_notes(job)) if line != dependence]
    title, lead = f"Which columns matter for {name}", f"{len(kept)} of {columns} columns were kept."
    if isinstance(path, ScorePath) and len(kept):
        lead += (
            f" On rows that played no part in the choice, the {path.metric} is "
            f"{path.chosen_scores.mean():z.3f}, against {path.scores[0]:z.3f} with no columns."
        )
    if given.get("sample_weight") is not None:
        lead += " All scores and averages are weighted."
    elif getattr(selector, "weighted_", False):
        lead += " The choice used weights, but this page was given none, and counts all rows alike."
    shown = (f"{key}={False if each is False else key}" for key, each in given.items())
    arguments = ", ".join(["X", "y", *shown])
    body = [
        tag("h1", title),
        tag("p", f"{selector.task_.capitalize()} on {rows:,} rows, by {type(selector).__name__}"),
        tag("p", lead, class_="lead"),
        *[tag("p", dependence)] * bool(dependence),
        *(
            tag("p", line, class_="alarm")
            for line in leakage_notes(leaking(job, selector.best_first(1.0)))
        ),
        *_kept(summary),
        *_by_size(path, len(kept)),
        *_effects(job, kept, measures),
        *_interactions(job, summary, measures[0]),
        *_stand_ins(summary),
        *_set_aside(job.table.set_aside | set_aside, notes),
        tag("h2", "Repeat this run"),
        tag("pre", command or f"minigate.{_call(selector)}.fit({arguments})"),
    ]
    head = Markup(
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    )
    style = Markup((files(__package__) / "page.css").read_text())
    head = tag("head", head, tag("title", title), tag("style", style))
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", *body), lang="en") + "\n"


def _section(heading: str, about: str, *parts: Markup) -> list[Markup]:
    return [tag("h2", heading), tag("p", about), *parts]


def _kept(summary: Summary) -> list[Markup]:
    if not len(summary):
        return _section("What was kept, and why", "No column told enough to be kept.")
    largest = max(0.01, *(np.nan_to_num(each.drop) for each in summary))

    def figure(value: float) -> Markup:
        return tag("span", "" if np.isnan(value) else f"{value:z.3f}", class_="figure")

    def meter(drop: float) -> Markup:
        width = f"width: {120 * max(np.nan_to_num(drop), 0) / largest:.0f}px"
        return tag("span", figure(drop), tag("span", class_="bar", style=width), class_="meter")

    rows = [
        (rank, tag("b", each.name), meter(each.drop), figure(each.correlation), each.matters)
        for rank, each in enumerate(summary, 1)
    ]
    about = (
        "The drop is how much of the target is no longer explained without this column. It is "
        "small when other kept columns can cover for it. The correlation is its own, alone."
    )
    header = "rank", "column", "drop in R²", "correlation", "it matters"
    return _section("What was kept, and why", about, table(header, rows))


def _path(selector: Selector, X: Any, y: Any, verbose: bool, folds: Any) -> ScorePath | str:
    """Or the reason why there is none, such as too few rows."""
    most = min(selector.n_features_in_, max(4 * selector.k_, 16))
    sizes = {min(size, most) for size in _SIZES} | {selector.k_}
    where = {name: getattr(selector, name, None) for name in ("n_jobs", "executor")}
    seed = seed if isinstance(seed := getattr(selector, "random_state", None), int) else 0
    try:
        return score_path(
            selector, X, y, sizes=sizes, random_state=seed, verbose=verbose, **where, **folds
        )
    except ValueError as error:
        return str(error)


def _by_size(path: ScorePath | str, kept: int) -> list[Markup]:
    heading = "Score against the number of columns"
    if isinstance(path, str):
        return _section(heading, f"There is no held-out score: {path}.")
    about = (
        f"In each of {len(path.fold_scores)} folds the columns were chosen afresh, and a small "
        "network was scored on the rows held out. Bars show one standard error, and the dashed "
        "line the number kept."
    )
    labels, at = [*map(str, path.sizes)], path.sizes.tolist().index(kept)
    title = f"Held-out {path.metric} with the best 0, 1, 2, … columns"
    reach = np.nan_to_num(path.errors)
    scale = np.append(path.scores - reach, path.scores + reach)
    picture = chart(title, labels, path.scores[None], len(labels), scale, 700, path.errors, at)
    return _section(heading, about, picture)


def _effects(job: Job, kept: Array, measures: list[Response]) -> list[Markup]:
    found = [bands(job, column, 8) for column in kept[:_MOST_DRAWN]]
    means = [np.array([m.by(b.codes, len(b.labels)) for m in measures]) for b in found]

    def drawn(column: int, band: Bands, series: Array) -> Markup:
        order = (
            np.arange(len(band.labels)) if band.ordered else np.argsort(series[0], kind="stable")
        )
        order = order[np.isfinite(series[0, order])]
        labels, joined = [band.labels[at] for at in order], int(np.sum(order < band.ordered))
        return chart(job.table.names[column], labels, series[:, order], joined, np.hstack(means))

    if not len(kept):
        return []
    about = (
        "Rows are grouped by each column in turn; a group of numbers is labelled with its median. "
        "These are plain averages, so they show association and not cause."
    )
    about += f" The best {_MOST_DRAWN} columns are drawn." * (len(kept) > _MOST_DRAWN)
    keys = [
        tag("span", tag("b", "● ", style=f"color: {colour}"), each.name, class_="key")
        for each, colour in zip(measures, COLOURS, strict=False)
    ]
    charts = tag("div", *map(drawn, kept, found, means, strict=True), class_="grid")
    return _section("Each column's effect on the target", about, tag("p", *keys), charts)


def _interactions(job: Job, summary: Summary, measure: Response) -> list[Markup]:
    names = job.table.names
    pairs = [(names.index(a), names.index(b)) for a, b in summary.interactions]
    distinct = list({frozenset(pair): pair for pair in pairs}.values())[:_MOST_PAIRS]

    def drawn(first: int, second: int) -> Markup:
        down, across = bands(job, first, 4), bands(job, second, 4)
        shape = len(down.labels), len(across.labels)
        values = measure.by(down.codes * shape[1] + across.codes, shape[0] * shape[1])
        title = f"{names[first]} (down) by {names[second]} (across)"
        return heat_map(title, down.labels, across.labels, values.reshape(shape))

    if not distinct:
        return _section("Interactions", "No kept column's effect was found to depend on another.")
    about = (
        f"In each pair, what one column tells depends on the other. Cells show the {measure.name}."
    )
    return _section(
        "Interactions", about, tag("div", *(drawn(*pair) for pair in distinct), class_="pairs")
    )


def _stand_ins(summary: Summary) -> list[Markup]:
    rows = [(each.name, ", ".join(each.stand_ins)) for each in summary if each.stand_ins]
    if not rows:
        return _section("Stand-ins", "No dropped column is a near copy of a kept one.")
    about = "These dropped columns are near copies of kept ones, and would serve about as well."
    return _section("Stand-ins", about, table(("kept", "could be replaced by"), rows))


def _set_aside(reasons: dict[str, str], notes: Sequence[str]) -> list[Markup]:
    remarks = [tag("ul", *(tag("li", line) for line in notes))] * bool(notes)
    if not reasons:
        return _section("What was set aside", "Every column was scored.", *remarks)
    listing = table(("column", "taken for"), reasons.items())
    return _section("What was set aside", "These columns were not scored.", listing, *remarks)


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
