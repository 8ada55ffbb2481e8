"""What a report's figures allow one to say, in sentences for someone who must act on them."""

import math

import numpy as np
from scipy.special import stdtrit

from minigate.autograd import Array
from minigate.stats.folds import standard_error

from .markup import counted, percent, short
from .record import Report, Scores

_SURE_OF_A_GAIN = 0.975
_SURE_OF_A_LOSS = 0.95  # Lower, since a loss that goes unsaid does more harm than a false alarm.
_NEGLIGIBLE, _SLIGHT = 0.01, 0.04  # Of the gain over no columns.
_UNDERSTATED = 0.2  # Also of that gain.
_FEW_CASES = 10
_INDEPENDENT = "The rows were taken as independent of each other."


def score_text(scores: Scores, value: float) -> str:
    """Errors are in the target's units, and so may be of any size."""
    if math.isnan(value):
        return ""
    is_tiny = 0 < abs(value) < 1e-4 and scores.key != "r2"
    return short(value) if is_tiny or abs(value) >= 100 else f"{value:z.3f}"


def with_all(report: Report, scores: Scores) -> Array | None:
    """Each fold's score with all columns, unless those were too many."""
    path = scores.path
    return path.fold_scores[:, -1] if path.sizes[-1] == report.columns else None


def headline(report: Report) -> str:
    kept, scores = len(report.summary), report.scores
    text = f"{kept or 'None'} of {counted(report.columns, 'column')}"
    text += " was kept." if kept < 2 else " were kept."
    if isinstance(scores, str):
        return f"{text} There is no held-out score: {scores}."
    path, every = scores.path, with_all(report, scores)
    text += f" On rows that played no part in the choice, the {path.metric} is "
    text += f"{score_text(scores, path.chosen_scores.mean())}, against " * bool(kept)
    text += f"{score_text(scores, path.scores[0])} with no columns"
    return text + (
        "." if every is None else f" and {score_text(scores, every.mean())} with all columns."
    )


def verdicts(report: Report, scores: Scores) -> list[tuple[str, bool]]:
    """Sentences, each with whether it is a warning."""
    found = _comparisons(report, scores)
    if (rare := report.rare) and rare.cases < _FEW_CASES:
        few = f"With only {counted(rare.cases, unit(report))} of {report.target} = {rare.label}"
        found.append((f"{few}, the scores say little about that class.", True))
    return found


def _comparisons(report: Report, scores: Scores) -> list[tuple[str, bool]]:
    none, every = scores.path.fold_scores[:, 0], with_all(report, scores)
    kept, name = scores.path.chosen_scores, report.target
    if len(none) < 2:
        return [("One fold cannot show how far these scores would vary by chance.", False)]
    is_any_use = every is not None and _is_clear(every - none, _SURE_OF_A_GAIN)
    if not len(report.summary):
        if is_any_use:
            return [(f"Yet all columns together clearly help to predict {name}.", True)]
        return [("All columns together do not clearly help either.", False)] * (every is not None)
    found, chosen = [], "Columns chosen this way"
    if _is_understated(report, scores):
        kept, chosen = _at_kept_size(report, scores), "So many columns"
        text = "That score understates the list below, since the folds had fewer rows and kept "
        text += f"fewer columns. Each fold's best {len(report.summary)} score "
        found.append((f"{text}{score_text(scores, kept.mean())}.", False))
    is_use = _is_clear(kept - none, _SURE_OF_A_GAIN)
    if is_use and report.alarms:
        found.append(
            ("Do not rely on these scores until each column named above is checked.", True)
        )
    elif is_use:
        found.append((f"{chosen} clearly help to predict {name}.", False))
    else:
        text = f"These rows do not show that columns chosen this way predict {name}"
        found.append((f"{text}, as judged by the {scores.path.metric}.", True))
    is_beside = len(report.summary) < report.columns and report.task != "reconstruction"
    if every is not None and (is_use or is_any_use) and is_beside:
        found.append(_beside_all(every - kept, max(every.mean(), kept.mean()) - none.mean()))
    return found


def _at_kept_size(report: Report, scores: Scores) -> Array:
    return np.asarray(
        scores.path.fold_scores[:, scores.path.sizes.tolist().index(len(report.summary))]
    )


def _is_understated(report: Report, scores: Scores) -> bool:
    path, as_many = scores.path, _at_kept_size(report, scores)
    gain, missed = as_many - path.fold_scores[:, 0], (as_many - path.chosen_scores).mean()
    is_fewer = path.chosen_sizes.mean() < len(report.summary)
    return bool(
        is_fewer and missed > _UNDERSTATED * gain.mean() and _is_clear(gain, _SURE_OF_A_GAIN)
    )


def _beside_all(leads: Array, gain: float) -> tuple[str, bool]:
    """`leads` are those of all columns over the kept ones, by fold."""
    lead = leads.mean()
    if lead > _NEGLIGIBLE * gain and _is_clear(leads, _SURE_OF_A_LOSS):
        if lead <= _SLIGHT * gain:
            return "All columns score better than the kept ones, but only slightly.", False
        text = "All columns score clearly better than the kept ones"
        return f"{text}: the dropped columns still hold information.", True
    if abs(lead) <= _SLIGHT * gain:
        return "The kept columns score about as well as all columns.", False
    if _is_clear(-leads, _SURE_OF_A_GAIN):
        return "The kept columns score clearly better than all columns.", False
    text = f"All columns score {'better' if lead > 0 else 'worse'} than the kept ones"
    return f"{text}, but the folds vary too much to be sure of that.", False


def _is_clear(gains: Array, confidence: float) -> bool:
    """Student's t test, on the gain in each fold."""
    return bool(gains.mean() > stdtrit(len(gains) - 1, confidence) * standard_error(gains) + 1e-12)


def about_the_score(report: Report, scores: Scores) -> str:
    rare = report.rare
    if scores.key == "roc_auc" and rare:
        own = f"with {report.target} = {rare.label}" if rare.classes == 2 else "of a class"
        return (
            f"ROC AUC is the chance that a row {own} is ranked as likelier to be so than a row "
            f"that is not{', averaged over the classes' * (rare.classes > 2)}: 0.5 is guessing, "
            "and 1 is perfect. It does not say how many of the rows that a model flags are right."
        )
    if scores.key == "r2":
        what = "the order of the events" if report.task == "survival" else report.target
        return (
            f"R² is the share of the variation in {what} that is predicted: 0 is no better than "
            "one guess for all rows, and 1 is perfect."
        ) + _about_several(report)
    if scores.key == "accuracy":
        return (
            "Accuracy is the share of rows whose class is guessed right. With a rare class it is "
            "high even with no columns, and can hide a real gain."
        )
    is_one_sided = scores.key in ("f1", "average_precision") and scores.positive
    which = f" It is the score for {report.target} = {scores.positive}." * bool(is_one_sided)
    return f"A higher {scores.path.metric} is better.{which}"


def _about_several(report: Report) -> str:
    if report.summary.targets == ():
        return " Each column counts alike, and a kept one counts as known."
    return " Each target counts alike, and classes count as flags." * bool(report.summary.targets)


def about_the_folds(report: Report, scores: Scores) -> str:
    sizes, count = scores.path.chosen_sizes, len(report.summary)
    kept = f"{sizes.min()} to " * bool(np.ptp(sizes)) + counted(sizes.max(), "column")
    text = (
        "The score is that of the way of choosing, and not of the very list below. In "
        f"{'each of ' * (len(sizes) > 1)}{counted(len(sizes), 'fold')}, some rows were held out, "
        f"the choice was made afresh on others ({kept}), and a small model learned from those. "
        "Another model may score higher."
    )
    if count and not sizes.min() <= count <= sizes.max():
        score = score_text(scores, _at_kept_size(report, scores).mean())
        text += f" With each fold's best {count}, as many as were kept here, the score is {score}."
    return text + " All columns were too many to be scored." * (with_all(report, scores) is None)


def about_the_rare_class(report: Report) -> str:
    if not (rare := report.rare):
        return ""
    rows, which = report.rows, f"rarest of the {rare.classes} classes"
    if rare.classes == 2:
        if 2 * rare.cases == rows.cases:
            return "The two classes are equally common."
        which = "rarer class"
    return (
        f"The {which}, {report.target} = {rare.label}, has {rare.cases:,} of the "
        f"{rows.cases:,} {unit(report)}s ({percent(rare.cases / rows.cases)})."
    )


def unit(report: Report) -> str:
    return "case" if report.rows.cases > report.rows.used else "row"


def about_the_rule(report: Report) -> list[str]:
    """What the selector promises of the kept columns."""
    found, stability = [], report.stability
    if report.fdr is not None and not report.is_k_given:
        found.append(
            f"The columns were chosen at a false discovery rate of {percent(report.fdr)}: the aim "
            "is that, on average, no more than this share of them are false findings."
        )
        if any(each.q_value >= report.fdr for each in report.summary):
            found.append(
                "That leaves aside those with a larger q-value, which were kept on request or with "
                "their group."
            )
        found += report.summary.about_left_out()
    if stability:
        text = (
            "The frequency is the share of random halves of the rows in which a column, or a near "
            "copy of it, was chosen."
        )
        if stability.threshold > 1:
            text += " No frequency is high enough to meet the bound on false picks."
        elif not math.isnan(stability.threshold):
            text += (
                f" The threshold is {stability.threshold:.2f}. At that threshold, the bound on the "
                f"expected number of false picks is {stability.bound:.2g}."
            )
        if stability.is_dense:
            text += (
                " Many columns here say much the same, so a pick counts as false only if it is "
                "unrelated to the target. The p-values and q-values ask more, namely whether a "
                "column adds to all the others, so in such a panel most of them are near 1."
            )
        found.append(
            text + " The bound does not apply here, since k was given." * report.is_k_given
        )
    elif report.is_k_given:
        found.append("The number of columns was given, so being kept is no evidence by itself.")
    if report.forced:
        found.append(f"Kept on request, whatever the evidence: {counted(report.forced, 'column')}.")
    return found


def about_the_rows(report: Report) -> list[str]:
    rows = report.rows
    found = [rows.dependence or _INDEPENDENT]
    if rows.dependence and not rows.is_correlated:
        found.append("Otherwise they were taken as independent.")
    if not rows.is_correlated:
        found.append(
            "If several belong to one customer, patient or site, or they follow each other in "
            "time, the scores and the evidence may look better than they are."
        )
    if rows.dependence_in_fit != rows.dependence:
        found.append(
            f"That differs from the choice itself. {rows.dependence_in_fit or _INDEPENDENT}"
        )
    if rows.weights == "used":
        found.append("All scores and averages are weighted.")
    if rows.weights == "lost":
        found.append(
            "The choice used weights, but this page was given none, so its scores and averages "
            "count all rows alike."
        )
    return found
