"""The same answer wherever the tasks run, and a clean end whatever goes wrong."""

import multiprocessing
import os
import pickle
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from operator import add, truediv
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from distributed import Client
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import minigate as mg
from minigate.estimators.gate_selector import GATES
from minigate.nn import MLP, StochasticGate, search_lambda
from minigate.work import Workers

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


def loky_workers():
    return [each for each in multiprocessing.active_children() if "Loky" in each.name]


@cache
def in_one_process(job):
    return JOBS[job]()


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, set_as_default=False, **settings) as client:
        yield client


@pytest.mark.parametrize("job", JOBS)
def test_local_cores_give_the_same_bits(job, two_cores):
    with parallel_config(max_nbytes=0):  # Every shared array is then read-only, as large ones are.
        assert_array_equal(JOBS[job](n_jobs=2), in_one_process(job))


@pytest.mark.parametrize("job", JOBS)
def test_an_executor_gets_the_tasks_and_gives_the_same_bits(job):
    with ThreadPoolExecutor(2) as threads, patch.object(threads, "submit", wraps=threads.submit):
        assert_array_equal(JOBS[job](executor=threads), in_one_process(job))
        assert threads.submit.call_count >= 2


def test_processes_that_start_afresh_give_the_same_bits():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        for job in JOBS:
            assert_array_equal(JOBS[job](executor=processes), in_one_process(job))


class Pickling(Executor):
    """Sends tasks and results as `ProcessPoolExecutor` does, without the wait for a process."""

    sent = 0

    def submit(self, *call):
        task, *arguments = pickle.loads(pickle.dumps(call))
        self.sent, future = self.sent + 1, Future()
        future.set_result(pickle.loads(pickle.dumps(task(*arguments))))
        return future


@pytest.mark.parametrize("kind", [mg.ForwardSelector, mg.BackwardSelector, mg.RFESelector, "path"])
@pytest.mark.parametrize("estimator", [None, Ridge()])
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_the_standard_pickle_can_send_any_judge(kind, estimator, scoring):
    def result(**where):
        # A generator cannot be pickled, and no task needs it.
        settings = {"estimator": estimator, "scoring": scoring, "cv": KFold(2).split(X)}
        settings |= {"random_state": 0, **where}
        if kind == "path":
            selector = mg.ForwardSelector(k=1, estimator=estimator, scoring=scoring, cv=2)
            return mg.score_path(selector, X[:, :3], y, sizes=[1], **settings).fold_scores
        return kind(**settings).fit(X[:, :3], y).ranking_

    assert_array_equal(result(executor=(executor := Pickling())), result())
    is_all_at_once = kind in (mg.ForwardSelector, mg.BackwardSelector) and estimator is scoring
    assert bool(executor.sent) != is_all_at_once


@pytest.mark.parametrize("gate", GATES)
def test_the_standard_pickle_can_send_any_gate(gate):
    def ranking(**where):
        selector = mg.GateSelector(k=10, gate=gate, effort=0.05, random_state=0, **where)
        return selector.fit(CROWD[:80], X[:80, 0]).ranking_

    assert_array_equal(ranking(executor=(executor := Pickling())), ranking())
    assert executor.sent


@pytest.mark.parametrize("where", ["here", "cores", "threads"])
def test_an_error_reaches_the_user_and_cancels_the_rest(where, tmp_path, two_cores):
    def fail_or_mark(folder, item):
        if item == 0:
            raise ZeroDivisionError("the user's own")
        time.sleep(0.05)
        (folder / str(item)).touch()

    with ThreadPoolExecutor(2) as threads:
        workers = Workers(2 if where == "cores" else 1, threads if where == "threads" else None)
        with pytest.raises(ZeroDivisionError, match="user's own"), workers.sharing(tmp_path) as run:
            run.map("", fail_or_mark, range(200))
    assert len(list(tmp_path.iterdir())) < 100
    assert where != "cores" or not loky_workers()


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
