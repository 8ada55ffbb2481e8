"""Takes out one part of the search at a time. Prints the table of docs/method.md."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import field
import numpy as np
import pandas as pd
import real
from suites import planted_suites, print_table, real_suites

from minigate import GateSelector
from minigate.selection import Settings, selection


def settings(**changes):
    return partial(patch.object, GateSelector, "_search_settings", lambda _: Settings(**changes))


def stage(name):
    return settings(stages=tuple(each for each in Settings.stages if each != name))


def nothing(*_, **__):
    return None


WITHOUT = {
    "nothing": nullcontext,
    **{f"stage `{name}`": stage(name) for name in Settings.stages[1:-1]},
    "moving gates": settings(gate_travel=0),
    "the head start": settings(head_start=0),
    "jitter": settings(jitter=0, least_jitter=0),
    "linear races": settings(rows_per_winner=0),
    "curves": settings(curves=2),
    "logistic regression": settings(events_per_term=np.inf),
    "the boost": settings(boost=1),
    "the rule for near copies": settings(copy_gain=0),
    "held-out rows": partial(patch.multiple, selection, best_k=nothing, best_size=nothing),
}


def problems(folder):
    """A suite's name → whether k is given, its seeds, and each problem as a function of a seed."""
    tiers = planted_suites()
    del tiers["unseen planted"]
    planted = {name: make for tier in tiers.values() for name, make in tier.items()}
    six = real_suites(folder / "tables")["six real"]
    everyday, grafted, genetics, short = (
        {
            name: make
            for name, _, make in real.SUITES[suite].problems(folder)
            if name[-5:] != "noise"
        }
        for suite in ("everyday_given", "grafted", "genetics", "short")
    )
    return {
        "planted, k": (True, 1, planted),
        "planted": (False, 1, planted),
        "everyday, k": (True, 2, everyday),
        "everyday": (False, 1, everyday),
        "six real, k": (True, 2, six),
        "grafted": (False, 2, grafted),
        "genetics": (False, 1, dict(list(genetics.items())[::2])),
        "short": (False, 20, short),
    }


def run(options, job):
    """One problem without each part. Most parts change no pick, so each set is scored once."""
    suite, name, seed = job
    gives_k, _, makers = problems(options.data)[suite]
    case, fits = makers[name](seed), []
    is_real = isinstance(case, field.Split)
    score = case.skill if is_real else case.f1 if isinstance(case, field.Known) else case.score
    score_once = cache(lambda picks: score(np.array(picks, int)) if picks else 0.0)
    k, task = case.k if gives_k else None, case.task if is_real else "auto"
    for part in options.parts:
        with WITHOUT[part]():
            start = time.process_time()
            picks = tuple(real.minigate(case.X, case.y, k, task, seed))
        fits.append([part, suite, name, time.process_time() - start, score_once(picks)])
    print(*job, file=sys.stderr)
    return fits


def report(fits):
    scores = fits.pivot_table("score", "part", ["suite", "problem"], sort=False)
    changes, seconds = scores - scores.iloc[0], fits.groupby("part").seconds.sum()
    suites, rows = list(fits.suite.unique()), []
    for at, (part, change) in enumerate(changes.iterrows()):
        cells = [
            f"{change[each].mean():+.3f}" if at else f"{scores.loc[part, each].mean():.3f}"
            for each in suites
        ]
        cells = ["" if cell[1:] == "0.000" else cell.replace("-", "−") for cell in cells]
        hurt = change[change < -0.1].index.get_level_values("problem").nunique()
        rows.append([part, *cells, hurt or "", f"{seconds[part] / seconds[scores.index[0]]:.2f}"])
    print_table(["without", *suites, "hurt", "time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds everyday/, genetics/ and tables/")
    add("--parts", nargs="+", choices=WITHOUT, default=list(WITHOUT), help="the first is the base")
    add("--suites", nargs="+", help="the table's columns; by default all")
    add("--first-seed", type=int, default=20)
    add("--log", type=Path, help="write each fit to this CSV file")
    options = parser.parse_args()
    jobs = [
        (suite, name, options.first_seed + seed)
        for suite, (_, seeds, makers) in problems(options.data).items()
        if suite in (options.suites or [suite])
        for name in makers
        for seed in range(seeds)
    ]
    with ProcessPoolExecutor() as pool:
        fits = [fit for each in pool.map(partial(run, options), jobs) for fit in each]
    fits = pd.DataFrame(fits, columns=["part", "suite", "problem", "seconds", "score"])
    if options.log:
        fits.to_csv(options.log, index=False)
    report(fits)


if __name__ == "__main__":
    main()
