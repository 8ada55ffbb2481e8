"""The settings that say where an estimator's work runs, and who hears of its progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

lazy from minigate.work import Progress, Workers

lazy from .base import Estimator

type Listener = Callable[[Progress], object]


@dataclass(kw_only=True, eq=False)
class Parallel(Estimator):
    """The result is the same for any of these settings. docs/parallel.md explains them."""

    n_jobs: int | None = None
    executor: Any = None
    verbose: bool = False
    progress: Listener | None = None

    _BORROWED: ClassVar[tuple[str, ...]] = ("executor", "progress")

    @contextmanager
    def _workers(self) -> Iterator[Workers]:
        with reporting(Workers(self.n_jobs, self.executor, self.progress), self.verbose) as workers:
            yield workers


@contextmanager
def reporting(workers: Workers, verbose: bool) -> Iterator[Workers]:
    """If `verbose`, progress also goes to standard error. A terminal gets one changing line."""
    is_terminal = verbose and sys.stderr.isatty()

    def report(progress: Progress) -> None:
        line = f"\r{_bar(progress)} {progress}\x1b[K" if is_terminal else f"{progress}\n"
        print(line, end="", file=sys.stderr, flush=True)
        if workers.progress:
            workers.progress(progress)

    try:
        yield Workers(workers.n_jobs, workers.executor, report) if verbose else workers
    finally:
        if is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr)


def _bar(progress: Progress, width: int = 20) -> str:
    """With no end in sight, a block moves along it."""
    if progress.total:
        return f"[{'#' * (width * progress.done // progress.total):<{width}}]"
    return f"[{' ' * (2 * progress.done % (width - 3)) + '####':<{width}}]"
