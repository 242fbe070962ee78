"""Matrices that are singular to within rounding, and those that only look it."""

import warnings

import numpy as np
import pytest
from support import adjoint, positive_definite, random

import tilesolve
from tilesolve import NearlySingularWarning

pytestmark = pytest.mark.filterwarnings("error")

DEFINITE = {
    "inv": tilesolve.inv,
    "solve": lambda a: tilesolve.solve(a, random(a.shape[-1:], a.dtype)),
    "cholesky": tilesolve.cholesky,
    "factor_of_inverse": tilesolve.factor_of_inverse,
}
GENERAL = {
    "general inv": lambda a: tilesolve.inv(a, general=True),
    "general solve": lambda a: tilesolve.solve(a, np.ones(len(a), a.dtype), general=True),
    "lu": tilesolve.lu,
}
every_call = pytest.mark.parametrize(
    "call", [pytest.param(call, id=name) for name, call in (DEFINITE | GENERAL).items()]
)


def covariance(x):
    x = x - x.mean(axis=0)
    product = adjoint(x) @ x / (len(x) - 1)
    return (product + adjoint(product)) / 2


def dependent_columns(how, n, dtype, seed):
    x = random((2 * n + 50, n), dtype, seed)
    if how == "pair":
        x[:, -1] = x[:, 0] + x[:, 1]
    elif how == "all":
        x -= x.mean(axis=1, keepdims=True)
    elif how == "light":  # the last column's pivot is far from eps
        x[:, 1] = x[:, 0] + np.finfo(dtype).eps ** 0.25 * x[:, -1]
    elif how == "few rows":
        x = x[:n]
    return x


def units(n, dtype, seed):
    return (10 ** np.random.default_rng(seed).uniform(-4, 4, n)).astype(np.finfo(dtype).dtype)


def complaint_of(call, a):
    try:
        call(a)
    except (NearlySingularWarning, np.linalg.LinAlgError) as complaint:
        return complaint
    return None


def kernel(points):
    return np.exp(-0.5 * np.subtract.outer(points, points) ** 2)


@every_call
@pytest.mark.parametrize("how", ["pair", "all", "light", "few rows"])
def test_the_covariance_of_dependent_columns_never_passes_in_silence(call, how, dtype):
    complaints = []
    for seed, n in enumerate([3, 4, 10] * 12 + [40] * 6 + [300]):
        x = dependent_columns(how, n, dtype, seed)
        complaints.append(complaint_of(call, covariance(x * units(n, dtype, seed) ** (seed % 2))))
    assert None not in complaints
    assert any(isinstance(complaint, NearlySingularWarning) for complaint in complaints)


@pytest.mark.parametrize("call", [tilesolve.cholesky, tilesolve.lu])
def test_nor_does_that_of_correlated_columns_at_any_order(call, dtype):
    for n in range(3, 13):
        for seed in range(10):
            x = random((100, n), dtype, seed) + 5 * random((100, 1), dtype, seed + 10)
            x[:, -1] = x[:, 0] + x[:, 1]
            assert complaint_of(call, covariance(x)), (n, seed)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_solve_that_overflows_on_the_way_is_an_error(kind, in_place):
    def b():
        return kind.make(np.array([[1e308, np.nan], [1e308, 1]]))

    a = kind.make(np.array([[100.0, -90], [-90, 100]]))
    rotation = kind.make(np.array([[10.0, 10], [-10, 10]]))
    for solve in (
        lambda: tilesolve.solve(a, b(), overwrite_b=in_place),
        lambda: tilesolve.solve(rotation, b(), overwrite_b=in_place, general=True),
        lambda: tilesolve.lstsq(kind.make(np.full((400, 1), 10.0)), kind.make(np.full(400, 1e308))),
    ):
        with pytest.raises(np.linalg.LinAlgError, match="overflows"):
            solve()
    x = tilesolve.solve(a, kind.make(np.array([[10, np.nan], [10, 1]])), overwrite_b=in_place)
    np.testing.assert_allclose(kind.read(x), [[1, np.nan], [1, np.nan]])


@every_call
def test_the_warning_names_the_column_and_the_callers_line(call):
    a = np.eye(5)
    a[1, 3] = a[3, 1] = 1
    a[3, 3] += 2**-50
    with pytest.warns(NearlySingularWarning, match=r"column 4 .* a\[:, 3\]") as caught:
        call(a)
    assert [(w.filename, w.message.index, w.message.batch_index) for w in caught] == [
        (__file__, 3, ())
    ]


def test_a_batch_warns_once_and_is_still_inverted(kind):
    a = positive_definite(2, batch=(2, 2))
    a[0, 1] = a[1, 1] = [[1, 1], [1, 1 + 2**-50]]
    with pytest.warns(NearlySingularWarning, match=r"first of 2 .* a\[0, 1, :, 1\]") as caught:
        inverse = kind.read(tilesolve.inv(kind.make(a)))
    assert len(caught) == 1
    np.testing.assert_allclose(inverse, np.linalg.inv(a), rtol=1e-12)


def test_a_failed_batch_leaves_no_warning_for_the_next_call():
    with pytest.raises(tilesolve.NotPositiveDefinite):
        tilesolve.inv([[[1, 1], [1, 1 + 2**-50]], [[1, 2], [2, 1]]])
    assert tilesolve.inv([[4.0]]) == 0.25


@pytest.mark.parametrize("call", GENERAL.values(), ids=list(GENERAL))
def test_general_matrices_of_lower_rank_in_any_units(call, dtype):
    assert complaint_of(call, (np.arange(1, 10).reshape(3, 3) / 10).astype(dtype))
    for seed, n in enumerate([3, 5, 20] * 10 + [200]):
        a = random((n, n - 1), dtype, seed) @ random((n - 1, n), dtype, seed + 100)
        assert complaint_of(call, a)
        assert complaint_of(call, units(n, dtype, seed)[:, None] * a * units(n, dtype, seed + 1))


def test_a_mixed_solve_warns_when_it_falls_back():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tilesolve.solve([[1, 1], [1, 1 + 2**-50]], [1.0, 0], mixed_precision=True)
    assert NearlySingularWarning in [w.category for w in caught]


@every_call
def test_units_give_no_false_alarm(call, dtype):
    for seed, n in enumerate([2, 3, 10, 60] * 5 + [300]):
        scales = np.outer(*[units(n, dtype, seed)] * 2)
        banded = 2.5 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
        for a in covariance(random((2 * n + 50, n), dtype, seed)), banded, np.eye(n):
            assert complaint_of(call, (a * scales).astype(dtype)) is None


@every_call
def test_nor_does_a_kernel_matrix_with_a_small_jitter(call):
    assert complaint_of(call, kernel(np.linspace(0, 10, 600)) + 1e-10 * np.eye(600)) is None


@every_call
@pytest.mark.parametrize("exponent", [-0.9, 0.9])
def test_the_matrixs_own_scale_makes_no_difference(call, dtype, exponent):
    limits = np.finfo(dtype)
    scale = 2.0 ** int(exponent * limits.maxexp * 0.8)
    for gap, is_singular in (4 * limits.eps, True), (1000 * limits.eps, False):
        a = (np.array([[1, 1], [1, 1 + gap]]) * scale).astype(dtype)
        assert isinstance(complaint_of(call, a), NearlySingularWarning) == is_singular


def test_automatic_jitter_counts_a_singular_factor_as_failed():
    for seed in range(20):
        points = np.random.default_rng(seed).uniform(-0.3, 0.3, 200) + 1.5 * np.arange(200)
        points[150] = points[40]
        k, y = kernel(points), random((200,), seed=seed)
        factor = tilesolve.cholesky(k, jitter="auto")
        assert factor.jitter == pytest.approx(1e-10)
        assert np.abs(np.delete(k @ factor.solve(y) - y, [40, 150])).max() < 1e-4


def test_the_least_jitter_mends_single_precision():
    assert tilesolve.cholesky(np.ones((2, 2), np.float32), jitter="auto").jitter == 1e-6


def test_automatic_jitter_warns_when_it_swamps_a_diagonal_entry():
    a = [[1e8, 0, 0], [0, 1e-6, 1e-6], [0, 1e-6, 1e-6]]
    with pytest.warns(RuntimeWarning, match=r"0.00333, is large .* 1e-06.* a\[1, 1\]") as caught:
        tilesolve.cholesky(a, jitter="auto")
    assert [w.category for w in caught] == [RuntimeWarning]
