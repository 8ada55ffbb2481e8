"""What users are told about rows and columns that were left out, and about target leakage."""

from collections.abc import Sequence

import numpy as np

from minigate.autograd import Array
from minigate.encoding import trimmed
from minigate.stats.columns import effective_rows
from minigate.stats.leakage import leaks
from minigate.table import Job, Target
from minigate.table.text import listed

_MOST_SUSPECTS = 20


def row_notes(job: Job) -> list[str]:
    notes = [f"Rows left out for having no target: {job.unlabelled}."] * bool(job.unlabelled)
    notes += incomplete_notes(job) + target_notes(job.target)
    if job.weights is not None and trimmed(job.weights) is not job.weights:
        notes.append(
            f"The weights are so uneven that the rows are worth about "
            f"{effective_rows(job.weights):.0f}. The largest were cut down for the search."
        )
    if job.weights is not None and job.weights.max() > 1 and not (job.weights % 1).any():
        notes.append(
            "The weights are whole numbers, but only their ratios were used. If each is a number "
            "of cases, set weights_are_counts=True."
        )
    return notes


def target_notes(target: Target) -> list[str]:
    """For several targets: which were taken for classes, and which have gaps."""
    if not target.parts or target.task == "reconstruction":
        return []
    names = np.array([each.name for each in target.parts])
    labels, gappy = names[target.is_label], names[np.isnan(target.values).any(axis=0)]
    notes = [f"Targets taken for classes: {listed(labels.tolist())}."] * bool(len(labels))
    line = f"Targets with gaps, each judged on the rows that have it: {listed(gappy.tolist())}."
    return notes + [line] * bool(len(gappy))


def explained_note(share: float, wanted: float | None) -> str:
    note = f"The kept columns explain about {max(share, 0):.0%} of the table's variance."
    if wanted and share < wanted - 0.005:
        note += f" The rows are too few to show that any set explains {wanted:.0%}."
    return note


def incomplete_notes(job: Job) -> list[str]:
    line = f"Rows left out of the selection for a gap in a column of keep: {job.incomplete}."
    return [line] * bool(job.incomplete)


def set_aside_notes(reasons: dict[str, str]) -> list[str]:
    return [
        f"Set aside as {reason}: {listed([name for name in reasons if reasons[name] == reason])}."
        for reason in dict.fromkeys(reasons.values())
    ]


def leaking(job: Job, best_first: Array) -> list[str]:
    """The names of the leading columns that by themselves all but determine the target."""
    if job.target.task == "reconstruction":
        return []
    if job.target.parts:
        few = best_first[:_MOST_SUSPECTS]
        each = (job.for_target(at, few) for at in range(len(job.target.parts)))
        return [*dict.fromkeys(name for one in each for name in leaking(one, np.arange(len(few))))]
    table, y, suspects = job.table, job.target.values, best_first[:_MOST_SUSPECTS]
    y = y[:, 0] if job.target.task == "survival" else y
    suspects = suspects[
        suspects != job.structure.clock
    ]  # A date all but determines a smooth series.
    found = leaks(table.values, table.kinds, y, suspects, job.structure.units)
    return [table.names[at] for at in found]


def leakage_notes(names: Sequence[str]) -> list[str]:
    return [
        f"{name!r} gives the target away: by itself it all but determines it. "
        "If it is made from the target, or known only afterward, leave it out."
        for name in names
    ]
