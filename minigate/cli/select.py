"""`minigate select`."""

import json
import math
import sys
from argparse import Namespace
from dataclasses import asdict

from minigate.estimators.gate_selector import GateSelector
from minigate.estimators.summary import ColumnEvidence

from .cleaning import clean
from .csv_file import read_csv
from .survival import clean_survival
from .terminal import note, print_summary, printable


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
        k=options.k,
        task=task,
        effort=options.effort,
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=sys.stderr.isatty(),
    )
    summary, (rows, columns) = selector.fit(table.X, table.y).summary(), table.X.shape
    if options.json:
        result = {"selected": [each.name for each in summary], "task": selector.task_}
        evidence = [_as_json(each) for each in summary]
        print(json.dumps(result | {"rows": rows, "columns": columns, "evidence": evidence}))
        return
    about = f"{printable(target)} ({selector.task_}, {rows} rows)"
    if options.k is not None:
        print(f"The best {len(summary)} of {columns} columns for {about}:")
    elif len(summary):
        print(f"Kept {len(summary)} of {columns} columns for {about}:")
    else:
        print(f"None of the {columns} columns tells more about {about} than noise would.")
    print_summary(summary)


def _as_json(evidence: ColumnEvidence) -> dict[str, object]:
    fields = asdict(evidence) | {"noise": evidence.is_noise}
    del fields["position"]  # It is not the position in the file.
    figures = {name: round(fields[name], 4) + 0.0 for name in ("drop", "correlation")}
    return fields | {name: None if math.isnan(each) else each for name, each in figures.items()}
