"""Bad input is refused with its cause."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from support import assert_close, only, positive_definite, random

import tilesolve

CALLS = {
    "inv": tilesolve.inv,
    "cholesky": tilesolve.cholesky,
    "factor_of_inverse": tilesolve.factor_of_inverse,
    "solve": lambda a, **keywords: tilesolve.solve(a, a, **keywords),
    "mixed": lambda a, **keywords: tilesolve.solve(a, a, mixed_precision=True, **keywords),
}


@pytest.mark.parametrize("call", CALLS)
def test_not_positive_definite_names_the_pivot(kind, call):
    a = positive_definite(9, batch=(2, 3))
    a[1, 2, 6, 6] = -1
    given = kind.make(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"not positive def.*a\[1, 2, 6, 6\]") as caught:
        CALLS[call](given)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, tilesolve.NotPositiveDefinite)
        assert (error.index, error.batch_index, str(error)) == (6, (1, 2), str(caught.value))
    np.testing.assert_array_equal(kind.read(given), a)


def test_b_is_kept_when_the_factorization_fails():
    a, b = np.stack([np.eye(2) * 2, -np.eye(2)]), np.ones((2, 2, 1))
    with pytest.raises(tilesolve.NotPositiveDefinite):
        tilesolve.solve(a, b, overwrite_b=True)
    assert (b == 1).all()


def test_an_inverse_that_overflows():
    a = np.array([np.eye(2), np.diag([1, 1e-320])])
    with pytest.raises(np.linalg.LinAlgError, match=r"singular.*a\[1\]"):
        tilesolve.inv(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"singular.*a\[1\]"):
        tilesolve.cholesky(a).inverse()


@pytest.mark.parametrize("entry", [(3, 100), (100, 3)])
def test_one_unsymmetric_entry_is_noticed_however_the_rows_are_scaled(kind, dtype, entry):
    a = positive_definite(150, dtype, (2,))
    a[1][entry] += 0.05
    scale = np.logspace(-8, 8, 150)
    a = (a * np.outer(scale, scale)).astype(dtype)
    given = kind.make(a)
    with pytest.raises(ValueError, match=r"a\[1\] is not (symmetric|Hermitian).*lower=True"):
        tilesolve.inv(given, overwrite_a=True)
    np.testing.assert_array_equal(kind.read(given), a)


def correlated(name, n):
    """Dense with a diagonal near 1, so that a product with it has the most rounding."""
    points = np.linspace(0, 1, n)
    width = {"constant": np.inf, "rbf": 0.1}[name]
    return np.exp(-((points[:, None] - points) ** 2) / width) + 0.01 * np.eye(n)


def symmetry_tolerance(dtype):
    return 1e-4 if np.finfo(dtype).bits == 32 else 1e-8


@pytest.mark.parametrize(("name", "n"), [("constant", 300), ("rbf", 1000)])
def test_the_documented_asymmetry_is_refused_in_a_dense_matrix(kind, dtype, name, n):
    for i, j in (0, 1), (7, 3), (n - 1, n // 2):
        a = correlated(name, n).astype(dtype)
        a[i, j] += 1.02 * (symmetry_tolerance(dtype) + 4 * n * np.finfo(dtype).eps)
        with pytest.raises(ValueError, match=rf"a is not \w+ at \[{min(i, j)}, {max(i, j)}\]"):
            tilesolve.inv(kind.make(a))


def test_asymmetry_within_the_tolerance_passes_however_much_there_is(kind, dtype):
    a = positive_definite(300, dtype, (2,))
    given = kind.make((a + np.tri(300, k=-1) * symmetry_tolerance(dtype) / 2).astype(dtype))
    kind.check(tilesolve.inv(given), given, np.linalg.inv(a))


def test_half_precision_may_differ_in_its_last_place():
    a = np.array([[1, 0.5], [0.5 + 2**-11, 1]], np.float16)
    assert_close(tilesolve.inv(a), np.linalg.inv([[1, 0.5], [0.5, 1]]))
    a[1, 0] = 0.505
    with pytest.raises(ValueError, match="not symmetric"):
        tilesolve.inv(a)


def test_a_promoted_matrix_keeps_its_own_tolerance():
    a = np.array([[1, 0.5], [0.5 + 2**-24, 1]], np.float32)
    assert_close(tilesolve.solve(a, np.array([1.5, 1.5])), np.ones(2))


def test_an_indefinite_matrix_is_not_blamed_for_its_rounding():
    with pytest.raises(tilesolve.NotPositiveDefinite):
        tilesolve.inv([[1e-20, 1], [1 + 1e-15, 1e-20]])


@pytest.mark.parametrize("a", [[[2, 1j], [1j, 2]], [[2 + 1j, 0], [0, 2]], [[2, 1], [0, 2]]])
@pytest.mark.parametrize("call", CALLS)
def test_what_is_not_hermitian_is_refused(call, a):
    with pytest.raises(ValueError, match="a is not"):
        CALLS[call](a)


def test_rounding_is_not_taken_for_asymmetry(dtype):
    a = positive_definite(300, dtype)
    computed = np.linalg.inv(a) * (1 + np.finfo(dtype).eps * random(a.shape, dtype))
    assert (computed != computed.conj().T).any()
    assert_close(tilesolve.inv(computed), a)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("entry", [(1, 4), (4, 1), (4, 4)])
def test_what_is_not_finite_is_refused(kind, entry, value):
    a = positive_definite(9)
    a[entry] = value
    with pytest.raises(ValueError, match="NaN or an infinity"):
        tilesolve.inv(kind.make(a))
    with pytest.raises(tilesolve.NotPositiveDefinite) as caught:
        tilesolve.cholesky(kind.make(a), lower=entry[0] > entry[1])
    assert caught.value.index == 4


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.filterwarnings("ignore:low precision was not enough")
def test_a_nan_in_b_shows_in_its_column_alone(mixed):
    a, b = positive_definite(9), random((9, 2))
    b[3, 0] = np.nan
    x = tilesolve.solve(a, b, mixed_precision=mixed)
    assert np.isnan(x[:, 0]).all()
    assert_close(x[:, 1], np.linalg.solve(a, b[:, 1]))


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (3, 3, 2)])
def test_a_must_be_square(kind, shape):
    with pytest.raises(ValueError, match="must be square"):
        tilesolve.inv(kind.make(np.ones(shape)))


@pytest.mark.parametrize("shape", [(), (4,), (2, 3), (5, 3, 1)])
def test_b_must_fit(kind, shape):
    a = positive_definite(3, batch=(2,))
    given = kind.make(a)
    with pytest.raises(ValueError, match=r"b must be \(3,\)"):
        tilesolve.solve(given, kind.make(np.ones(shape)), overwrite_a=True)
    np.testing.assert_array_equal(kind.read(given), a)


@pytest.mark.parametrize(
    ("a", "cause"),
    [
        (np.eye(2, dtype=np.longdouble), "at most double precision"),
        (np.eye(2, dtype=object), "object"),
        (np.array([["1"]]), "str"),
        (scipy.sparse.eye(2), "is sparse"),
        (scipy.sparse.csr_array(np.eye(2)), "is sparse"),
        (np.ma.masked_equal(np.eye(2), 0), "masked"),
        (None, "object"),
    ],
)
def test_other_data_is_refused(a, cause):
    with pytest.raises(TypeError, match=cause):
        tilesolve.inv(a)


@pytest.mark.parametrize(
    ("keyword", "values"),
    [
        ("lower", ["U", 2]),
        ("assume_a", ["gen", "sym", None]),
        ("jitter", [-1, np.nan, np.inf, "big", True, None]),
        ("devices", ["cuda", [], -1, [0.5], True, 2**40]),
        ("device_memory", [0, -1, "8G", np.nan, 1e30]),
    ],
)
def test_bad_keywords(keyword, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{keyword} must be"):
            tilesolve.inv(np.eye(2), **{keyword: value})


def test_a_missing_gpu():
    with pytest.raises((RuntimeError, ValueError), match=r"cannot use a GPU|no GPU 99"):
        tilesolve.inv(np.eye(2), devices=99)


@only("torch-cuda", "cupy-cuda", "jax-cuda")
@pytest.mark.parametrize("devices", ["cpu", [1]])
def test_a_gpu_array_stays_on_its_gpu(kind, devices):
    with pytest.raises(ValueError, match="the array is on GPU 0"):
        tilesolve.inv(kind.make(np.eye(2)), devices=devices)


@only("torch-cpu", "jax-cpu", "cupy-cuda")
def test_kinds_do_not_mix(kind):
    with pytest.raises(TypeError, match="so b must be one"):
        tilesolve.solve(kind.make(np.eye(2)), np.ones(2))
    with pytest.raises(TypeError, match="so b must be one"):
        tilesolve.cholesky(np.eye(2)).solve(kind.make(np.ones(2)))


@only("torch-cuda")
def test_devices_do_not_mix(kind):
    a = kind.make(np.eye(2))
    with pytest.raises(ValueError, match="a is on GPU 0, but b is on the host"):
        tilesolve.solve(a, a.cpu())


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_numpy_factor_is_read_only(overwrite):
    a = np.eye(2) * 4
    factor = tilesolve.cholesky(a, overwrite_a=overwrite)
    with pytest.raises(ValueError, match="read-only"):
        factor.factor[0, 0] = 1
    tilesolve.inv(factor.factor, overwrite_a=True)
    assert_close(factor.inverse(), np.eye(2) / 4)
    assert a.flags.writeable
