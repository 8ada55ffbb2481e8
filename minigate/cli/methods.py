"""From a method's name to its selector."""

from argparse import Namespace
from typing import Any

import minigate
from minigate.estimators.selector import Selector

from .arguments import METHODS


def selector_for(method: str, task: str, options: Namespace) -> Any:
    kind, own = METHODS[method]
    selector: Selector = getattr(minigate, kind)(k=options.k, task=task, **own)
    wanted = {
        "keep": options.keep or None,
        "effort": options.effort,
        "random_state": options.seed,
        "n_jobs": options.jobs,
    }
    known = selector.get_params()
    return selector.set_params(**{k: v for k, v in wanted.items() if k in known and v is not None})
