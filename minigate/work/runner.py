"""One function, `Runner.map`, runs tasks here, on local cores or on an executor."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from numbers import Integral
from typing import Any
lazy from multiprocessing import current_process

import numpy as np
lazy from joblib import cpu_count

lazy from . import pools


def seeds(rng: np.random.Generator, count: int) -> list[int]:
    """One for each task, so that it does not matter where or in what order they run."""
    return [int(seed) for seed in rng.integers(2**31 - 1, size=count)]


@dataclass(frozen=True)
class Progress:
    """`total` is None when it cannot be known ahead, as for the rounds of a search."""

    stage: str
    done: int
    total: int | None

    def __str__(self) -> str:
        return f"{self.stage}: {self.done}" + (f" of {self.total}" if self.total else "")


@dataclass(frozen=True)
class Workers:
    """The user's choice of where tasks run, and of who hears about them."""

    n_jobs: int | None = None
    executor: Any = None
    progress: Callable[[Progress], object] | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise ValueError(
                f"n_jobs must be a number of processes, or -1 for all cores, not {self.n_jobs!r}"
            )
        if self.executor is not None and (
            isinstance(self.executor, type) or not hasattr(self.executor, "submit")
        ):
            raise ValueError(
                "executor must be a concurrent.futures.Executor or a Dask client, "
                f"not {self.executor!r}"
            )
        if self.progress is not None and not callable(self.progress):
            raise ValueError(f"progress must be a function of one record, not {self.progress!r}")

    def processes(self) -> int:
        """Never more than there are cores. As in scikit-learn, -1 is all, and -2 all but one."""
        if (wanted := self.n_jobs or 1) == 1 or current_process().daemon:
            return 1  # A pool's worker may start no processes of its own.
        if not find_spec("joblib"):
            message = "n_jobs needs joblib, which the extra 'parallel' installs"
            warnings.warn(f"{message}; running in one process", stacklevel=2)
            return 1
        cores: int = cpu_count()  # It heeds containers' quotas, and the 61 that Windows allows.
        return min(wanted, cores) if wanted > 0 else max(1, cores + 1 + wanted)

    def sharing(self, shared: object) -> Runner:
        """A runner for a `with` block. Its tasks are all given `shared`, and may only read it."""
        return Runner(self, shared)


class Runner(ExitStack[None]):
    def __init__(self, workers: Workers, shared: object):
        super().__init__()
        self._workers, self._shared, self._steps = workers, shared, Counter[str]()
        self.is_serial = workers.executor is None and workers.processes() == 1

    def map[Item, Result](
        self, stage: str, task: Callable[[Any, Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """`task(shared, item)` for each item, in their order. The first error cancels the rest."""
        todo, results = list(items), dict[int, Result]()
        self._report(stage, 0, len(todo))
        if self.is_serial or len(todo) < 2:
            finished = ((at, task(self._shared, item)) for at, item in enumerate(todo))
        else:
            finished = self._pool(task, dict(enumerate(todo)))
        try:
            for at, result in finished:
                results[at] = result
                self._report(stage, len(results), len(todo))
        finally:
            with suppress(InterruptedError):  # `close` would do, but joblib then warns.
                finished.throw(InterruptedError())
        return [results[at] for at in range(len(todo))]

    def step(self, stage: str) -> None:
        """Report one more piece of work that was done here."""
        self._steps[stage] += 1
        self._report(stage, self._steps[stage], None)

    def _report(self, stage: str, done: int, total: int | None) -> None:
        if stage and self._workers.progress:
            self._workers.progress(Progress(stage, done, total))

    @cached_property
    def _pool(self) -> pools.Pool:
        if (executor := self._workers.executor) is None:
            return pools.on_cores(self._workers.processes(), self._shared, self)
        if hasattr(executor, "scatter"):
            return pools.on_cluster(executor, self._shared)
        return partial(pools.on_executor, executor, self._shared)
