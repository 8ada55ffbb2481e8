"""`GateSelector` with k unknown, beside Boruta and a LassoNet path; on noise; on real tables."""

import sys
import time
import warnings
from functools import partial

import numpy as np
import survival
from peers import boruta, lassonet_path
from suites import FIRST_PLANTED_SEED, parser_with_tables, planted_suites, print_table, real_suites

from minigate import GateSelector
from minigate.estimators.gate_selector import GATES

TIERS = ("standard", "hard", "extreme", "rough")
NOISE_SHAPES = [(50, 5000), (100, 1000), (200, 200), (1000, 500), (5000, 50)]
SIZES = (5, 10, 20, 40, 80, 160, 320, 640)


def gates(X, y, seed, **settings):
    return GateSelector(random_state=seed, **settings).fit(X, y).best_first()


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def mean_score_and_seconds(select, cases, seeds):
    """The seconds are for one fit of each problem."""
    scores, seconds = [], 0.0
    for name, make in cases.items():
        for seed in range(seeds):
            case = make(seed)
            selected, spent = timed(select, case.X, case.y, seed)
            scores.append(case.score(selected))
            seconds += spent / seeds
        print(name, np.mean(scores[-seeds:]), file=sys.stderr)
    return np.mean(scores), seconds


def planted(options):
    suites, rows = planted_suites(), []
    methods = [("minigate", gates, options.seeds), ("Boruta", boruta, 1)]
    for name, select, seeds in methods + [("LassoNet path", lassonet_path, 1)] * options.lassonet:
        select(np.random.default_rng(0).random((40, 4)), np.arange(40) % 2, 0)  # For its imports.
        scores, seconds = zip(
            *(mean_score_and_seconds(select, suites[tier], seeds) for tier in TIERS), strict=True
        )
        rows.append([name, *(f"{score:.3f}" for score in scores), f"{sum(seconds):.1f}", "", ""])
        if select is not lassonet_path:
            score, spent = mean_score_and_seconds(select, suites["unseen planted"], seeds)
            rows[-1][-2:] = f"{score:.3f}", f"{spent:.1f}"
    print_table(["", *TIERS, "seconds", "unseen planted", "seconds"], rows)


def each_gate_and_survival(_):
    suites = planted_suites()
    cases = {name: make for tier in TIERS for name, make in suites[tier].items()}
    results = [mean_score_and_seconds(partial(gates, gate=gate), cases, 3) for gate in GATES]
    print_table(["", *GATES], [["F1 (seconds)", *(f"{f1:.3f} ({s:.1f})" for f1, s in results)]])
    scores = []
    for settings in survival.PROBLEMS.values():
        for seed in range(5):
            X, y = survival.draw(FIRST_PLANTED_SEED + seed, **settings)
            kept = gates(X, y, seed, task="survival")
            scores.append(2 * np.sum(kept < survival.USEFUL) / (len(kept) + survival.USEFUL))
    print(f"Survival: F1 {np.mean(scores):.3f}\n")


def noise(_):
    rows = []
    for task in ("classification", "regression"):
        rows.append([task])
        for shape in NOISE_SHAPES:
            empty = 0
            for seed in range(FIRST_PLANTED_SEED, FIRST_PLANTED_SEED + 20):
                rng = np.random.default_rng([seed, *shape, len(task)])
                X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
                empty += not len(gates(X, y > 0 if task == "classification" else y, seed))
            rows[-1].append(empty)
    print("Empty selections, of 20:\n")
    print_table(["", *(f"{n}×{d}" for n, d in NOISE_SHAPES)], rows)


def real(options):
    suites, rows = real_suites(options.tables), []
    for name, make in (suites["six real"] | suites["unseen real"]).items():
        if options.names and name not in options.names:
            continue
        runs = []
        for split in range(options.splits):
            case = make(split)
            fitted, seconds = timed(GateSelector(random_state=split).fit, case.X, case.y)
            sizes = sorted({min(size, case.X.shape[1]) for size in SIZES})
            scores = [case.score(fitted.best_first(size)) for size in [fitted.k_ or 1, *sizes]]
            scores[0] = scores[0] if fitted.k_ else np.bincount(case.y).max() / len(case.y)
            runs.append([fitted.k_, seconds, *scores])
        kept, seconds, own, *path = np.mean(runs, axis=0)
        theirs = f"{timed(boruta, case.X, case.y, 0)[1]:.1f}" if options.boruta else ""
        best = f"{max(path):.3f} at {sizes[np.argmax(path)]}"
        rows.append([name, f"{kept:.0f} of {case.X.shape[1]}", f"{own:.3f}", best])
        rows[-1] += [f"{max(path) - own:.3f}", f"{seconds:.1f}", theirs]
        print(rows[-1], file=sys.stderr)
    header = "table", "kept", "accuracy", "best on the path", "short by", "seconds", "Boruta's"
    print_table(header, rows)


if __name__ == "__main__":
    parts = {"planted": planted, "gates": each_gate_and_survival, "noise": noise, "real": real}
    parser = parser_with_tables(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=10, help="minigate's, on planted problems")
    parser.add_argument("--splits", type=int, default=5, help="of real tables")
    parser.add_argument("--boruta", action="store_true", help="time it on the real tables too")
    parser.add_argument("--names", nargs="+", help="the real tables to run; by default all")
    parser.add_argument("--lassonet", action="store_true", help="run its path too, which is slow")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.only:
        parts[part](options)
