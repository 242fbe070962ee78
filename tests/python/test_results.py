"""Each result against NumPy's or LAPACK's, on every kind of array."""

import gc

import numpy as np
import pytest
import scipy.linalg
from support import adjoint, factor_of, only, positive_definite, random, wide

import tilesolve


@pytest.mark.parametrize("lower", [None, False, True])
@pytest.mark.parametrize("order", "CF")
def test_every_result_is_right_and_the_input_is_kept(kind, dtype, order, lower):
    n = 150  # two tiles on the CPU
    a, b = positive_definite(n, dtype), random((n, 3), dtype)
    given = a.copy(order)
    if lower is not None:
        given[np.triu_indices(n, 1) if lower else np.tril_indices(n, -1)] = np.nan
    their_a, their_b = kind.make(given), kind.make(b)
    inverse, real = np.linalg.inv(wide(a)), np.finfo(dtype).dtype

    kind.check(tilesolve.inv(their_a, lower=lower), their_a, inverse)
    kind.check(tilesolve.solve(their_a, their_b, lower=lower), their_a, inverse @ b)
    factor = tilesolve.cholesky(their_a, lower=lower)
    kind.check(factor.inverse(), their_a, inverse)
    kind.check(factor.inverse_diagonal(), their_a, inverse.diagonal().real, real)
    kind.check(factor.logdet(), their_a, np.linalg.slogdet(wide(a))[1], real)
    kind.check(factor.solve(their_b), their_a, inverse @ b)
    kind.check(factor.solve(their_b[:, 0]), their_a, inverse @ b[:, 0])
    kind.check(factor.factor, their_a, factor_of(a, lower))
    assert factor.lower == bool(lower)
    of_inverse = tilesolve.factor_of_inverse(their_a, lower=lower)
    kind.check(of_inverse.factor, their_a, factor_of(inverse, lower))
    kind.check(of_inverse.solve(their_b), their_a, wide(a) @ b)

    np.testing.assert_array_equal(kind.read(their_a), given)
    np.testing.assert_array_equal(kind.read(their_b), b)


@pytest.mark.parametrize("lower", [False, True])
def test_the_inverse_is_exactly_hermitian_and_the_factor_exactly_triangular(kind, lower):
    a = kind.make(positive_definite(150, np.complex128))
    inverse = kind.read(tilesolve.inv(a, lower=lower))
    np.testing.assert_array_equal(inverse, adjoint(inverse))
    factor = kind.read(tilesolve.cholesky(a, lower=lower).factor)
    np.testing.assert_array_equal(factor, np.tril(factor) if lower else np.triu(factor))


def test_the_default_factor_is_scipys():
    a = positive_definite(20, np.complex128)
    np.testing.assert_allclose(tilesolve.cholesky(a).factor, scipy.linalg.cholesky(a), atol=1e-14)


@pytest.mark.parametrize("jitter", [0, 0.5])
def test_rcond_is_pocons(kind, dtype, jitter):
    a = positive_definite(150, dtype)
    shifted = wide(a) + jitter * np.eye(150)
    pocon = scipy.linalg.get_lapack_funcs("pocon", [shifted])
    expected, _ = pocon(factor_of(shifted, False), np.linalg.norm(shifted, 1))
    given = kind.make(a)
    rcond = tilesolve.cholesky(given, jitter=jitter).rcond()
    kind.check(rcond, given, expected, np.finfo(dtype).dtype)


def test_rcond_of_the_inverses_factor():
    factor = tilesolve.factor_of_inverse(np.diag([1.0, 4.0, 16.0]))
    assert factor.rcond() == pytest.approx(1 / 16)
    assert factor.logdet() == pytest.approx(-np.log(64))


@pytest.mark.parametrize(("batch", "n"), [((2, 3), 7), ((2,), 1), ((), 0), ((2,), 0), ((0, 2), 3)])
def test_batches_and_empty_arrays(kind, batch, n):
    a, b = positive_definite(n, np.complex128, batch), random((*batch, n, 2), np.complex128)
    inverse, given = np.linalg.inv(a), kind.make(a)
    kind.check(tilesolve.inv(given), given, inverse)
    kind.check(tilesolve.solve(given, kind.make(b)), given, inverse @ b)
    factor = tilesolve.cholesky(given)
    kind.check(factor.factor, given, factor_of(a, False))
    kind.check(factor.inverse(), given, inverse)
    kind.check(factor.logdet(), given, np.linalg.slogdet(a)[1], np.float64)
    kind.check(factor.inverse_diagonal(), given, inverse.diagonal(0, -2, -1).real, np.float64)
    exact = 1 / np.linalg.cond(a, 1).real if a.size else np.ones(batch)
    rcond = kind.read(factor.rcond())
    assert rcond.shape == factor.jitter.shape == batch
    assert np.all((exact * (1 - 1e-12) <= rcond) & (rcond <= 3 * exact))


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(
    ("batch", "b_shape"),
    [
        ((), (5,)),
        ((), (5, 0)),
        ((), (5, 9)),
        ((), (4, 5, 2)),
        ((5,), (5,)),
        ((5,), (5, 5)),
        ((2, 1), (3, 5, 2)),
        ((1, 2, 1), (4, 3, 1, 2, 5, 2)),
        ((1,), (0, 5, 2)),
    ],
)
def test_b_broadcasts_as_in_scipy(kind, batch, b_shape, mixed):
    a, b = positive_definite(5, batch=batch), random(b_shape)
    given = kind.make(a)
    x = tilesolve.solve(given, kind.make(b), mixed_precision=mixed)
    kind.check(x, given, np.linalg.inv(a) @ b)


@pytest.mark.parametrize(
    ("given", "working"),
    [(bool, np.float64), (np.uint8, np.float64), (np.int32, np.float64), (np.float16, np.float32)],
)
def test_other_types_are_widened(kind, given, working):
    values = (np.eye(2) if given is bool else np.array([[4, 1], [1, 3]])).astype(given)
    a = kind.make(values)
    kind.check(tilesolve.inv(a, overwrite_a=True), a, np.linalg.inv(wide(values)), working)
    np.testing.assert_array_equal(kind.read(a), values)


def test_a_and_b_are_promoted_to_one_type(kind):
    a, b = positive_definite(6, np.float32), random((6,), np.complex128)
    given = kind.make(a)
    kind.check(tilesolve.solve(given, kind.make(b)), given, np.linalg.solve(a, b), np.complex128)
    factor = tilesolve.cholesky(given)
    u = wide(kind.read(factor.factor))
    kind.check(factor.solve(kind.make(b)), given, np.linalg.solve(u.T @ u, b), np.complex128)


def test_lists_give_numpy_arrays():
    x = tilesolve.solve([[4, 0], [0, 16]], [8, 4])
    assert isinstance(x, np.ndarray)
    assert x.tolist() == [2, 0.25]


def test_a_factor_outlives_its_input_and_the_cache(kind):
    a, b = positive_definite(300), random((300,))
    factor = tilesolve.cholesky(kind.make(a), overwrite_a=True)
    tilesolve.clear_cache()
    gc.collect()
    litter = [kind.make(np.full_like(a, np.nan)) for _ in range(4)]
    kind.check(factor.solve(kind.make(b)), litter[0], np.linalg.solve(a, b))
    kind.check(factor.inverse_diagonal(), litter[0], np.linalg.inv(a).diagonal())


@only("numpy", "torch-cuda")
def test_a_budget_is_obeyed(kind):
    a = positive_definite(300)
    given = kind.make(a)
    kind.check(tilesolve.inv(given, device_memory=400_000), given, np.linalg.inv(a))
    with pytest.raises(MemoryError, match="need"):
        tilesolve.inv(a, device_memory=1000)


@only("numpy", "torch-cuda", "cupy-cuda")
def test_a_grid_of_devices(kind, gpu):
    a, b = positive_definite(2500), random((2500, 2))
    given, inverse = kind.make(a), np.linalg.inv(a)
    kind.check(tilesolve.inv(given, devices=[0, 0]), given, inverse)
    kind.check(tilesolve.cholesky(given, devices=[0, 0]).solve(kind.make(b)), given, inverse @ b)
