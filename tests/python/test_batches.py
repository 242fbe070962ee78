"""Batches: every route through the kernels, and matrices that fail beside others that do not."""

import warnings

import numpy as np
import pytest
from support import adjoint, factor_of, general, only, positive_definite, random, wide

import tilesolve

# On both sides of a strip, a warp, shared memory's limit and a square.
ORDERS = [1, 2, 7, 8, 9, 16, 17, 31, 32, 33, 47, 63, 64, 65, 100, 128, 129, 200]

host_and_gpu = only("numpy", "torch-cuda")


@host_and_gpu
@pytest.mark.parametrize("n", ORDERS)
@pytest.mark.parametrize("lower", [False, True])
def test_positive_definite_matrices_of_every_order(kind, dtype, n, lower):
    values = positive_definite(n, dtype, (5,))
    inverses = np.linalg.inv(wide(values))
    unread = np.triu(np.ones((n, n), bool), 1)
    a = kind.make(np.where(unread if lower else unread.T, np.nan, values))

    kind.check(tilesolve.inv(kind.make(values)), a, inverses)
    kind.check(tilesolve.inv(a, lower=lower), a, inverses)
    kind.check(tilesolve.factor_of_inverse(a, lower).factor, a, factor_of(inverses, lower))
    factor = tilesolve.cholesky(a, lower)
    kind.check(factor.factor, a, factor_of(values, lower))
    kind.check(factor.inverse(), a, inverses)
    for columns in (1, 6, 70):
        b = random((5, n, columns), dtype)
        kind.check(tilesolve.solve(a, kind.make(b), lower), a, inverses @ b)
        kind.check(factor.solve(kind.make(b)), a, inverses @ b)


@host_and_gpu
@pytest.mark.parametrize("n", [1, 2, 8, 16, 17, 32, 33, 100, 200])
@pytest.mark.parametrize("count", [1, 7])
def test_general_matrices_of_every_order(kind, dtype, n, count):
    values, b = general(n, n, dtype, (count,)), random((count, n, 3), dtype)
    a, inverses = kind.make(values), np.linalg.inv(wide(values))
    kind.check(tilesolve.inv(a, general=True), a, inverses)
    kind.check(tilesolve.inv(a.swapaxes(-1, -2), general=True), a, inverses.swapaxes(-1, -2))
    kind.check(tilesolve.solve(a, kind.make(b), general=True), a, inverses @ b)
    sign, logarithm = np.linalg.slogdet(wide(values))
    found = tilesolve.slogdet(a)
    kind.check(found.sign, a, sign)
    kind.check(found.logabsdet, a, logarithm, np.finfo(dtype).dtype)


def spoilt(n, dtype):
    """Eight matrices, and their infos."""
    values = positive_definite(n, dtype, (8,))
    values[1, n - 2, n - 2] = -1
    values[3, n - 1, 0] += 0.5
    values[4, 0, n - 1] = np.inf
    values[6, 0, 0] = 0
    return values, np.array([0, n - 1, 0, -1, -2, 0, 1, 0])


def check_beside_failures(kind, found, info, like, expected_info, expected):
    good = expected_info == 0
    assert kind.read(info).dtype == np.int32
    assert kind.read(info).tolist() == expected_info.tolist()
    assert np.isnan(kind.read(found)[~good]).all()
    kind.check(kind.make(kind.read(found)[good]), like, expected)


@pytest.mark.parametrize("n", [3, 40, 150])
def test_one_bad_matrix_leaves_the_others_right(kind, dtype, n):
    values, infos = spoilt(n, dtype)
    good, b = values[infos == 0], random((8, n, 2), dtype)
    a, inverses = kind.make(values), np.linalg.inv(wide(good))

    check_beside_failures(kind, *tilesolve.inv(a, errors="return"), a, infos, inverses)
    solutions = inverses @ b[infos == 0]
    found = tilesolve.solve(a, kind.make(b), errors="return")
    check_beside_failures(kind, *found, a, infos, solutions)
    factor, info = tilesolve.cholesky(a, errors="return")
    check_beside_failures(kind, factor.factor, info, a, infos, factor_of(good, False))
    check_beside_failures(kind, factor.solve(kind.make(b)), info, a, infos, solutions)
    check_beside_failures(kind, factor.inverse(), info, a, infos, inverses)
    assert np.isnan(kind.read(factor.rcond())).tolist() == (infos != 0).tolist()

    with pytest.raises(tilesolve.NotPositiveDefinite) as raised:
        tilesolve.inv(a.reshape(4, 2, n, n))
    assert (raised.value.batch_index, raised.value.index) == ((0, 1), n - 2)


@pytest.mark.parametrize("n", [3, 40, 150])
def test_one_bad_general_matrix_leaves_the_others_right(kind, dtype, n):
    values = general(n, n, dtype, (5,))
    values[1, :, n - 1] = 0
    values[3, 1, 0] = np.nan
    infos, b = np.array([0, n, 0, -2, 0]), random((5, n, 2), dtype)
    a, inverses = kind.make(values), np.linalg.inv(wide(values[infos == 0]))

    found = tilesolve.inv(a, general=True, errors="return")
    check_beside_failures(kind, *found, a, infos, inverses)
    found = tilesolve.solve(a, kind.make(b), general=True, errors="return")
    check_beside_failures(kind, *found, a, infos, inverses @ b[infos == 0])
    (sign, logarithm), info = tilesolve.slogdet(a, errors="return")
    assert kind.read(info).tolist() == [0, 0, 0, -2, 0]
    assert (kind.read(sign)[1], kind.read(logarithm)[1]) == (0, -np.inf)
    assert np.isnan(kind.read(logarithm)[3])


@host_and_gpu
@pytest.mark.parametrize("n", [3, 150])
def test_an_overflow_has_an_info_of_its_own(kind, n):
    values = positive_definite(n, np.float32, (2,))
    values[1] = np.eye(n) * 1e-42
    infos, a = np.array([0, n + 1]), kind.make(values)
    inverse = np.linalg.inv(wide(values[:1]))
    check_beside_failures(kind, *tilesolve.inv(a, errors="return"), a, infos, inverse)
    b = np.ones((2, n, 1), np.float32)
    found = tilesolve.solve(a, kind.make(b), errors="return")
    check_beside_failures(kind, *found, a, infos, inverse @ b[:1])


@host_and_gpu
@pytest.mark.parametrize("n", [20, 64, 150])
def test_the_symmetry_check_finds_any_one_pair(kind, dtype, n):
    tolerance = 1e-4 if np.finfo(dtype).bits == 32 else 1e-8
    rows, cols = np.random.default_rng(n).integers(n, size=(2, 300))
    rows, cols = rows[rows != cols], cols[rows != cols]
    factors = np.resize([0.5, 2], len(rows))
    values = np.repeat(positive_definite(n, dtype, (1,)), len(rows), axis=0)
    values[np.arange(len(rows)), rows, cols] += factors * tolerance
    _, info = tilesolve.cholesky(kind.make(values), errors="return")
    assert kind.read(info).tolist() == np.where(factors > 1, -1, 0).tolist()


@host_and_gpu
@pytest.mark.parametrize(("n", "count"), [(2, 70_000), (66, 66_000)])
def test_more_matrices_than_a_grid_has_rows(kind, n, count):
    if n > 2 and not kind.device:
        pytest.skip("only a GPU has grids")
    one = positive_definite(n, np.float32)
    scales = kind.make(np.linspace(1, 2, count, dtype=np.float32))[:, None, None]
    a, expected = kind.make(one) * scales, kind.make(np.linalg.inv(one))
    for found in (tilesolve.inv(a), tilesolve.inv(a, general=True)):
        assert float(abs(found * scales - expected).max()) < 1e-5
    found = tilesolve.solve(a, a[..., :1])
    assert float(abs(found - kind.make(np.eye(n, 1, dtype=np.float32))).max()) < 1e-5


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 3, 3), (2, 0, 0)])
def test_empty_batches_have_empty_infos(kind, shape):
    found, info = tilesolve.inv(kind.make(np.zeros(shape)), errors="return")
    assert found.shape == shape
    assert kind.read(info).tolist() == np.zeros(shape[:-2], int).tolist()


@host_and_gpu
@pytest.mark.parametrize("n", [6, 100])
def test_each_matrix_gets_its_own_jitter(kind, n):
    values = positive_definite(n, batch=(3,))
    values[1] = np.ones((n, n)) - 1e-7 * np.eye(n)
    values[2] = 100 * (np.ones((n, n)) - 1e-4 * np.eye(n))
    factor = tilesolve.cholesky(kind.make(values), jitter="auto")
    np.testing.assert_allclose(factor.jitter, [0, 1e-6, 1e-1], rtol=1e-3)
    u = kind.read(factor.factor)
    expected = values + factor.jitter[:, None, None] * np.eye(n)
    np.testing.assert_allclose(adjoint(u) @ u, expected, atol=1e-11)


@host_and_gpu
@pytest.mark.parametrize("n", [6, 100])
@pytest.mark.parametrize("general", [False, True])
def test_the_warning_names_the_matrix_that_is_nearly_singular(kind, n, general):
    values = positive_definite(n, batch=(4,))
    values[2] = np.eye(n)
    values[2, 1, 4] = values[2, 4, 1] = 1 - 2**-53
    a = kind.make(values)
    for call in (tilesolve.inv, lambda a, **how: tilesolve.solve(a, a[..., :1], **how)):
        with pytest.warns(tilesolve.NearlySingularWarning) as caught:
            call(a, general=general)
        assert [(w.message.batch_index, w.message.index) for w in caught] == [((2,), 4)]
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            call(a[:2], general=general)


def test_errors_takes_two_words():
    with pytest.raises(ValueError, match="errors must be 'raise' or 'return', not 'ignore'"):
        tilesolve.inv(np.eye(2), errors="ignore")


@pytest.mark.parametrize("mixed", [False, True])
def test_a_solve_with_no_columns_still_factors(mixed):
    with pytest.raises(tilesolve.NotPositiveDefinite):
        tilesolve.solve(-np.eye(3), np.ones((3, 0)), mixed_precision=mixed)
