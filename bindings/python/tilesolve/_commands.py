"""The entry points of the two commands, which are programs inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

# Noted before our library loads OpenMP, which with OMP_PROC_BIND binds this thread to one core.
_CORES = os.sched_getaffinity(0)


def _become(name: str) -> NoReturn:
    os.sched_setaffinity(0, _CORES)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


def potri() -> NoReturn:
    _become("potri")


def tilesolve() -> NoReturn:
    _become("tilesolve")
