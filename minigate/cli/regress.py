"""`minigate regress`."""

from argparse import Namespace
from dataclasses import asdict, replace

import numpy as np

from minigate.estimators.notes import leakage_notes, leaking
from minigate.estimators.regression import diagnose, ols
from minigate.estimators.textbook import UNSAFE
from minigate.table import Table, read_job
from minigate.table.text import spelled_out

from .cleaning import load
from .terminal import note, show, show_json


def run(options: Namespace) -> None:
    cleaned = load(options)
    table, y = cleaned.X, cleaned.y
    if y.dtype == object:
        labels, y = np.unique(y, return_inverse=True)
        if len(labels) > 2:
            raise ValueError(
                f"regress needs numbers or two labels, but {options.target!r} has {len(labels)} "
                "labels; minigate select takes those"
            )
        note(f"The target is 1 for {labels[1]!r} and 0 for {labels[0]!r}.")
    expansion = table.expansion()
    inputs = Table(expansion(table.values), table.input_names(expansion), structure=table.structure)
    if expansion.levels:
        note("Each level of a category is compared with the commonest one, which has no line.")
    if expansion.means:
        note("A gap takes its column's mean, and the 'is missing' line holds what gaps add to it.")
    fit, readings = (
        ols(inputs, y, groups=cleaned.groups),
        diagnose(inputs, y, groups=cleaned.groups),
    )
    if fit.note:
        cleaned.notes.append(f"{UNSAFE if cleaned.groups is None else fit.note}.")
        note(cleaned.notes[-1])

    owners = np.arange(table.shape[1]).repeat(expansion.blocks.sizes)
    by_strength = np.argsort(-np.nan_to_num(np.abs(fit.tvalues[1:])), kind="stable")
    kept = np.array(
        [*dict.fromkeys(owners[at] for at in by_strength if readings[at].keep)], np.intp
    )
    leaks = leaking(read_job(table, y, "regression"), kept)
    for line in leakage_notes(leaks):
        note(line)
    if not options.json:
        fit = replace(fit, note="")
        show(f"Linear regression of {spelled_out(options.target)}:\n{fit}\n\n{readings}")
        return
    figures = fit.names, fit.coef, fit.stderr, fit.tvalues, fit.pvalues, *fit.intervals().T, fit.vif
    keys = "name", "coef", "stderr", "t", "p", "low", "high", "vif"
    show_json(
        {"selected": [table.names[at] for at in kept], **cleaned.facts(), "task": "regression"}
        | {"r_squared": fit.r_squared, "adjusted_r_squared": fit.adjusted_r_squared}
        | {
            "coefficients": [
                dict(zip(keys, row, strict=True)) for row in zip(*figures, strict=True)
            ]
        }
        | {"diagnosis": [*map(asdict, readings)], "giveaways": leaks, "notes": cleaned.notes}
    )
