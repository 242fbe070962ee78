"""Runs the tests on every kind of array that is installed, on the host and on a GPU."""

import os

import numpy as np
import pytest
from support import KINDS, Kind, has_gpu

os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.25")  # the tests start other processes


@pytest.fixture
def gpu():
    if not has_gpu():
        (pytest.fail if os.environ.get("TILESOLVE_REQUIRE_GPU") == "1" else pytest.skip)("no GPU")


@pytest.fixture(params=KINDS)
def kind(request):
    if request.param.endswith("cuda"):
        request.getfixturevalue("gpu")
    return Kind(request.param)


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128], ids=list("sdcz"))
def dtype(request):
    return request.param
