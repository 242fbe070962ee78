"""What this installation is made of, and where its CUDA libraries are."""

import os
import platform
import sys
from pathlib import Path

from . import _native


def offer_cuda_libraries() -> None:
    """Tells the library of NVIDIA's wheels, which may lie in another folder of the path than ours.

    PyTorch and JAX take the same files, so it does not matter who loads them first.
    """
    folders = [
        str(folder)
        for entry in sys.path
        for part in ("cu13", "cublas", "cusolver")
        if os.path.isabs(entry) and os.path.isdir(folder := Path(entry, "nvidia", part, "lib"))
    ]
    if folders:
        os.environ.setdefault("TILESOLVE_CUDA_PATH", os.pathsep.join(folders))


def show_config() -> None:
    """Prints the version, back ends, cards and libraries, and why any is missing."""
    print(_native.configuration(), end="")
    print(f"Python: {platform.python_version()}, {sys.executable}")
    for name in "numpy", "torch", "cupy", "jax":
        if name in sys.modules:
            print(f"Imported: {name} {sys.modules[name].__version__}")
