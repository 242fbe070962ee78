"""Test matrices, and one way to make and read each framework's arrays."""

import functools
import importlib.util
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

KINDS = ["numpy", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"]
MUTABLE_KINDS = [name for name in KINDS if not name.startswith("jax")]


def only(*names):
    return pytest.mark.parametrize("kind", names, indirect=True)


class Kind:
    def __init__(self, name):
        self.framework, _, self.device = name.partition("-")
        self.module = pytest.importorskip(self.framework)
        self.is_mutable = name in MUTABLE_KINDS
        if self.framework == "jax":
            # The CPU's is not JAX's default device, as on a machine with a GPU.
            self.jax_device = self.module.devices(self.device)[-1 if self.device == "cpu" else 0]

    def make(self, values):
        """A copy, in the same order where the framework has orders."""
        values = np.array(values)
        if self.framework == "torch":
            return self.module.from_numpy(values).to(self.device)
        if self.framework == "jax":
            return self.module.device_put(values, self.jax_device)
        return self.module.asarray(values)

    def read(self, array):
        if self.framework == "torch":
            return array.detach().cpu().resolve_conj().resolve_neg().numpy().copy()
        return array.get() if self.framework == "cupy" else np.array(array)

    def check(self, result, like, expected, dtype=None):
        """The result is the same kind of array as `like`, on its device, and right to rounding."""
        assert type(result) is type(like) or (isinstance(result, np.generic) and not self.device)
        assert not self.device or result.device == like.device
        values = self.read(result)
        assert values.shape == np.shape(expected)
        assert values.dtype == (dtype or self.read(like).dtype)
        assert_close(values, expected)


def assert_close(values, expected):
    """The test matrices have condition numbers under 10."""
    error = np.abs(values - expected).max(initial=0)
    assert error <= 50 * np.finfo(values.dtype).eps * np.abs(expected).max(initial=0)


def random(shape, dtype=np.float64, seed=1):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def positive_definite(n, dtype=np.float64, batch=()):
    m = random((*batch, n, n), dtype, seed=n)
    return ((m + adjoint(m)) / max(8 * n**0.5, 16) + np.eye(n)).astype(dtype)


def general(rows, cols, dtype=np.float64, batch=()):
    """Well conditioned, and in need of pivoting."""
    noise = random((*batch, rows, cols), dtype, seed=rows) / max(16 * max(rows, cols) ** 0.5, 32)
    order, k = np.arange(rows), min(rows, cols)
    order[:k] = np.random.default_rng(cols).permutation(k)
    return (noise + 2 * np.eye(rows, cols))[..., order, :].astype(dtype)


def adjoint(a):
    return a.mH if hasattr(a, "mH") else a.conj().swapaxes(-1, -2)


def wide(a):
    """For the reference results."""
    return a.astype(np.result_type(a, np.float64))


def factor_of(a, lower):
    factor = np.linalg.cholesky(wide(a))
    return factor if lower else adjoint(factor)


def program(name):
    """One of our commands: in the package if pip installed it, or else in the build folder."""
    package = Path(importlib.util.find_spec("tilesolve").origin).parent
    return (package if (package / "bin").exists() else package.parents[1]) / "bin" / name


def copy_of_installation(home):
    """The libraries and the tilesolve command, in that new folder."""
    original = program("tilesolve").parents[1]
    shutil.copytree(original / "lib", home / "lib", symlinks=True)
    (home / "bin").mkdir()
    shutil.copy(program("tilesolve"), home / "bin")
    (home.parent / "tilesolve.libs").symlink_to(original.parent / "tilesolve.libs")  # a wheel's
    return home


def run_python(code, **options):
    """Returns what a new interpreter prints. It must end well and leave no complaint."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
    assert "Traceback" not in done.stderr
    return done.stdout


@functools.cache
def has_gpu():
    import tilesolve

    try:
        tilesolve.inv([[1.0]], devices=0)
    except RuntimeError:
        return False
    return True
