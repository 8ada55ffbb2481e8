"""From a fitted selector to a page on disk."""

import os
from typing import Any

from minigate.estimators.own_model import Scorer
from minigate.estimators.selector import Selector
from minigate.table.files import replacing, require_writable
from minigate.table.frames import has

from .gathering import FOLDS, gather
from .page import render
from .record import Report


def write_html(
    selector: Selector,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    cv: Any = FOLDS,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    scoring: str | Scorer | None = None,
) -> None:
    """Write a page about a fitted selector. It holds averages, and no rows.

    Parameters
    ----------
    selector : one of minigate's selectors, fitted
    X, y : the table and the target that it was fitted on
        For reconstruction, y is None.
    path : str or path
        The file is written whole or not at all.
    cv : int, splitter, or pairs of training and held-out rows
        The selection is repeated in each fold, for the held-out scores.
    groups, time, sample_weight : optional
        By default those of the fit, unless the selector has been saved since.
    scoring : str or function of (model, X, y), optional
        As in `score_path`. By default ROC AUC for classes, and otherwise R².

    Raises
    ------
    ValueError
        If X is not the table of the fit, or the score does not suit the target.
    """
    if not isinstance(selector, Selector):
        raise ValueError(f"write_html takes one of minigate's selectors, not {selector!r}")
    require_writable(path)
    name = str((has(y, "name") and y.name) or "y")
    given = {"groups": groups, "time": time, "sample_weight": sample_weight}
    X, given = selector._checked(X), {key: each for key, each in given.items() if each is not None}
    verbose = getattr(selector, "verbose", False)
    write(gather(selector, X, y, name, cv=cv, scoring=scoring, verbose=verbose, **given), path)


def write(report: Report, path: str | os.PathLike[str]) -> None:
    text = render(report)
    with replacing(path) as file:
        file.write(text.encode())
