"""The three places that tasks can be sent: a user's executor, a Dask cluster, or our processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor, as_completed
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import Any

type Task = Callable[[Any, Any], Any]
type Finished = Generator[tuple[int, Any]]  # Positions and results, as they come.

_SCATTERS = 3
_inherited: object = None  # In a process of ours: what its tasks share.


class Pool:
    """Any `concurrent.futures.Executor`. What the tasks share goes along with each."""

    def __init__(self, executor: Any, shared: object):
        self.executor, self.shared = executor, shared

    def run(self, task: Task, items: Sequence[Any]) -> Finished:
        futures: dict[Future[Any], int] = {}
        try:
            for at, item in enumerate(items):
                futures[self.executor.submit(task, self.shared, item)] = at
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            for future in futures:
                future.cancel()


class Cluster(Pool):
    """A Dask client. It reruns a dead worker's tasks, but cannot remake scattered data."""

    def __init__(self, client: Any, shared: object):
        self.client, self.original = client, shared
        super().__init__(client.get_executor(pure=False), self._scatter())

    def _scatter(self) -> Any:
        return self.client.scatter([self.original], broadcast=True, hash=False)[0]

    def run(self, task: Task, items: Sequence[Any]) -> Finished:
        waiting = dict(enumerate(items))
        for _ in range(_SCATTERS):
            positions = list(waiting)
            try:
                for at, result in super().run(task, list(waiting.values())):
                    del waiting[positions[at]]
                    yield positions[at], result
                return
            except CancelledError:
                self.shared = self._scatter()
        raise RuntimeError(f"the cluster lost the table, or cancelled the tasks, {_SCATTERS} times")


class OwnProcesses:
    """Each gets the shared data once, and uses one BLAS thread."""

    def __init__(self, count: int, shared: object):
        # Forking needs no `__main__` guard, no imports and no copy, but is safe only on Linux.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._listener, self._alarm = context.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(count, context, _settle_in, (shared, self._listener))

    def run(self, task: Task, items: Sequence[Any]) -> Finished:
        # Nothing is cancelled here, since `close` ends even the tasks that have begun.
        futures = {self.executor.submit(_run, task, item): at for at, item in enumerate(items)}
        for future in as_completed(futures):
            yield futures[future], future.result()

    def close(self) -> None:
        self._alarm.send("stop")
        self.executor.shutdown()
        self._alarm.close()
        self._listener.close()


def _settle_in(shared: object, listener: Connection) -> None:
    global _inherited
    _inherited = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    import_module("threadpoolctl").threadpool_limits(1)
    threading.Thread(target=_exit_on_alarm, args=(listener,), daemon=True).start()


def _exit_on_alarm(listener: Connection) -> None:
    """Or when the parent dies."""
    parent = multiprocessing.parent_process()
    wait([listener, *([parent.sentinel] if parent else [])])
    os._exit(0)


def _run(task: Task, item: Any) -> Any:
    return task(_inherited, item)
