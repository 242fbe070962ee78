"""Threads, signals, forks and exits."""

import ast
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, positive_definite, run_python

import tilesolve
from tilesolve import _native


@pytest.fixture(params=["cpu", 0])
def devices(request):
    if request.param == 0:
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def long_job(devices):
    """A matrix, and a call that turns its diagonal from 4 to 1/4, by way of 2, in seconds."""
    a = np.zeros((6000, 6000)) if devices == "cpu" else np.zeros((24000, 24000), complex)
    np.fill_diagonal(a, 4)
    keywords = {"devices": devices, "device_memory": None if devices == "cpu" else 1 << 28}
    return a, lambda: tilesolve.inv(a, lower=True, overwrite_a=True, **keywords)


def signal_once_begun(a, number):
    """The thread can see the work half done only if the call has released the GIL."""

    def watch():
        while a[0, 0] == 4:
            threading.Event().wait(0.001)
        signal.pthread_kill(threading.main_thread().ident, number)

    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c_stops_a_call_that_has_released_the_gil(long_job, devices):
    a, call = long_job
    signal_once_begun(a, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        call()
    assert (a.diagonal() != 0.25).any()
    assert tilesolve.inv([[4]], devices=devices) == 0.25


def test_a_signal_handler_cannot_reenter_a_call(long_job):
    a, call = long_job
    before = signal.signal(signal.SIGUSR1, lambda *_: call())
    try:
        signal_once_begun(a, signal.SIGUSR1)
        with pytest.raises(RuntimeError, match="inside one of its own calls"):
            call()
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_threads_share_contexts_and_drop_factors_at_any_time(devices):
    def work(n):
        a = positive_definite(n)
        factors = [tilesolve.cholesky(a, devices=devices) for _ in range(4)]
        while factors:
            assert_close(factors.pop().inverse_diagonal(), np.linalg.inv(a).diagonal())
        return n

    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(130, 146))) == list(range(130, 146))
    finally:
        sys.setswitchinterval(before)


def test_a_forked_child_works_on_the_cpu(devices, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    output = run_python(f"""
        import os, signal, numpy as np, tilesolve
        a = np.eye(300) * 4
        factor = tilesolve.cholesky(a, devices={devices!r})
        if os.fork() == 0:
            signal.alarm(60)
            print(tilesolve.inv(a)[-1, -1])
            try:
                print(factor.inverse()[-1, -1])
            except RuntimeError as error:
                print(error)
            del factor
            tilesolve.clear_cache()
        else:
            print(os.wait()[1], factor.inverse()[-1, -1])
    """)
    child, inherited, parent = output.splitlines()
    assert (child, parent) == ("0.25", "0 0.25")
    assert inherited == "0.25" if devices == "cpu" else "spawn" in inherited


def test_exit_with_live_factors_and_a_busy_daemon_thread(devices):
    output = run_python(f"""
        import atexit, threading
        atexit.register(lambda: print(factor.solve(a)[0, 0]))
        import numpy as np, tilesolve
        a = np.eye(400) * 4
        factor = tilesolve.cholesky(a, devices={devices!r})
        running = threading.Event()
        def work():
            while True:
                tilesolve.inv(a, lower=True, devices={devices!r})
                running.set()
        threading.Thread(target=work, daemon=True).start()
        running.wait()
    """)
    assert output == "1.0\n"


def test_an_earlier_exit_handler_may_wait_for_a_thread_that_calls():
    output = run_python("""
        import atexit, signal, threading
        signal.alarm(60)
        exiting = threading.Event()
        def work():
            exiting.wait()
            print(tilesolve.inv([[4]], devices="cpu")[0, 0])
        thread = threading.Thread(target=work, daemon=True)
        atexit.register(lambda: (exiting.set(), thread.join()))
        import tilesolve
        tilesolve.inv([[1]], devices="cpu")
        thread.start()
    """)
    assert output == "0.25\n"


def test_threads_go_on_when_the_exit_handlers_are_dropped():
    output = run_python("""
        import atexit, signal, tilesolve
        from concurrent.futures import ThreadPoolExecutor
        signal.alarm(60)
        atexit._clear()  # as multiprocessing does in a child
        print(ThreadPoolExecutor().submit(tilesolve.inv, [[4]], devices="cpu").result()[0, 0])
    """)
    assert output == "0.25\n"


def test_the_stub_lists_what_the_module_has():
    def declared(node):
        kinds = ast.ClassDef, ast.FunctionDef
        names = {n.name: n for n in node.body if isinstance(n, kinds)}
        names |= {n.targets[0].id: n for n in node.body if isinstance(n, ast.Assign)}
        return {name: n for name, n in names.items() if name[0] != "_"}

    def present(scope):
        return {name for name in vars(scope) if name[0] != "_"}

    stub = declared(ast.parse(Path(tilesolve.__file__).with_name("_native.pyi").read_text()))
    assert set(stub) == present(_native)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert set(declared(node)) == present(getattr(_native, name))
