"""The time of the report, `score_path` and `minigate compare`, as multiples of one default fit."""

import argparse
import contextlib
import io
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import field
import numpy as np

from minigate import GateSelector, cli, score_path
from minigate.report import write_html

TARGETS = {"write_html": 4, "score_path": 6, "compare": 10}


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(*arguments):
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as err,
    ):
        if cli.main(["compare", *arguments]):
            raise RuntimeError(err.getvalue())


def times(split, folder, seeds, wanted):
    """The mean time of a fit, which varies much with its seed; and the time of each job."""
    X, y, selectors = split.X, split.y, [GateSelector(random_state=seed) for seed in range(seeds)]
    fit = np.mean([seconds(partial(each.fit, X, y)) for each in selectors])
    X.assign(target=y).to_csv(file := folder / "table.csv", index=False)
    jobs = {
        "write_html": partial(write_html, selectors[0], X, y, folder / "page.html"),
        "score_path": partial(score_path, selectors[0], X, y),
        "compare": partial(compare, str(file), "--target", "target", "--task", split.task),
    }
    return np.array([fit, *(seconds(jobs[name]) for name in wanted)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="default: all everyday tables")
    parser.add_argument("--field", type=Path, help="default: the folder in MINIGATE_FIELD")
    parser.add_argument("--seeds", type=int, default=3, help="fits to average; default: 3")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=[*TARGETS])
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def show(name, fit, ratios):
        print(f"| {name} | {fit} |", *(f"{each:.1f} |" for each in ratios), flush=True)

    print("| table | one fit |", *(f"`{name}` |" for name in options.only))
    print("|---" * (2 + len(options.only)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        measure = partial(times, folder=Path(folder), seeds=options.seeds, wanted=options.only)
        measure(field.everyday("german_credit", 0, options.field), seeds=1)  # Pays for imports.
        found = []
        for name in options.tables or field.names("everyday", options.field):
            found.append(row := measure(field.everyday(name, 0, options.field)))
            show(name, f"{row[0]:.2f} s", row[1:] / row[0])
    found, total = np.array(found), np.sum(found, axis=0)
    show("median", "", np.median(found[:, 1:] / found[:, :1], axis=0))
    show("all tables", f"{total[0]:.1f} s", total[1:] / total[0])
    show("target", "", [TARGETS[name] for name in options.only])


if __name__ == "__main__":
    main()
