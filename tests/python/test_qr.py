"""QR and least squares, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from support import MUTABLE_KINDS, adjoint, assert_close, general, only, random, wide

import tilesolve

tall_and_wide = pytest.mark.parametrize("shape", [(200, 140), (140, 200)], ids=["tall", "wide"])


def unpacked(factors, tau):
    """Q and R, as LAPACK reads them. Its builds differ in the phases that they would choose."""
    square = np.zeros((len(factors),) * 2, wide(factors).dtype)
    square[:, : len(tau)] = factors[:, : len(tau)]
    orgqr = scipy.linalg.get_lapack_funcs("orgqr", [square])
    return orgqr(square, wide(tau))[0], np.triu(wide(factors))


@tall_and_wide
@pytest.mark.parametrize("order", "CF")
def test_each_mode_is_lapacks_and_the_input_is_kept(kind, dtype, order, shape):
    a, b = general(*shape, dtype), random((shape[0], 3), dtype)
    given, their_b = kind.make(a.copy(order)), kind.make(b)
    implicit, implicit_r = tilesolve.qr(given, "implicit")
    q, r = unpacked(kind.read(implicit.factors), kind.read(implicit.tau))
    assert_close((q @ r).astype(dtype), a)
    assert_close((adjoint(q) @ q).astype(dtype), np.eye(shape[0]))
    assert not r.diagonal().imag.any()

    k = min(shape)
    for mode, inner in ("reduced", k), ("complete", shape[0]):
        our_q, our_r = tilesolve.qr(given, mode)
        kind.check(our_q, given, q[:, :inner])
        kind.check(our_r, given, r[:inner])
        assert not np.tril(kind.read(our_r), -1).any()
    kind.check(tilesolve.qr(given, "r"), given, r[:k])

    kind.check(implicit_r, given, r[:k])
    kind.check(implicit.apply(their_b), given, q @ b)
    kind.check(implicit.apply(their_b[:, 0], adjoint=True), given, adjoint(q) @ b[:, 0])
    np.testing.assert_array_equal(kind.read(given), a)
    np.testing.assert_array_equal(kind.read(their_b), b)


@tall_and_wide
@pytest.mark.parametrize("order", "CF")
def test_least_squares_is_right_and_the_input_is_kept(kind, dtype, order, shape):
    a, b = general(*shape, dtype), random((shape[0], 3), dtype)
    their_a, their_b = kind.make(a.copy(order)), kind.make(b)
    x, squares, *_ = np.linalg.lstsq(wide(a), wide(b), rcond=None)
    norms, real = np.sqrt(squares) if squares.size else np.zeros(3), np.finfo(dtype).dtype
    for columns in slice(None), 0:
        result = tilesolve.lstsq(their_a, their_b[:, columns])
        kind.check(result.x, their_a, x[:, columns])
        kind.check(result.residual_norm, their_a, norms[columns], real)
    np.testing.assert_array_equal(kind.read(their_a), a)
    np.testing.assert_array_equal(kind.read(their_b), b)


@pytest.mark.parametrize("shape", [(7, 4), (7, 1), (1, 1)])
def test_batches_broadcast_and_types_are_promoted(kind, shape):
    a, b = general(*shape, np.float32, (1, 2)), random((3, 1, shape[0], 5), np.complex64)
    their_a, their_b = kind.make(a), kind.make(b)
    q, r = np.linalg.qr(wide(a), "complete")
    for ours, expected in zip(tilesolve.qr(their_a, "complete"), (q, r), strict=True):
        kind.check(ours, their_a, expected)
    kind.check(tilesolve.qr(their_a, "implicit")[0].apply(their_b), their_b, q @ b)

    x, norms = tilesolve.lstsq(their_a, their_b)
    kind.check(x, their_b, np.linalg.pinv(wide(a)) @ b)
    unreached = (adjoint(q) @ b)[..., shape[1] :, :]
    kind.check(norms, their_b, np.linalg.norm(unreached, axis=-2), np.float32)
    assert tilesolve.lstsq(their_a, their_b[0, 0, :, 0]).residual_norm.shape == (1, 2)


@pytest.mark.parametrize("shape", [(3, 0), (0, 3), (0, 3, 2)])
def test_empty_matrices(kind, shape):
    a, b = np.zeros(shape), np.full((shape[-2], 2), 2.0)
    their_a, their_b = kind.make(a), kind.make(b)
    for mode in "reduced", "complete":
        for ours, expected in zip(tilesolve.qr(their_a, mode), np.linalg.qr(a, mode), strict=True):
            kind.check(ours, their_a, expected)
    spread = np.broadcast_to(b, shape[:-2] + b.shape)
    kind.check(tilesolve.qr(their_a, "implicit")[0].apply(their_b), their_a, spread)
    x, norms = tilesolve.lstsq(their_a, their_b)
    kind.check(x, their_a, np.zeros((*shape[:-2], shape[-1], 2)))
    kind.check(norms, their_a, np.linalg.norm(spread, axis=-2))


@only(*MUTABLE_KINDS)
def test_overwriting_works_in_the_arrays_themselves(kind):
    a = general(9, 5)
    their_a, their_b = kind.make(a), kind.make(a)
    q, r = tilesolve.qr(their_a, "implicit", overwrite_a=True)
    np.testing.assert_array_equal(np.triu(kind.read(their_a))[:5], kind.read(r))
    assert q.apply(their_b, adjoint=True, overwrite_b=True) is their_b
    kind.check(their_b, their_b, np.linalg.qr(a, "complete")[1])
    both = kind.make(a)
    kind.check(tilesolve.lstsq(both, both, overwrite_a=True).x, both, np.eye(5))


def test_too_low_a_rank_is_named_by_lstsq_and_taken_by_qr(kind, dtype):
    a = general(60, 20, dtype, (2,))
    a[1, :, 12] = a[1, :, 3]
    given = kind.make(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"full rank: column 13.*a\[1\]"):
        tilesolve.lstsq(given, given)
    q, r = map(kind.read, tilesolve.qr(given))
    kind.check(given, given, wide(q) @ r)


def test_a_nan_in_b_stays_in_its_column_of_x(kind):
    a, b = general(9, 5), random((9, 2))
    b[4, 0] = np.nan
    x, norms = map(kind.read, tilesolve.lstsq(kind.make(a), kind.make(b)))
    assert np.isnan(x[:, 0]).all() and np.isnan(norms[0])
    assert_close(x[:, 1], np.linalg.pinv(a) @ b[:, 1])
    assert_close(norms[1], np.linalg.norm(b[:, 1] - a @ x[:, 1]))


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"mode must be .*'implicit', not 'raw'"):
        tilesolve.qr(np.eye(2), "raw")
    with pytest.raises(ValueError, match="a must be a matrix"):
        tilesolve.qr(np.ones(3))
    with pytest.raises(ValueError, match=r"b must be \(3,\)"):
        tilesolve.lstsq(np.eye(3, 2), np.ones(2))
