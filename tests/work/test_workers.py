"""The same answer wherever the tasks run, and a clean end whatever goes wrong."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from operator import add, truediv
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from distributed import Client
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info, threadpool_limits

import minigate as mg
from minigate.nn import MLP, StochasticGate, search_lambda
from minigate.work import Workers, runner

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

X, e = np.split(np.random.default_rng(0).standard_normal((200, 21)), [20], axis=1)
y = X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * e[:, 0]
CROWD = X[:, :1] + np.random.default_rng(1).standard_normal((200, 40))
JOBS = {
    "sets": lambda **w: mg.GateSelector(k=10, effort=0.5, random_state=0, **w)
    .fit(CROWD, X[:, 0])
    .ranking_,
    "sizes": lambda **w: mg.GateSelector(effort=0.2, random_state=0, **w)
    .fit(CROWD, X[:, 0])
    .ranking_,
    "halves": lambda **w: mg.StabilitySelector(pairs=3, random_state=0, **w).fit(X, y).scores_,
    "candidates": lambda **w: mg.ForwardSelector(k=2, estimator=Ridge(), cv=2, **w)
    .fit(X, y)
    .ranking_,
    "folds": lambda **w: mg.RFESelector(**w).fit(X, y).get_support(),
    "alphas": lambda **w: mg.LassoSelector(**w).fit(X, y).coef_,
    "trees": lambda **w: mg.TreeSelector(trees=800, random_state=0, **w).fit(CROWD, y).scores_,
    "path": lambda **w: mg.score_path(
        mg.FilterSelector(), X, y, sizes=[1], cv=2, random_state=0, **w
    ).fold_scores,
    "lambdas": lambda **w: search_lambda(
        MLP(20, (8,), random_state=0), StochasticGate(20), X, y / y.std(),
        k=3, grid=[0.01, 0.1], epochs=20, random_state=0, **w,
    ).best.training.loss,
}  # fmt: skip


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    with threadpool_limits(1), patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):
        yield


@cache
def in_one_process(job):
    return JOBS[job]()


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, set_as_default=False, **settings) as client:
        yield client


@pytest.mark.parametrize("job", JOBS)
def test_local_cores_give_the_same_bits(job, two_cores):
    assert_array_equal(JOBS[job](n_jobs=2), in_one_process(job))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("job", JOBS)
def test_an_executor_gets_the_tasks_and_gives_the_same_bits(job):
    with ThreadPoolExecutor(2) as threads, patch.object(threads, "submit", wraps=threads.submit):
        assert_array_equal(JOBS[job](executor=threads), in_one_process(job))
        assert threads.submit.call_count >= 2


def test_processes_that_start_afresh_give_the_same_bits():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        for job in ("halves", "alphas", "lambdas"):
            assert_array_equal(JOBS[job](executor=processes), in_one_process(job))


def test_a_pools_worker_starts_no_processes(two_cores):
    with patch.dict(multiprocessing.current_process()._config, daemon=True):
        assert Workers(n_jobs=2).processes() == 1


def blas_threads(*_):
    return {library["num_threads"] for library in threadpool_info()}


def test_each_process_uses_one_blas_thread(two_cores):
    with threadpool_limits(2), Workers(n_jobs=-1).sharing(None) as run:
        assert run.map("", blas_threads, range(2)) == [{1}, {1}]


def test_without_threadpoolctl_it_says_so_and_stays_in_one_process(two_cores, monkeypatch):
    monkeypatch.setattr(runner, "find_spec", lambda name: None)
    with pytest.warns(UserWarning, match="extra 'parallel'"), Workers(2).sharing(None) as run:
        assert run.map("", lambda *_: os.getpid(), range(2)) == [os.getpid()] * 2


def fail_or_mark(folder, item):
    if item == 0:
        raise ZeroDivisionError("the user's own")
    time.sleep(0.05)
    (folder / str(item)).touch()


@pytest.mark.parametrize("where", ["here", "cores", "threads"])
def test_an_error_reaches_the_user_and_cancels_the_rest(where, tmp_path, two_cores):
    with ThreadPoolExecutor(2) as threads:
        workers = Workers(2 if where == "cores" else 1, threads if where == "threads" else None)
        with pytest.raises(ZeroDivisionError, match="user's own"), workers.sharing(tmp_path) as run:
            run.map("", fail_or_mark, range(200))
    assert len(list(tmp_path.iterdir())) < 100
    assert not multiprocessing.active_children()


ENDLESS = """
import os, time
from minigate.work import Workers
os.sched_getaffinity = lambda _: {0, 1}
def task(shared, item):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
with Workers(2).sharing(None) as runner:
    runner.map("", task, range(9))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the script has no main guard")
@pytest.mark.parametrize("stop", ["Ctrl-C", "interrupt the parent", "kill the parent"])
def test_no_process_is_left_behind(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], start_new_session=True, **pipes) as job:
        workers = [psutil.Process(int(job.stdout.readline())) for _ in range(2)]
        send = os.killpg if stop == "Ctrl-C" else os.kill
        send(job.pid, signal.SIGKILL if stop == "kill the parent" else signal.SIGINT)
        errors = job.communicate(timeout=60)[1]  # The pipes close when the last worker has gone.
    assert errors.count(b"Traceback") == (stop != "kill the parent")
    assert stop == "kill the parent" or not any(worker.is_running() for worker in workers)


def test_a_clone_shares_the_executor_and_a_pickle_leaves_it():
    with ThreadPoolExecutor(1) as threads:
        inner = mg.LassoSelector(executor=threads, progress=lambda _: None)
        selector = mg.StabilitySelector(selector=inner, pairs=2, executor=threads).fit(X, y)
        assert clone(selector).executor is clone(selector).selector.executor is threads
    restored = pickle.loads(pickle.dumps(selector))
    assert (restored.executor, restored.selector.progress) == (None, None)
    assert_array_equal(restored.ranking_, selector.ranking_)


def test_progress_goes_to_the_callback_and_with_verbose_to_standard_error(capsys):
    heard, inner = [], mg.FilterSelector()
    mg.StabilitySelector(selector=inner, pairs=2, progress=heard.append).fit(X, y)
    assert heard == [mg.Progress("halves", done, 4) for done in range(5)]
    assert capsys.readouterr() == ("", "")
    mg.StabilitySelector(selector=inner, pairs=2, progress=heard.append, verbose=True).fit(X, y)
    assert capsys.readouterr() == ("", "".join(f"halves: {done} of 4\n" for done in range(5)))
    assert heard[5:] == heard[:5]


class TestOnACluster:
    @pytest.mark.parametrize("job", ["sizes", "halves", "candidates", "trees"])
    def test_the_table_is_scattered_once(self, client, job):
        with patch.object(client, "scatter", wraps=client.scatter):
            assert_array_equal(JOBS[job](executor=client), in_one_process(job))
            assert client.scatter.call_count == 1

    def test_an_error_reaches_the_user(self, client):
        with Workers(executor=client).sharing(6) as run:
            with pytest.raises(ZeroDivisionError):
                run.map("", truediv, [1, 0, 2])
            assert run.map("", add, [1, 2]) == [7, 8]

    @pytest.mark.parametrize("victims", [1, 2])
    def test_killed_workers_change_nothing(self, client, victims):
        client.wait_for_workers(2)
        alive = list(client.run(os.getpid).values())[:victims]

        def kill(progress):
            while progress.done and alive:
                psutil.Process(alive.pop()).kill()

        assert_array_equal(JOBS["halves"](executor=client, progress=kill), in_one_process("halves"))
        assert not alive
