"""`minigate select`."""

import json
from argparse import Namespace

import numpy as np

from minigate.estimators.gate_selector import GateSelector

from .cleaning import clean
from .csv_file import read_csv
from .survival import clean_survival
from .terminal import note, print_ranked, printable


def best_first(selector: GateSelector) -> list[str]:
    """The names of the kept columns."""
    ranks = selector.ranking_[selector.get_support()]
    return list(selector.get_feature_names_out()[np.argsort(ranks)])


def select(options: Namespace) -> None:
    target, event, task = options.target.strip(), options.event, options.task
    if event is not None:
        if task not in ("auto", "survival"):
            raise ValueError(f"--event is for survival, not {task}")
        event, task = event.strip(), "survival"
    elif task == "survival":
        raise ValueError("survival needs --event, the column that tells events from censored times")
    try:
        frame = read_csv(options.file, target)
        if event is None:
            table = clean(frame, target, options.ignore)
        else:
            table = clean_survival(frame, target, event, options.ignore)
    except ValueError as error:
        raise ValueError(f"{options.file}: {str(error).strip()}") from error
    for line in table.notes:
        note(line)

    selector = GateSelector(
        k=options.k, task=task, effort=options.effort, random_state=options.seed
    )
    selected = best_first(selector.fit(table.X, table.y))
    rows, columns = table.X.shape
    if options.json:
        result = {"selected": selected, "task": selector.task_, "rows": rows, "columns": columns}
        print(json.dumps(result))
    else:
        about = f"{printable(target)} ({selector.task_}, {rows} rows)"
        print(f"The best {len(selected)} of {columns} columns for {about}:")
        print_ranked(selected)
