"""What `n_jobs` promises of its processes, beside other libraries and on large tables."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import BrokenExecutor
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info

import minigate as mg
from minigate.table import read_table
from minigate.work import Workers

# joblib memory-maps an array of over a megabyte.
X = np.random.default_rng(0).standard_normal((4000, 50))
y = X[:, 3] - X[:, 1] + np.random.default_rng(1).standard_normal(4000)


def on_two(task, shared=None, count=2, **settings):
    with Workers(2, **settings).sharing(shared) as run:
        return run.map("tasks", task, range(count))


@pytest.mark.usefixtures("two_cores")
class TestOnTwoCores:
    def test_the_processes_serve_the_next_fit(self):
        on_two(lambda *_: None)
        waiting = {each.pid for each in multiprocessing.active_children()}
        assert set(on_two(lambda *_: os.getpid())) <= waiting

    def test_each_process_uses_one_thread(self, monkeypatch):
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            monkeypatch.setenv(variable, "2")

        def threads(*_):
            return {(each["user_api"], each["num_threads"]) for each in threadpool_info()}

        assert on_two(threads, LGBMRegressor()) == [{("blas", 1), ("openmp", 1)}] * 2

    def test_lightgbm_gives_the_serial_result_after_it_has_run_here(self):
        model = LGBMRegressor(n_estimators=1, num_leaves=2, n_jobs=2, verbose=-1)
        selector = mg.ForwardSelector(k=1, estimator=model, cv=2)
        serial = selector.fit(X[:300, 2:5], y[:300]).ranking_
        assert_array_equal(
            selector.set_params(n_jobs=2).fit(X[:300, 2:5], y[:300]).ranking_, serial
        )
        assert selector.best_first().tolist() == [1]

    def test_a_model_may_use_joblib_itself(self):
        model = BaggingRegressor(Ridge(), n_estimators=2, n_jobs=2, random_state=0)
        on_two(lambda *_: None)
        before = set(multiprocessing.active_children())
        with Workers(2).sharing(X) as run:
            for _ in range(2):
                assert run.map("", lambda X, row: X[row, 0], [0, 1]) == list(X[:2, 0])
                model.fit(X[:50], y[:50])
        assert set(multiprocessing.active_children()) == before

    def test_a_large_table_is_written_once_and_then_removed(self):
        with Workers(2).sharing(X) as run:
            files = {n for _ in "ab" for n in run.map("", lambda X, _: str(X.filename), range(9))}
        assert len(files) == 1
        assert not os.path.exists(os.path.dirname(*files))

    def test_a_task_may_write_to_its_own_item(self):
        with Workers(2).sharing(None) as run:
            assert_array_equal(run.map("", lambda _, X: np.negative(X, out=X), [X, X]), [-X, -X])

    @pytest.mark.parametrize("form", [pd.DataFrame, csr_array])
    def test_a_large_table_gives_the_same_bits(self, form):
        def scores(n_jobs):
            settings = {"sizes": [2], "cv": 2, "random_state": 0, "n_jobs": n_jobs}
            path = mg.score_path(mg.FilterSelector(), form(X), y, estimator=Ridge(), **settings)
            return path.fold_scores

        assert_array_equal(scores(2), scores(1))

    @pytest.mark.parametrize("order", "CF")
    @pytest.mark.parametrize("view", ["whole", "part", "turned", "reversed", "edited", "nameless"])
    def test_any_view_of_a_memory_map_arrives_as_it_is(self, view, order, tmp_path):
        np.save(path := tmp_path / "X.npy", np.asarray(X[:30], order=order))
        mapped = np.load(path, mmap_mode="c" if view == "edited" else "r")
        if view == "nameless":
            with tempfile.TemporaryFile() as file:
                mapped = np.memmap(file, float, "w+", shape=mapped.shape, order=order)
        if mapped.flags.writeable:
            mapped[0] = 7
        views = {"part": mapped[2:, :-1], "turned": mapped.T, "reversed": mapped[::-1]}
        table = read_table(mapped := views.get(view, mapped))
        assert np.shares_memory(table.values, mapped)
        assert_array_equal(on_two(lambda table, _: np.array(table.values), table)[0], mapped)
        if view == "whole":
            assert on_two(lambda table, _: str(table.values.filename), table)[0] == str(path)

    def test_the_users_warning_filters_hold_in_the_workers(self):
        def is_raised(*_):
            try:
                return warnings.warn("the model's own", stacklevel=1)
            except UserWarning:
                return True

        for action, expected in ("error", True), ("ignore", None):
            with warnings.catch_warnings(action=action):
                assert on_two(is_raised) == [expected] * 2

    def test_progress_comes_while_tasks_run_and_its_error_stops_them(self):
        def stop(progress):
            if progress.done:
                raise LookupError("enough")

        with pytest.raises(LookupError, match="enough"):
            on_two(lambda _, item: item and time.sleep(600), count=9, progress=stop)
        assert not [each for each in multiprocessing.active_children() if "Loky" in each.name]

    def test_a_killed_worker_is_a_broken_executor_and_the_next_fit_works(self):
        with pytest.raises(BrokenExecutor):
            on_two(lambda *_: psutil.Process().kill())
        assert on_two(lambda _, item: item) == [0, 1]

    def test_a_pools_worker_starts_no_processes(self):
        with patch.dict(multiprocessing.current_process()._config, daemon=True):
            assert Workers(n_jobs=2).processes() == 1

    def test_without_joblib_it_says_so_and_stays_in_one_process(self, monkeypatch):
        monkeypatch.setitem(sys.modules, "joblib", None)
        with pytest.warns(UserWarning, match="extra 'parallel'"):
            assert on_two(lambda *_: os.getpid()) == [os.getpid()] * 2


@pytest.mark.parametrize(("n_jobs", "expected"), [(-1, 61), (64, 61), (-2, 60), (8, 8)])
def test_windows_gets_no_more_processes_than_it_allows(n_jobs, expected):
    context = "joblib.externals.loky.backend.context"
    with (
        patch(f"{context}.sys", platform="win32"),
        patch(f"{context}._cpu_count_user", return_value=64),  # No affinity or quota.
        patch("os.cpu_count", return_value=64),
    ):
        assert Workers(n_jobs).processes() == expected


# It has no main guard.
ENDLESS = """
import os, time
import numpy as np
from minigate.work import Workers, runner
runner.cpu_count = lambda: 2
def task(shared, item):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
with Workers(2).sharing(np.ones(200_000)) as run:
    run.map("", task, range(9))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("stop", ["Ctrl-C", "SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_or_file_is_left_behind(stop, tmp_path):
    (script := tmp_path / "script.py").write_text(ENDLESS)
    (folder := tmp_path / "maps").mkdir()
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    environment = os.environ | {"JOBLIB_TEMP_FOLDER": str(folder)}
    with subprocess.Popen([sys.executable, script], env=environment, **settings) as job:
        workers = [psutil.Process(int(job.stdout.readline())) for _ in range(2)]
        assert list(folder.glob("*/*"))
        send = os.killpg if stop == "Ctrl-C" else os.kill
        send(job.pid, getattr(signal, stop, signal.SIGINT))
        errors = job.communicate(timeout=60)[1]  # The pipes close when the last process has gone.
    is_interrupted = stop in ("Ctrl-C", "SIGINT")
    assert errors.count(b"Traceback") == is_interrupted
    assert not (is_interrupted and any(worker.is_running() for worker in workers))
    assert not list(folder.iterdir())
