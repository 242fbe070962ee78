"""`tilesolve run` gives the LAPACK layer to programs that know nothing of it."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from support import copy_of_installation, program


def run(*words, command=None, **variables):
    return subprocess.run(
        [command or program("tilesolve"), "run", *words],
        cwd=Path(__file__).parent,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.fixture(params=["cpu", "cuda"])
def served(request):
    """Runs the code, and lists the calls that tilesolve did."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")

    def calls_in(code, **options):
        start = "import numpy as np, scipy.linalg as sl, pytest; from support import *\n"
        done = run(
            *("--", sys.executable, "-c", start + textwrap.dedent(code)),
            TILESOLVE_BACKEND=request.param,
            TILESOLVE_MIN_N="100",
            TILESOLVE_VERBOSE="1",
            **options,
        )
        assert done.returncode == 0, done.stderr
        return re.findall(
            rf"^tilesolve: (\w+) .*\bn=(\d+) .* on {request.param} ", done.stderr, re.M
        )

    return calls_in


@pytest.mark.parametrize("letter", "dz")  # NumPy's own routines always work in double precision
def test_numpy_is_served(served, letter):
    code = f"""
        dtype = {{"d": float, "z": complex}}["{letter}"]
        for n in 99, 130:
            a, p = general(n, n, dtype), positive_definite(n, dtype)
            assert_close(np.linalg.inv(a) @ a, np.eye(n))
            factor = np.linalg.cholesky(p)
            assert_close(factor @ adjoint(factor), p)
        swapped = 2 * np.eye(n, dtype=dtype)[::-1]  # its sign is in the pivots
        assert np.allclose(np.linalg.slogdet(swapped), (-1, n * np.log(2)))
    """
    assert served(code) == [(letter + name, "130") for name in ("gesv", "potrf", "getrf")]


def test_scipy_is_served(served, dtype):
    code = f"""
        for n in 99, 130:
            a, p = general(n, n, np.{dtype.__name__}), positive_definite(n, np.{dtype.__name__})
            assert_close(sl.cho_solve(sl.cho_factor(p), p), np.eye(n))
            assert_close(sl.lu_solve(sl.lu_factor(a), a), np.eye(n))
    """
    letter = "sdcz"["fdFD".index(np.dtype(dtype).char)]
    names = "potrf", "potrs", "getrf", "getrs"
    assert served(code) == [(letter + name, "130") for name in names]


@pytest.mark.parametrize(
    ("name", "integer"), [("{}_", 32), ("{}_64_", 64), ("scipy_{}_", 32), ("scipy_{}_64_", 64)]
)
def test_each_name_has_its_size_of_integers(served, name, integer):
    code = f"""
        import ctypes
        a = general(130, 130)
        x, work = np.asfortranarray(a), np.empty(130)
        n, ipiv, info = (np.full(size, 130, np.int{integer}) for size in (1, 131, 2))
        info[0] = -1
        for routine, arrays in ("dgetrf", (n, n, x, n, ipiv)), ("dgetri", (n, x, n, ipiv, work, n)):
            ctypes.CDLL(None)["{name}".format(routine)](*(y.ctypes for y in (*arrays, info)))
            assert (*info, ipiv[-1]) == (0, 130, 130)
        assert_close(x @ a, np.eye(130))
    """
    assert served(code) == [("dgetrf", "130"), ("dgetri", "130")]


def test_failures_reach_the_program_as_its_own_errors(served):
    code = """
        a = np.diag(np.arange(119.0, -1, -1))
        with pytest.raises(np.linalg.LinAlgError, match="Singular"):
            np.linalg.inv(a)
        with pytest.raises(sl.LinAlgError, match="120"):
            sl.cho_factor(a)
        import ctypes
        n, info = ctypes.byref(ctypes.c_int(120)), ctypes.c_int()
        ctypes.CDLL(None).scipy_dpotrf_(b"X", n, a.ctypes, n, ctypes.byref(info))
        assert info.value == -1
    """
    assert served(code) == [("dgesv", "120"), ("dpotrf", "120")]


@pytest.mark.parametrize(
    "words",
    [
        ("julia", "-e", "for n in (99, 130); a = rand(n, n); @assert inv(a) * a ≈ one(a); end"),
        (
            "octave-cli",
            "--eval",
            "for n = [99 130], a = rand(n); assert(inv(a) * a, eye(n), 1e-7); end",
        ),
    ],
    ids=["julia", "octave"],
)
def test_other_languages_are_served(words):
    if not shutil.which(words[0]):
        pytest.skip(f"no {words[0]}")
    done = run(*words, TILESOLVE_MIN_N="100", TILESOLVE_VERBOSE="1")
    assert done.returncode == 0, done.stderr
    calls = re.findall(r"^tilesolve: (\w+) .*\bn=(\d+) ", done.stderr, re.M)
    assert calls == [("dgetrf", "130"), ("dgetri", "130")]


def test_the_installation_may_have_a_space_in_its_path(served, tmp_path):
    command = copy_of_installation(tmp_path / "my files") / "bin/tilesolve"
    code = "np.linalg.inv(np.eye(100)); assert 'my files' in open('/proc/self/maps').read()"
    assert served(code, command=command) == [("dgesv", "100")]


def test_the_program_keeps_its_status_cores_and_other_preloads():
    code = textwrap.dedent("""
        import os, numpy
        numpy.linalg.inv(numpy.eye(9))
        print(os.sched_getaffinity(0), os.environ["LD_PRELOAD"])
        exit(7)
    """)
    variables = {"OMP_PROC_BIND": "true", "LD_PRELOAD": "libm.so.6", "TILESOLVE_MIN_N": "0"}
    done = run(sys.executable, "-c", code, TILESOLVE_BACKEND="cpu", **variables)
    assert done.returncode == 7
    assert done.stdout.startswith(f"{os.sched_getaffinity(0)} libm.so.6:")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs a program"),
        (["--"], "needs a program"),
        (["--", "no-such"], '"no-such": No such'),
    ],
)
def test_a_missing_program_is_refused(words, cause):
    done = run(*words)
    assert done.returncode == 2
    assert cause in done.stderr
