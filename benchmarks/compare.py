"""minigate and its peers, side by side on one thread. Prints the tables of docs/benchmarks.md."""

import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from peers import PEERS
from suites import minigate, parser_with_tables, planted_suites, print_table, real_suites

TIERS = ("standard", "hard", "extreme", "rough")
SLOWEST = "lassonet"


def measure(suites, methods, repeats, earlier):
    """(problem, method) → a (score, CPU seconds) for each repeat."""
    for select in methods.values():  # Once untimed, so that no import is counted.
        select(np.random.default_rng(0).random((40, 4)), np.arange(40) % 2, 2, 0)
    results = defaultdict(list)
    for name, method, _, score, seconds in map(str.split, earlier):
        results[name, method].append((float(score), float(seconds)))
    for suite, cases in suites.items():
        for name, make in cases.items():
            for repeat in range(repeats(suite, "minigate")):
                case = make(repeat)
                for method, select in methods.items():
                    if not len(results.get((name, method), [])) <= repeat < repeats(suite, method):
                        continue
                    start = time.process_time()
                    selected = select(case.X, case.y, case.k, repeat)
                    seconds = time.process_time() - start
                    if selected is not None:
                        results[name, method].append((case.score(selected), seconds))
                        print(name, method, repeat, *results[name, method][-1], file=sys.stderr)
    return dict(results)


def report(suites, methods, results):
    def means(names, method):
        """Mean score and seconds, for each of these problems that the method can run."""
        return np.array(
            [np.mean(results[n, method], axis=0) for n in names if (n, method) in results]
        )

    def score(names, method):
        rows = means(names, method)
        return f"{rows[:, 0].mean():.3f}{'*' * (len(rows) < len(names))}" if len(rows) else ""

    def seconds(names, method):
        if any((name, method) not in results for name in names):
            return ""
        total, ours = means(names, method)[:, 1].sum(), means(names, "minigate")[:, 1].sum()
        return f"{total:.2f} ({total / ours:.1f}×)"

    print("Mean F1 on planted problems, and mean test accuracy on real tables (* on some only):\n")
    print_table(
        ["", *suites], [[m, *(score(names, m) for names in suites.values())] for m in methods]
    )

    print("Total CPU seconds for one fit of each problem, and the multiple of minigate's:\n")
    groups = {"four tiers": [name for tier in TIERS for name in suites.get(tier, [])]}
    groups |= {suite: list(names) for suite, names in suites.items() if suite not in TIERS}
    groups = {group: names for group, names in groups.items() if names}
    print_table(["", *groups], [[m, *(seconds(g, m) for g in groups.values())] for m in methods])

    print("Each problem. Ahead are the peers that beat minigate on the seeds they both ran:\n")
    rows = []
    for name in (name for names in suites.values() for name in names):
        ours, ahead = np.array(results[name, "minigate"]), []
        for method in methods:
            if (theirs := results.get((name, method))) and method != "minigate":
                lead = np.mean(theirs, axis=0)[0] - ours[: len(theirs), 0].mean()
                ahead += [f"{method} +{lead:.3f}"] * bool(lead >= 0.0005)
        rows.append(
            [name, f"{ours[:, 0].mean():.3f}", f"{ours[:, 1].mean():.2f}", ", ".join(ahead)]
        )
    print_table(["problem", "score", "seconds", "ahead"], rows)


def main():
    parser = parser_with_tables(__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--suites", nargs="+", default=["six real", "unseen real", *TIERS, "unseen planted"]
    )
    parser.add_argument("--seeds", type=int, default=10, help="minigate's, on planted problems")
    parser.add_argument("--peer-seeds", type=int, default=1, help="the peers', on planted problems")
    parser.add_argument("--splits", type=int, default=3, help=f"of real tables; {SLOWEST} runs one")
    parser.add_argument("--resume", type=Path, help="the progress lines of a run that was cut off")
    options = parser.parse_args()
    earlier = options.resume.read_text().splitlines() if options.resume else []
    real = real_suites(options.tables)
    suites = {suite: (planted_suites() | real)[suite] for suite in options.suites}
    methods = {"minigate": minigate} | {peer: PEERS[peer] for peer in options.peers}

    def repeats(suite, method):
        if suite == "unseen planted" and method not in ("minigate", "trees_rfe"):
            return 0
        if method == SLOWEST:
            return 1
        if suite in real:
            return options.splits
        return options.seeds if method == "minigate" else options.peer_seeds

    warnings.simplefilter("ignore")  # The peers warn of constant columns and old interfaces.
    report(suites, methods, measure(suites, methods, repeats, earlier))


if __name__ == "__main__":
    main()
