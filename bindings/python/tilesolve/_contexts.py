"""The library's contexts, which are slow to start and so are kept."""

import atexit
import functools
import numbers
import os
import threading
import weakref
from collections.abc import Iterable

from . import _native
from ._types import Arithmetic, Devices

_ARITHMETICS = ("auto", "native", "residues")


class Context:
    """A session, and the lock that keeps it to one thread at a time."""

    def __init__(self, session: _native.Session) -> None:
        self.session = session
        self.lock = threading.RLock()
        self.is_new = True  # it has yet to load its kernels and take its first memory


# A graph that has captured cuBLAS uses these contexts' handles, and we cannot tell when it goes.
captured: set[Context] = set()


class _Process:
    """Keeps a fork or the interpreter's exit from cutting into another thread's call."""

    def __init__(self) -> None:
        self.starting = threading.RLock()
        self.contexts: weakref.WeakSet[Context] = weakref.WeakSet()
        self.paused: list[Context] = []
        self.started_cuda = False
        self.lost_cuda = False

    def pause(self) -> None:
        self.starting.acquire()
        for context in list(self.contexts):
            context.lock.acquire()
            self.paused.append(context)
        if self.paused:
            _native.stop_workers()

    def resume(self) -> None:
        while self.paused:
            self.paused.pop().lock.release()
        self.starting.release()

    def resume_in_child(self) -> None:
        self.lost_cuda = self.started_cuda
        self.resume()


class _PauseAfterExitHandlers:
    """A thread must not be in a call when the interpreter goes, yet any exit handler may wait for
    one that makes calls. atexit drops its handlers once all have run, so the pause comes then.
    """

    is_exiting = False  # multiprocessing drops the handlers unrun, in a child that goes on

    def __call__(self) -> None:
        self.is_exiting = True

    def __del__(self) -> None:
        if self.is_exiting:
            _process.pause()


_process = _Process()
os.register_at_fork(
    before=_process.pause, after_in_parent=_process.resume, after_in_child=_process.resume_in_child
)
atexit.register(_PauseAfterExitHandlers())


@functools.lru_cache(maxsize=8)
def _start(
    cpu: bool,
    gpus: tuple[int, ...],
    device_memory: int | None,
    arithmetic: _native.Arithmetic | None,
) -> Context:
    with _process.starting:
        context = Context(_native.Session(cpu, gpus, device_memory, arithmetic))
        _process.contexts.add(context)
        _process.started_cuda |= context.session.on_gpu
        return context


def _gpu_ids(devices: object) -> tuple[int, ...]:
    given = list(devices) if isinstance(devices, Iterable) else [devices]
    ids = [int(i) for i in given if isinstance(i, numbers.Integral) and not isinstance(i, bool)]
    if not ids or len(ids) < len(given) or not all(0 <= i < 2**31 for i in ids):
        raise ValueError(f"devices must be 'cpu', a GPU id or a list of ids, not {devices!r}")
    return tuple(ids)


def _byte_count(device_memory: object) -> int:
    if not (isinstance(device_memory, numbers.Real) and 1 <= float(device_memory) < 2**63):
        raise ValueError(f"device_memory must be a number of bytes, not {device_memory!r}")
    return int(float(device_memory))


def machine_for(
    devices: Devices, device_memory: float | None, arithmetic: Arithmetic
) -> tuple[tuple[int, ...] | None, int | None, str | None]:
    """The three keywords, checked and in one form each. The CPU is no GPU ids."""
    budget = None if device_memory is None else _byte_count(device_memory)
    if not (arithmetic is None or (isinstance(arithmetic, str) and arithmetic in _ARITHMETICS)):
        raise ValueError(f"arithmetic must be 'auto', 'native' or 'residues', not {arithmetic!r}")
    if devices is None:
        return None, budget, arithmetic
    is_cpu = isinstance(devices, str) and devices == "cpu"
    return () if is_cpu else _gpu_ids(devices), budget, arithmetic


def context_for(
    gpu: int | None,
    devices: Devices,
    device_memory: float | None,
    arithmetic: Arithmetic,
    is_small: bool = False,
) -> Context:
    """The context for an array on that GPU, or on the host. A small one there starts no GPU."""
    gpus, budget, name = machine_for(devices, device_memory, arithmetic)
    chosen = None if name is None else _native.Arithmetic[name]
    if gpus is None and gpu is None:
        return _start(is_small or _process.lost_cuda, (), budget, chosen)
    if gpus == ():
        if gpu is not None:
            raise ValueError(f"the array is on GPU {gpu}; for devices='cpu', move it to the host")
        return _start(True, (), budget, chosen)
    gpus = gpus or (gpu or 0,)
    if gpu is not None and gpu not in gpus:
        raise ValueError(f"the array is on GPU {gpu}, which devices={devices!r} leaves out")
    if _process.lost_cuda:
        raise RuntimeError(
            "CUDA does not survive a fork; start the process with the 'spawn' method"
        )
    return _start(False, gpus, budget, chosen)


def clear_cache() -> None:
    """Frees the streams and memory kept for later calls, but for what an LU or a QR uses."""
    _start.cache_clear()
    _native.drop_xla_contexts()
