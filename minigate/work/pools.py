"""The three places that tasks can be sent: a user's executor, a Dask cluster, or joblib."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, Future, as_completed
from contextlib import ExitStack
from functools import partial
from pickle import dumps, loads
from typing import Any

lazy import joblib

type Task = Callable[[Any, Any], Any]
type Finished = Generator[tuple[int, Any]]  # Positions and results, as they come.
type Pool = Callable[[Task, dict[int, Any]], Finished]


def on_executor(executor: Any, shared: object, task: Task, items: dict[int, Any]) -> Finished:
    futures: dict[Future[Any], int] = {}
    with ExitStack() as cleanup:
        for at, item in items.items():
            futures[future := executor.submit(task, shared, item)] = at
            cleanup.callback(future.cancel)
        yield from ((futures[future], future.result()) for future in as_completed(futures))


def on_cluster(client: Any, shared: object) -> Pool:
    """Dask reruns a dead worker's tasks, but cannot remake scattered data."""
    executor, scattered = client.get_executor(pure=False), list[Any]()

    def run(task: Task, waiting: dict[int, Any]) -> Finished:
        for _ in range(3):
            scattered[:] = scattered or client.scatter([shared], broadcast=True, hash=False)
            try:
                for at, result in on_executor(executor, scattered[0], task, waiting):
                    del waiting[at]
                    yield at, result
                return
            except CancelledError:
                scattered.clear()
        raise RuntimeError("the cluster lost the table, or cancelled the tasks, 3 times")

    return run


def on_cores(count: int, shared: object, cleanup: ExitStack) -> Pool:
    """Its processes stay up between fits. Large arrays in `shared` are memory-mapped once."""
    loky = joblib.parallel.LokyBackend(nesting_level=0, inner_max_num_threads=1)
    start = {"initializer": _settle_in, "initargs": (os.getpid(),)}
    pool = cleanup.enter_context(joblib.Parallel(count, loky, "generator_unordered", **start))
    # joblib has only one pool, so a user's model that wants processes meanwhile gets threads.
    cleanup.enter_context(joblib.parallel_config("threading"))
    call = partial(joblib.delayed(_call), shared, warnings.filters)

    def run(task: Task, items: dict[int, Any]) -> Any:
        pool.batch_size = "auto" if len(items) > 16 * count else 1  # A few would end unevenly.
        # As bytes, an item is not memory-mapped, so its task may write to it.
        return pool(call(task, at, dumps(item)) for at, item in items.items())

    return run


def _call(shared: object, filters: Any, task: Task, at: int, item: bytes) -> tuple[int, Any]:
    warnings.filters = filters
    return at, task(shared, loads(item))


def _settle_in(parent: int) -> None:
    def exit_with_parent() -> None:  # Or it would work on, and keep joblib's temporary files.
        if sys.platform == "win32" and (process := multiprocessing.parent_process()):
            process.join()
        while sys.platform != "win32" and os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=exit_with_parent, daemon=True).start()
