"""The process pool, executors and Dask."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cloudpickle
import numba
import numpy as np
import psutil
import pytest

import swarmkit as sk
from swarmkit import registry
from swarmkit._core.pool import Pool
from swarmkit.search.task import Task

SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


def run(function, optimizer="pso", **options):
    return sk.minimize(function, [(0, 1)] * 2, optimizer, **{"budget": 60, "seed": 0} | options)


def running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("name", registry.optimizer_names())
def test_workers_take_a_closure_and_do_not_change_the_run(name):
    scale = 10
    alone, shared = (
        run(lambda x: np.floor(scale * x.sum()), name, workers=count, batch=24) for count in (1, 2)
    )
    assert np.array_equal(alone.history, shared.history)
    assert np.array_equal(alone.x, shared.x)


def test_a_vectorized_objective_gets_a_share_of_each_batch():
    assert set(run(lambda x: np.full(len(x), len(x)), vectorized=True, workers=2).history) == {10}


def test_the_users_own_exception_comes_back_with_its_point_and_traceback():
    class Diverged(Exception):
        def __init__(self, step, reason):
            super().__init__(f"{reason} at step {step}")
            self.step = step

    def solve(x):
        raise Diverged(7, "blew up")

    with pytest.raises(Diverged, match="blew up at step 7") as raised:
        run(solve, workers=2)
    assert raised.value.step == 7
    assert "x = [" in raised.value.__notes__[0]
    assert "in solve" in str(raised.value.__cause__)


def test_errors_in_workers_can_be_skipped():
    alone, shared = (
        run(lambda x: 1 / 0 if x[0] < 0.1 else x[0], on_error="skip", workers=n) for n in (1, 2)
    )
    assert (shared.fun, shared.failures) == (alone.fun, alone.failures)


def test_a_worker_that_dies_while_idle_costs_nothing(eventually):
    with Pool(lambda _: os.getpid(), 1) as pool:
        pid = pool.submit(None).result()
        psutil.Process(pid).kill()
        eventually(lambda: not running(pid))
        assert pool.submit(None).result() != pid


def test_a_function_that_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to a worker"):
        run(lambda x: lock.locked(), workers=2, on_error="skip")


@pytest.mark.parametrize("fault", ["timed out", "died"])
def test_a_hang_or_a_crash_costs_one_evaluation_and_leaves_no_process(fault, tmp_path, eventually):
    def solve(x):
        (tmp_path / str(os.getpid())).touch()
        if x[0] == 1:
            solver = subprocess.Popen(SLEEPER, close_fds=False)
            (tmp_path / str(solver.pid)).touch()
            os._exit(1) if fault == "died" else solver.wait()
        return x[0]

    result = run(solve, workers=2, x0=[1, 1], timeout=1 if fault == "timed out" else None)
    assert (result.nfev, result.failures, result.success) == (60, 1, True)
    assert fault in result.message
    if fault == "timed out" or sys.platform != "win32":  # Windows cannot trace an orphan
        eventually(lambda: not any(running(file.name) for file in tmp_path.iterdir()))


def test_a_timeout_ends_the_sleeper_for_every_optimizer():
    def search(name):
        return run(
            lambda x: time.sleep(3600 * (x[0] == 0.95)) or x[0], name, x0=[0.95, 0], timeout=1
        )

    names = registry.optimizer_names()
    with ThreadPoolExecutor(len(names)) as threads:
        for result in threads.map(search, names):
            assert (result.nfev, result.success) == (60, True)
            assert "timed out" in result.message


def test_a_jitted_function_is_compiled_before_its_first_timed_call():
    task = cloudpickle.loads(cloudpickle.dumps(Task(numba.njit(lambda x: x[0]), [], False)))
    compiled = task.function.signatures
    assert task(np.ones((1, 2)))[0][:2] == (1, 0)
    assert task.function.signatures == compiled != []


def test_max_time_ends_evaluations_that_are_under_way():
    result = run(lambda x: time.sleep(600), workers=2, max_time=0.3)
    assert (result.reason, result.nfev, result.success) == ("max_time", 0, False)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_no_process_outlives_an_interrupted_or_killed_script(sent, python, eventually):
    process = python(f"""
        import os, signal, subprocess, swarmkit as sk
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def solve(x):
            solver = subprocess.Popen({SLEEPER})
            print(os.getpid(), solver.pid, flush=True)
            sum(range(10**15))  # holds the GIL, as compiled code does
        sk.minimize(solve, [(0, 1)], "pso", timeout=600)
    """)
    pids = process.stdout.readline().split()
    assert [*map(running, pids)] == [True, True]
    process.send_signal(getattr(signal, sent))
    assert process.wait(60) != 0
    eventually(lambda: not any(map(running, pids)))


def test_a_pool_keeps_its_function_between_tasks_and_errors():
    seen = []
    with Pool(lambda x: seen.append(1 / x) or len(seen), 1) as pool:
        first, failed, last = (pool.submit(x) for x in (1, 0, 1))
        assert (first.result(), last.result()) == (1, 2)
        assert isinstance(failed.exception(), ZeroDivisionError)


@pytest.mark.parametrize("kind", ["threads", "spawn"])
def test_an_executor_takes_a_lambda_and_is_left_running(kind):
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn) as executor:
        shared, alone = (
            run(lambda x: 1 / 0 if x[0] < 0.1 else x[0], on_error="skip", executor=each)
            for each in (executor, None)
        )
        assert executor.submit(abs, -1).result() == 1
    assert (shared.fun, shared.failures) == (alone.fun, alone.failures)


@pytest.mark.parametrize("option", ["timeout", "workers"])
def test_what_an_executor_cannot_honour_is_refused(option):
    with ThreadPoolExecutor(1) as executor, pytest.raises(ValueError, match=option):
        run(sum, executor=executor, **{option: 2})


def test_a_dask_worker_is_killed_mid_run(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))

        def kill_one(result):
            if result.nit == 1:
                threading.Timer(0.02, victim.kill).start()

        executor = client.get_executor()
        result = run(lambda x: time.sleep(0.01) or x.sum(), executor=executor, callback=kill_one)
        assert not running(victim.pid)
        assert np.array_equal(result.history, run(np.sum).history)

        def counted(x, held=np.ones(100_000)):  # noqa: B008
            held[0] += 1  # only a copy that stays on its worker can count
            return -held[0]

        assert run(counted, executor=executor, asynchronous=True, noisy=False).fun < -10

        def leave_a_file(x):
            return (tmp_path / f"call-{os.urandom(8).hex()}").write_text("")

        run(leave_a_file, executor=executor, x0=[[0, 0]] * 5, budget=5)
        assert len([*tmp_path.glob("call-*")]) == 5  # equal calls are not merged
