"""Renders a record as one page, with no script and nothing to fetch. It fits nothing."""

import math
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from minigate.autograd import Array
from minigate.estimators.summary import ColumnEvidence, chance_text
from minigate.stats.folds import standard_error
from minigate.table.text import listed

from . import conclusions
from .charts import COLOURS, Axis, chart, heat_map
from .conclusions import score_text
from .markup import Markup, counted, percent, short, table, tag
from .record import FEWEST_ROWS, Effect, Interaction, Report, Scores

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MOST_STAND_INS, _MOST_SERVED = 5, 12  # For each kept column.


def render(report: Report) -> str:
    verb = "stand for" if report.summary.targets == () else "matter for"
    title = f"Which columns {verb} {report.target}"
    body = [
        tag("h1", title),
        *_opening(report),
        *_kept(report),
        *_by_size(report),
        *_effects(report),
        *_interactions(report),
        *_stand_ins(report),
        *_set_aside(report),
        tag("h2", "Repeat this run"),
        tag("pre", report.call),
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


def _opening(report: Report) -> list[Markup]:
    rows, scores = report.rows, report.scores
    task = "classification and regression" if report.task == "mixed" else report.task
    facts = f"{task.capitalize()} on {counted(rows.used, 'row')}"
    facts += f" ({rows.cases:,} cases)" * (rows.cases > rows.used) + f", by {report.selector}. "
    facts += f"Left out: {counted(rows.left_out, 'row')}. " * bool(rows.left_out)
    parts = [
        tag("p", facts + conclusions.about_the_rare_class(report)),
        *(tag("p", line, class_="alarm") for line in report.alarms),
        tag("p", conclusions.headline(report), class_="lead"),
    ]
    if isinstance(scores, Scores):
        parts += [
            tag("p", line, class_="alarm" if is_warning else "verdict")
            for line, is_warning in conclusions.verdicts(report, scores)
        ]
        parts += [
            _score_cards(report, scores),
            tag("p", conclusions.about_the_score(report, scores)),
            tag("p", conclusions.about_the_folds(report, scores)),
        ]
    return [*parts, tag("p", " ".join(conclusions.about_the_rows(report)))]


def _score_cards(report: Report, scores: Scores) -> Markup:
    def card(name: str, by_fold: Array) -> Markup:
        error = f"± {score_text(scores, standard_error(by_fold))}" * (len(by_fold) > 1)
        return tag("div", name, tag("b", score_text(scores, by_fold.mean())), error)

    cards = [card("no columns", scores.path.fold_scores[:, 0])]
    cards += [card("kept columns", scores.path.chosen_scores)] * bool(len(report.summary))
    if (every := conclusions.with_all(report, scores)) is not None:
        cards.append(card("all columns", every))
    about = f"Held-out {scores.path.metric}" + ", ± one standard error" * (
        len(scores.path.fold_scores) > 1
    )
    return tag("figure", tag("figcaption", about), tag("div", *cards, class_="cards"))


def _figure(value: float, text: str = "") -> Markup:
    return tag("span", "" if math.isnan(value) else text or f"{value:z.3f}", class_="figure")


def _kept(report: Report) -> list[Markup]:
    heading, summary = "What was kept, and why", report.summary
    rule = [tag("p", line) for line in conclusions.about_the_rule(report)]
    if not len(summary):
        reason = "None was asked for." if report.is_k_given else "No column met the bar."
        return _section(heading, reason, *rule)
    largest = max(0.01, *(np.nan_to_num(each.drop) for each in summary))

    def cells(each: ColumnEvidence) -> list[object]:
        error = "" if math.isnan(each.drop_error) else f" ± {each.drop_error:.3f}"
        width = f"width: {100 * max(np.nan_to_num(each.drop), 0) / largest:.0f}px"
        bar = tag("span", class_="bar", style=width)
        return [
            *(_figure(value, chance_text(value).strip()) for value in (each.p_value, each.q_value)),
            tag("span", _figure(each.drop), error, bar, class_="meter"),
            _figure(each.correlation),
            each.matters,
        ]

    header = ["rank", "column", "p-value", "q-value", "drop in R²", "correlation", "it matters"]
    rows = [[rank, tag("b", each.name), *cells(each)] for rank, each in enumerate(summary, 1)]
    if summary.targets is not None:
        header.append(summary.serves_heading)
        for row, each in zip(rows, summary, strict=True):
            row.append(listed(each.serves, _MOST_SERVED) if each.serves else "")
    if summary.targets == ():  # Nothing is tested.
        shown = [0, 1, 4, 7]
        header, rows = [header[at] for at in shown], [[row[at] for at in shown] for row in rows]
    if report.stability:
        header.insert(2, "frequency")
        for row, frequency in zip(rows, report.stability.frequencies, strict=True):
            row.insert(2, _figure(frequency, f"{frequency:.2f}"))
    order = "The order is the selector's own, and need not follow the drops."
    if report.is_ranked_by_drop:
        order = "The ranks follow the drops, except among drops that are nearly equal."
    return _section(heading, order, *rule, table(header, rows), _key_to_the_evidence(report))


def _key_to_the_evidence(report: Report) -> Markup:
    meanings = {
        "p-value": "It is small if the column adds more to the other kept ones than chance would "
        "explain, allowing for the search through all columns."
        + " What it adds may concern how much the target varies."
        * (report.task == "regression"),
        "q-value": "The expected share of false findings among the kept columns with a q-value "
        "this small. A finding is that this column or a near copy of it matters, so it must also "
        "add to the other dropped columns most like it. A small p-value with a large q-value "
        "means that the column helps, but that others like it might do as well.",
        "drop in R²": "How much less of the target's variation a regression explains, in "
        "cross-validation, when this column is left out and the other kept ones stay; ± is its "
        "standard error. It is small when they can cover for it."
        + " With a rare class R² is often small, even for columns that rank the rows well."
        * bool(report.rare and report.rare.cases < report.rows.cases / 10),
        "correlation": f"With {_correlated_with(report)}, for this column alone. A category's has "
        "no sign.",
        "alone": "The column tells about the target even without any other.",
    }
    is_tested = report.summary.targets != ()
    if report.summary.targets:
        meanings["serves"] = "The targets to which it clearly adds, the strongest first."
    elif not is_tested:
        meanings = {
            "drop in R²": meanings["drop in R²"].replace("target's", "table's"),
            "stands for": "The dropped columns of which this column by itself explains at least a "
            "quarter, and more than any other kept column does.",
        }
    if any(math.isnan(each.drop + (each.q_value if is_tested else 0)) for each in report.summary):
        meanings["a blank"] = "This figure is not known."
    return tag(
        "ul",
        *(tag("li", tag("b", f"{term}: "), text) for term, text in meanings.items()),
        class_="terms",
    )


def _correlated_with(report: Report) -> str:
    if report.summary.targets:
        return "the target for which it is largest in size"
    if report.rare:
        if report.rare.classes > 2:
            return "the class that it tells most about, without a sign"
        return f"{report.target} = {report.rare.last_label}"
    return "having the event sooner" if report.task == "survival" else report.target


def _by_size(report: Report) -> list[Markup]:
    heading = "Score against the number of columns"
    if isinstance(report.scores, str):
        return _section(heading, "There is no held-out score to draw.")
    path = report.scores.path
    about = (
        "Each point is the mean over the folds, with the best so many columns of each fold's own "
        "ranking. Bars show one standard error, and the dashed line the number kept."
    )
    if len(report.summary) and np.any(path.chosen_sizes != len(report.summary)):
        about += " The score there can differ from that above, where each fold chose its number."
    labels = ["all" if size == report.columns else str(size) for size in path.sizes]
    reach, at = np.nan_to_num(path.errors), path.sizes.tolist().index(len(report.summary))
    axis = Axis(np.append(path.scores - reach, path.scores + reach))
    title = f"Held-out {path.metric} with the best 0, 1, 2, … columns"
    picture = chart(
        title,
        labels,
        path.scores[None],
        len(labels),
        axis,
        width=440,
        errors=path.errors,
        marked=at,
    )
    return _section(heading, about, tag("div", picture, class_="path"))


def _effects(report: Report) -> list[Markup]:
    if not report.effects:
        return []
    unit, is_shared = conclusions.unit(report), bool(report.measures)
    axis = _axis(report.effects, has_level=len(report.measures) == 1)

    def drawn(each: Effect) -> Markup:
        title = each.column + f": {each.measure.name}" * (not is_shared)
        own = axis if is_shared else _axis([each], has_level=True)
        return chart(title, each.labels, each.means, each.joined, own, counts=each.counts)

    about = (
        f"The {unit}s are grouped by each column in turn, with their count in brackets. A group of "
        "numbers is labelled with its median, and a category's levels are in order of their "
        "effect. These are plain averages, so they show association and not cause, and those of "
        f"few {unit}s vary by chance. A group of fewer than {FEWEST_ROWS} is not drawn."
    )
    if not is_shared:
        about += f" Each chart has its own scale, and a dashed line at the figure for all {unit}s."
    elif len(report.measures) == 1:
        level = axis.text(report.measures[0].overall)
        about += f" The dashed line is the figure for all {unit}s, {level}."
    else:
        about += " Levels are ordered by the first class in the key."
    if is_shared and len(report.effects) < len(report.summary):
        about += f" The best {len(report.effects)} columns are drawn."
    if report.rare and 2 < report.rare.classes > len(report.measures):
        about += " The commonest classes are not drawn."
    keys = [
        tag("span", tag("b", "● ", style=f"color: {colour}"), each.name, class_="key")
        for each, colour in zip(report.measures, COLOURS, strict=False)
    ]
    charts = tag("div", *map(drawn, report.effects), class_="grid")
    heading = "Each column's effect on " + ("the target" if is_shared else "what it serves")
    return _section(heading, about, tag("p", *keys), charts)


def _axis(effects: Sequence[Effect], has_level: bool) -> Axis:
    first, means = effects[0].measure, [each.means.ravel() for each in effects]
    values = np.concatenate([*means, [first.overall], [0] * first.is_share])
    return Axis(values, percent if first.is_share else short, first.overall if has_level else None)


def _interactions(report: Report) -> list[Markup]:
    heading = "Interactions"
    if report.summary.targets == ():
        return []
    if not report.interactions:
        if any(each.partners for each in report.summary):
            return _section(
                heading, "No pair is drawn. The first table names each column's partners."
            )
        return _section(heading, "No pair of kept columns was singled out as interacting.")

    def drawn(pair: Interaction) -> Markup:
        title = "{} (down) by {} (across)".format(*pair.columns)
        title += f": {pair.measure.name}" * (not report.measures)
        text = percent if pair.measure.is_share else short
        return heat_map(title, pair.down, pair.across, pair.means, pair.counts, text)

    shown = report.measures[0].name if report.measures else "figure in the title"
    about = (
        f"In each pair, what one column tells depends on the other. Cells show the {shown}, "
        f"with the count of {conclusions.unit(report)}s in brackets. Those with too few are blank."
    )
    return _section(heading, about, tag("div", *map(drawn, report.interactions), class_="pairs"))


def _stand_ins(report: Report) -> list[Markup]:
    rows = [(each.name, _swaps(each.swaps)) for each in report.summary if each.stand_ins]
    if not rows:
        return _section("Stand-ins", "No dropped column was found to stand in for a kept one.")
    about = "A dropped column here could take the place of the kept one beside it."
    if any(each.stand_in_costs for each in report.summary):
        about += (
            " In brackets is the cost: how far R² falls with that one swap. A negative cost is a "
            "rise."
        )
    return _section("Stand-ins", about, table(("kept", "could be replaced by"), rows))


def _swaps(swaps: Sequence[str]) -> str:
    more = len(swaps) - _MOST_STAND_INS
    return ", ".join(swaps[:_MOST_STAND_INS]) + f" and {more} more" * (more > 0)


def _set_aside(report: Report) -> list[Markup]:
    heading = "What was set aside"
    remarks = [tag("h2", "Notes"), tag("ul", *(tag("li", line) for line in report.notes))]
    remarks *= bool(report.notes)
    if not report.set_aside:
        return _section(heading, "No column was set aside as unusable.", *remarks)
    listing = table(("column", "taken for"), report.set_aside)
    return _section(heading, "These columns were not scored.", listing, *remarks)
