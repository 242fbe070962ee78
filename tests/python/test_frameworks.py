"""What is peculiar to one framework."""

import numpy as np
import pytest
from support import assert_close, only, positive_definite, run_python

import tilesolve

on_torch = only("torch-cpu", "torch-cuda")
on_jax = only("jax-cpu", "jax-cuda")


@on_torch
def test_autograd_learns_of_an_overwrite(kind):
    a = kind.make(positive_definite(3))
    loss = (kind.make(np.ones(3)).requires_grad_() * a).sum()
    tilesolve.inv(a, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@on_torch
@pytest.mark.parametrize("overwrite", [False, True])
def test_lazy_conjugates_and_negatives(kind, overwrite):
    a = positive_definite(5, np.complex128)
    conjugate, negative = kind.make(a.conj()).conj(), kind.make(-a)._neg_view()
    assert conjugate.is_conj()
    assert negative.is_neg()
    for lazy in conjugate, negative:
        kind.check(tilesolve.inv(lazy, overwrite_a=overwrite), lazy, np.linalg.inv(a))
        kind.check(tilesolve.solve(kind.make(a), lazy, overwrite_b=overwrite), lazy, np.eye(5))


@on_torch
def test_torch_modes_change_nothing(kind):
    torch, a = kind.module, positive_definite(512, np.float32, (2,))
    torch.set_float32_matmul_precision("high")
    try:
        with torch.inference_mode(), torch.autocast(kind.device, torch.bfloat16):
            given = kind.make(a)
            kind.check(tilesolve.inv(given, overwrite_a=True), given, np.linalg.inv(a))
    finally:
        torch.set_float32_matmul_precision("highest")
    small = kind.make(np.eye(2) * 4).bfloat16()
    kind.check(tilesolve.inv(small), small, np.eye(2) / 4, np.float32)


@on_torch
def test_tensors_without_dense_memory_are_refused(kind):
    a = kind.make(np.eye(2))
    with pytest.raises(TypeError, match="sparse"):
        tilesolve.inv(a.to_sparse())
    with pytest.raises(TypeError, match="meta"):
        tilesolve.inv(a.to("meta"))


@on_torch
def test_a_resized_factor_is_not_read(kind):
    factor = tilesolve.cholesky(kind.make(np.eye(4)))
    factor.factor.resize_(400, 400)
    with pytest.raises(ValueError, match="resized"):
        factor.inverse_diagonal()


@on_jax
def test_a_jax_array_never_changes(kind):
    a = positive_definite(5)
    given = kind.make(a)
    inverse = tilesolve.inv(given, overwrite_a=True)
    kind.check(inverse @ given, given, np.eye(5))
    np.testing.assert_array_equal(kind.read(given + 0), a)


@on_jax
def test_jax_without_double_precision(kind):
    double = kind.make(np.eye(2))
    with kind.module.enable_x64(False):
        a = kind.make(np.eye(2, dtype=np.int32) * 4)
        factor = tilesolve.cholesky(a)
        kind.check(factor.inverse(), a, np.eye(2) / 4, np.float32)
        kind.check(factor.logdet(), a, np.log(16), np.float32)
        with pytest.raises(TypeError, match="jax_enable_x64"):
            tilesolve.inv(double)


def test_another_librarys_host_array_is_taken_through_dlpack():
    class Foreign:
        def __init__(self, device):
            self.__dlpack__ = np.diag([4.0, 16]).__dlpack__
            self.__dlpack_device__ = lambda: (device, 0)

    assert_close(tilesolve.inv(Foreign(device=1)), np.diag([1 / 4, 1 / 16]))
    with pytest.raises(TypeError, match="Foreign on a GPU"):
        tilesolve.inv(Foreign(device=2))


def test_no_framework_is_imported():
    loaded = run_python("""
        import sys, tilesolve
        tilesolve.cholesky([[1]]).solve([1])
        print(*sys.modules)
    """).split()
    assert "numpy" in loaded
    assert not {"torch", "cupy", "jax", "scipy", "typing_extensions"} & set(loaded)


@pytest.mark.parametrize("first", ["tilesolve", "torch"])
def test_pytorchs_libraries_and_ours_load_in_either_order(first, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # the first to load brings the OpenMP runtime
    output = run_python(f"""
        import {first}
        import numpy as np, tilesolve
        a = np.eye(600) + 1e-3
        tilesolve.inv(a)
        import torch
        for device in "cpu", "cuda" if torch.cuda.is_available() else "cpu":
            t = torch.tensor(a, device=device)
            theirs = torch.cholesky_inverse(torch.linalg.cholesky(t))
            print(torch.allclose(tilesolve.inv(t), theirs, rtol=0, atol=1e-13))
        print(np.allclose(tilesolve.inv(a, devices="cpu"), np.linalg.inv(a), rtol=0, atol=1e-13))
    """)
    assert output.split() == ["True"] * 3


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_first_call_on_pytorchs_openmp_runtime(threads, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    output = run_python("""
        import torch, tilesolve
        print(torch.allclose(tilesolve.inv(torch.eye(2) * 2, devices="cpu"), torch.eye(2) / 2))
    """)
    assert output == "True\n"
