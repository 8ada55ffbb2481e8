"""Takes out one part of the method at a time. Prints the table of docs/method.md."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from minigate.selection.inputs import scaling
from minigate.selection.inputs.problem import Problem
from minigate.selection.racing import contest, finish, fixed
from minigate.selection.scanning import evidence, scans
from suites import parser_with_tables, planted_suites, print_table, real_suites

from minigate import GateSelector
from minigate.estimators import gate_selector
from minigate.selection import Plan


def plan(**changes):
    return patch.object(gate_selector, "Plan", partial(Plan, **changes))


def do_nothing(_):
    pass


def zero(*_):
    return 0.0


def nothing_found(problem, *_):
    return np.full(problem.columns, -np.inf)


def scan_opening_only():
    """No gates at all: keep the k columns that the opening scans like best."""
    return patch.object(fixed.FixedSearch, "run", do_nothing)


@contextmanager
def no_jitter():
    with (
        patch.object(contest, "_crowded_jitter", zero),
        patch.object(Problem, "noise_share", zero),
    ):
        yield


WITHOUT = {
    "nothing (the default)": nullcontext,
    "races, so scans only": scan_opening_only,
    "the scan of shapes": lambda: patch.object(scans, "shapes", nothing_found),
    "both scans of products": lambda: plan(quick_work=0, deep_work=0),
    "challengers": lambda: plan(rounds=0),
    "digging": lambda: patch.multiple(fixed.FixedSearch, dig=do_nothing, glance=do_nothing),
    "the deep heat": lambda: plan(deep_heat=Plan.linear_heat),
    "the linear heat": lambda: plan(linear_heat=Plan.broad_heat),
    "the route for crowded tables": lambda: patch.object(
        evidence.Evidence, "is_crowded", lambda self, k: False
    ),
    "jitter": lambda: no_jitter,
    "curves in finals": lambda: plan(final=replace(Plan.final, curves=0)),
    "head starts": lambda: patch.object(evidence, "_HEAD_START", 0.0),
    "thinning of copies": lambda: patch.object(
        evidence.Evidence, "thin_copies", lambda self, problem, pool, k: pool
    ),
    "proof by stakes": lambda: patch.object(finish.Finish, "indispensable", np.arange(0)),
    "normal scores": lambda: patch.multiple(scaling, _LONG_TAIL=np.inf, _TRUE_TO_RANKS=-1),
    "stopping early": lambda: patch.object(fixed.FixedSearch, "settled", False),
}


def run(options, part):
    """Each problem's mean score and steps."""
    planted, real = planted_suites(), real_suites(options.tables)
    del planted["unseen planted"]
    suites = [(cases, options.seeds) for cases in planted.values()]
    suites.append((real["six real"], options.splits))
    results = {}
    with WITHOUT[part]():
        for cases, repeats in suites:
            for name, make in cases.items():
                runs = []
                for repeat in range(repeats):
                    case = make(repeat)
                    fitted = GateSelector(k=case.k, random_state=repeat).fit(case.X, case.y)
                    runs.append((case.score(fitted.get_support(indices=True)), fitted.n_iter_))
                results[name] = np.mean(runs, axis=0)
    return results


def main():
    parser = parser_with_tables(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:  # Nothing is timed here, so the cores can be shared.
        runs = dict(zip(WITHOUT, pool.map(partial(run, options), WITHOUT), strict=True))

    default, real, rows = next(iter(runs.values())), real_suites(options.tables)["six real"], []
    for part, results in runs.items():
        losses = {name: default[name][0] - score for name, (score, _) in results.items()}
        worst = sorted((n for n in losses if losses[n] > 0.02), key=losses.get, reverse=True)[:3]
        f1, steps = np.mean(
            [result for name, result in results.items() if name not in real], axis=0
        )
        accuracy = np.mean([results[name][0] for name in real])
        hurt = ", ".join(f"{name} −{losses[name]:.2f}" for name in worst)
        rows.append([part, f"{f1:.3f}", f"{steps:.0f}", f"{accuracy:.3f}", hurt])
    print_table(["without", "planted F1", "steps", "real accuracy", "largest losses"], rows)


if __name__ == "__main__":
    main()
