"""From a method's name to its selector."""

from argparse import Namespace
from typing import Any

import minigate
from minigate.estimators.selector import Selector
from minigate.estimators.textbook import UNSAFE, caveat
from minigate.table import read_job

from .arguments import METHODS
from .cleaning import Cleaned
from .terminal import note


def selector_for(method: str, task: str, options: Namespace) -> Any:
    kind, own = METHODS[method]
    selector: Selector = getattr(minigate, kind)(k=options.k, task=task, **own)
    wanted = {
        "keep": options.keep or None,
        "effort": options.effort,
        "fdr": options.fdr,
        "explained": options.explained,
        "random_state": options.seed,
        "n_jobs": options.jobs,
    }
    known = selector.get_params()
    return selector.set_params(**{k: v for k, v in wanted.items() if k in known and v is not None})


def note_if_unsafe(method: str, fitted: Any, cleaned: Cleaned) -> None:
    """Once, if the method chose by textbook numbers that these rows make unsafe."""
    is_robust, line = method == "pvalue" and cleaned.groups is not None, f"{UNSAFE}."
    is_new = hasattr(fitted, "pvalues_") and not is_robust and line not in cleaned.notes
    if is_new and caveat(read_job(cleaned.X, cleaned.y, cleaned.task)):
        cleaned.notes.append(line)
        note(line)
