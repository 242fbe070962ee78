"""Unusual layouts, and what overwrite_a and overwrite_b may touch."""

import tracemalloc

import numpy as np
import pytest
from support import MUTABLE_KINDS, assert_close, factor_of, only, positive_definite, random

import tilesolve

N = 6

# Each picks a batch of matrices from a larger array, and says whether BLAS can address them.
VIEWS = {
    "c_order": ((2, N, N), lambda x: x, True),
    "fortran_order": ((2, N, N), lambda x: x.swapaxes(1, 2), True),
    "padded_rows": ((4, 9, 11), lambda x: x[::2, 1:7, 3:9], True),
    "padded_columns": ((4, 9, 11), lambda x: x[::2, 1:7, 3:9].swapaxes(1, 2), True),
    "interleaved_rows": ((N, 2, N), lambda x: x.swapaxes(0, 1), True),
    "every_other": ((2, 2 * N, 2 * N), lambda x: x[:, ::2, ::2], False),
    "batch_last": ((N, N, 2), lambda x: x.swapaxes(0, 2), False),
}


@only(*MUTABLE_KINDS)
@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_view_changes_only_on_request_and_only_within_itself(kind, name, overwrite):
    shape, view, addressable = VIEWS[name]
    a = positive_definite(N, np.complex128, (2,))
    for call, expected in (
        (tilesolve.inv, np.linalg.inv(a)),
        (lambda *given, **keywords: tilesolve.cholesky(*given, **keywords).factor, factor_of(a, 0)),
    ):
        whole = np.full(shape, 7, a.dtype)
        view(whole)[...] = a
        theirs = kind.make(whole)
        given = view(theirs)
        result = call(given, overwrite_a=overwrite)
        kind.check(result, given, expected)
        is_read_only_view = kind.framework == "numpy" and call is not tilesolve.inv
        in_place = np.shares_memory(result, given) if is_read_only_view else result is given
        assert in_place == (overwrite and addressable)
        if in_place:
            view(whole)[...] = kind.read(result)
        np.testing.assert_array_equal(kind.read(theirs), whole)


@only("numpy", "cupy-cuda")
@pytest.mark.parametrize("flip", [np.s_[::-1], np.s_[:, ::-1, ::-1]], ids=["batch", "entries"])
def test_negative_strides(kind, flip):
    a = positive_definite(N, np.complex128, (3,))
    given = kind.make(a)[flip]
    kind.check(tilesolve.inv(given, overwrite_a=True), given, np.linalg.inv(a[flip]))


@only(*MUTABLE_KINDS)
def test_broadcast_arrays_are_never_written(kind):
    a, b = positive_definite(N), random((N, 1))
    their_a, their_b = kind.make(a), kind.make(b)
    many_a = kind.module.broadcast_to(their_a, (3, N, N))
    many_b = kind.module.broadcast_to(their_b, (3, N, 2))
    x = tilesolve.solve(many_a, many_b, overwrite_a=True, overwrite_b=True)
    kind.check(x, their_a, np.broadcast_to(np.linalg.solve(a, b), (3, N, 2)))
    np.testing.assert_array_equal(kind.read(their_a), a)
    np.testing.assert_array_equal(kind.read(their_b), b)


def read_only(a):
    return np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape)


def misaligned(a):
    return np.frombuffer(bytearray(b"x" + a.tobytes()), a.dtype, offset=1).reshape(a.shape)


def byte_swapped(a):
    return a.astype(a.dtype.newbyteorder())


def field_of_records(a):
    records = np.zeros(a.shape, [("value", a.dtype), ("other", float)])
    records["value"] = a
    return records["value"]


@pytest.mark.parametrize("awkward", [read_only, misaligned, byte_swapped, field_of_records])
def test_numpy_arrays_that_cannot_be_overwritten_are_copied(awkward):
    a, b = positive_definite(N, np.complex128), random((N, 2), np.complex128)
    their_a, their_b = awkward(a), awkward(b)
    x = tilesolve.solve(their_a, their_b, overwrite_a=True, overwrite_b=True, jitter="auto")
    assert_close(x, np.linalg.solve(a, b))
    np.testing.assert_array_equal(their_a, a)
    np.testing.assert_array_equal(their_b, b)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("call", [tilesolve.inv, tilesolve.cholesky, tilesolve.factor_of_inverse])
def test_overwriting_makes_no_copy(call, order):
    def peak(overwrite):
        a = positive_definite(400).copy(order)
        tracemalloc.start()
        try:
            call(a, overwrite_a=overwrite)
            return tracemalloc.get_traced_memory()[1] / a.nbytes
        finally:
            tracemalloc.stop()

    assert 1 <= peak(False) < 1.5
    assert peak(True) < 0.1


@only(*MUTABLE_KINDS)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(N,), (N, 3)])
def test_overwrite_b(kind, shape, order):
    a, b = positive_definite(N, np.complex128), random(shape, np.complex128)
    given = kind.make(b.copy(order))
    assert tilesolve.cholesky(kind.make(a)).solve(given, overwrite_b=True) is given
    kind.check(given, given, np.linalg.solve(a, b))


@pytest.mark.parametrize("overwrite_a", [False, True])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[2], np.s_[:, 1:3]], ids=["all", "row", "columns"])
def test_b_may_be_part_of_a(kind, part, overwrite_a):
    a = positive_definite(N)
    given = kind.make(a)
    x = tilesolve.solve(given, given[part], overwrite_a=overwrite_a, overwrite_b=True)
    kind.check(x, given, np.eye(N)[part])
    if not overwrite_a:
        np.testing.assert_array_equal(kind.read(given), a)


def test_b_may_be_the_factor():
    a = positive_definite(N)
    overwritten = a.copy()
    factor = tilesolve.cholesky(overwritten, overwrite_a=True)
    x = factor.solve(overwritten, overwrite_b=True)
    assert_close(x, np.linalg.solve(a, factor_of(a, False)))
    assert_close(factor.factor, factor_of(a, False))
