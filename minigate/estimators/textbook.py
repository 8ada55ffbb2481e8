"""Methods that keep their textbook numbers say when the rows make those unsafe."""

import warnings
from dataclasses import replace

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components
from minigate.stats.covariance import effective_size
from minigate.stats.structure import sums_by
from minigate.table import Job
from minigate.table.rows import may_depend

_SAFE = 0.8  # What a row must be worth. A standard error is then about a tenth too small at worst.
UNSAFE = (
    "These scores and p-values count every row as independent, so columns of noise can look "
    "significant. The gates allow for such rows, and so does least squares if it is given groups"
)


class DependentRowsWarning(UserWarning):
    """Scores or p-values take the rows to be independent, and they are not."""


def quickly(job: Job) -> Job:
    """The same job, with its rows settled as independent if a first check shows no other sign."""
    is_open = job.groups is None and job.times is None and job.table.structure is None
    return (
        replace(job, groups=False)
        if is_open and not may_depend(job.table, job.target.values)
        else job
    )


def caveat(job: Job, errors: Array | None = None) -> str:
    """What is to be said of the rows, if anything. A model's `errors` may be safer than y is."""
    structure = job.structure
    if not structure.note:
        return ""
    rows = np.arange(len(structure))
    errors = job.data.components(rows)[:3] if errors is None else components(errors.T, 3)
    # A few copies matter only if they hold much of the target's variance, as in a rare class.
    inflation = (
        1
        if structure.copies is None
        else np.square(sums_by(structure.copies, errors)).sum() / (np.square(errors).sum() + 1e-12)
    )
    if effective_size(errors, structure) > _SAFE * len(rows) and inflation < 1 / _SAFE:
        return ""
    return f"{structure.note} {UNSAFE}"


def warn_of(text: str, job: Job) -> None:
    """Whoever settled the table's structure has said so, and once is enough."""
    if text and job.table.structure is None:
        warnings.warn(text, DependentRowsWarning, stacklevel=3)
