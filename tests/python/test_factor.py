"""whiten, unwhiten, extend and from_factor, and jitter that differs from matrix to matrix."""

import numpy as np
import pytest
from support import adjoint, assert_close, factor_of, only, positive_definite, random, wide

import tilesolve
from tilesolve import Cholesky, NearlySingularWarning, NotPositiveDefinite

A = [[9.0, 3], [3, 5]]


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(("n", "sides"), [(5, (5,)), (130, (3, 1, 130, 2)), (130, (130, 70))])
def test_whiten_and_unwhiten_are_by_l(kind, dtype, lower, n, sides):
    a, b = positive_definite(n, dtype, (2,)), random(sides, dtype)
    given, factor = kind.make(b), tilesolve.cholesky(kind.make(a), lower)
    columns, form = (b[:, None], np.s_[..., 0]) if b.ndim == 1 else (b, ...)
    kind.check(factor.whiten(given), given, (np.linalg.inv(factor_of(a, True)) @ columns)[form])
    kind.check(factor.unwhiten(given), given, (factor_of(a, True) @ columns)[form])


@pytest.mark.parametrize("lower", [None, True])
@pytest.mark.parametrize(("n", "k"), [(0, 2), (3, 0), (5, 1), (130, 16)])
def test_extend_gives_the_factor_of_the_whole(kind, dtype, lower, n, k):
    a = positive_definite(n + k, dtype, (2,))
    given = kind.make(np.tril(a) if lower else a)
    old = tilesolve.cholesky(given[:, :n, :n], lower, jitter=0.5)
    new = old.extend(kind.make(a[:, :n, n:]), given[:, n:, n:])
    whole = wide(a) + np.eye(n + k) / 2
    kind.check(new.factor, given, factor_of(whole, lower))
    kind.check(old.factor, given, factor_of(whole[:, :n, :n], lower))
    assert new.jitter.tolist() == [0.5, 0.5]


def test_an_extension_that_fails_leaves_the_factor(kind):
    factor, cross = tilesolve.cholesky(kind.make(A)), kind.make([[3.0], [3]])
    with pytest.raises(NotPositiveDefinite, match=r"row 3.*a\[1, 2, 2\]") as caught:
        factor.extend(cross, kind.make([[[6]], [[2]]]))
    assert (caught.value.index, caught.value.batch_index) == (2, (1,))
    kind.check(
        factor.extend(cross, kind.make([[6]])).factor, cross, [[3, 1, 1], [0, 2, 1], [0, 0, 2]]
    )
    with pytest.warns(NearlySingularWarning, match=r"a\[:, 2\]"):
        factor.extend(cross, kind.make([[2 + 4e-15]]))
    factor.extend(cross, kind.make([[2 + 1e-9]]))  # close, but no warning
    with pytest.raises(ValueError, match=r"corner is not finite and Hermitian at \[0, 1\]"):
        factor.extend(kind.make(np.zeros((2, 2))), kind.make([[1, 0.5], [0, 1]]))
    with pytest.raises(ValueError, match=r"cross must be \(\.\.\., 2, k\)"):
        factor.extend(cross[:, 0], kind.make([[6]]))
    quiet, _ = tilesolve.cholesky(kind.make(A), errors="return")
    assert np.isnan(kind.read(quiet.extend(cross, kind.make([[1]])).logdet()))


def test_the_factor_of_an_inverse_extends_without_its_jitter():
    factor = tilesolve.factor_of_inverse([[3.0]], jitter=1).extend([[0]], [[9]])
    assert_close(factor.factor, np.diag([0.5, 3]))


@pytest.mark.parametrize("lower", [None, True, False])
def test_a_factor_from_elsewhere_is_adopted(kind, dtype, lower):
    a = positive_definite(6, dtype, (2,))
    stored = factor_of(a, lower).astype(dtype)
    given = kind.make(stored if lower is None else np.where(stored == 0, np.nan, stored))
    factor = Cholesky.from_factor(given, lower=lower)
    kind.check(factor.factor, given, stored)
    kind.check(factor.inverse(), given, np.linalg.inv(wide(a)))
    assert_close(kind.read(factor.rcond()), kind.read(tilesolve.cholesky(kind.make(a)).rcond()))


def test_what_is_no_factor_is_refused(kind):
    u = np.array([[3.0, 1], [0, 2]])
    with pytest.raises(ValueError, match="pass lower=True"):
        Cholesky.from_factor(kind.make(adjoint(u)))
    with pytest.raises(ValueError, match="NaN"):
        Cholesky.from_factor(kind.make([[1, np.nan], [0, 1]]))
    with pytest.raises(ValueError, match="square"):
        Cholesky.from_factor(kind.make(u[:1]))
    for root in -2, 0, 2j:
        with pytest.raises(NotPositiveDefinite, match=r"diagonal.*a\[1, 1\]"):
            Cholesky.from_factor(kind.make([[3, 1], [0, root]]))


@pytest.mark.parametrize("on_host", [False, True])
def test_jitter_for_each_matrix_and_relative_to_its_diagonal(kind, dtype, on_host):
    a, amounts = 3 * positive_definite(5, dtype, (2, 3)), [0, 0.5, 2]
    given = kind.make(a)
    keywords = {"jitter": amounts if on_host else kind.make(amounts), "relative_jitter": 0.25}
    added = amounts + wide(a).diagonal(0, -2, -1).real.mean(-1) / 4
    inverse = np.linalg.inv(wide(a) + added[..., None, None] * np.eye(5))

    x, report = tilesolve.inv(given, full_output=True, **keywords)
    kind.check(x, given, inverse)
    kind.check(tilesolve.solve(given, given, **keywords), given, inverse @ a)
    factor = tilesolve.factor_of_inverse(given, **keywords)
    kind.check(factor.factor, given, factor_of(inverse, False))
    for found in report.jitter, factor.jitter:
        kind.check(found, given, added, np.finfo(dtype).dtype)
    np.testing.assert_array_equal(kind.read(given), a)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"jitter": [1, -1]}, "finite amounts from 0 up"),
        ({"relative_jitter": np.array([np.nan, 1])}, "finite amounts from 0 up"),
        ({"relative_jitter": -1}, "relative_jitter must be a finite amount"),
        ({"jitter": [1, 1, 1]}, r"one value for each matrix, in shape \(2,\)"),
        ({"jitter": [1j, 1]}, "real numbers"),
        ({"jitter": "auto", "relative_jitter": 0.01}, "cannot go with"),
        ({"relative_jitter": 0.01, "general": True}, "for positive definite"),
    ],
)
def test_a_bad_jitter_is_named(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        tilesolve.inv([A, A], **keywords)


@only("torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda")
@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize(("n", "count"), [(2, 3), (130, 3), (130, 70), (600, 3)])
def test_under_vmap_an_overflow_stays_with_its_own_right_side(kind, general, n, count):
    a, b = kind.make(np.eye(n) / 4), np.ones((count, n))
    b[1] = 1e308
    solve = kind.module.vmap(lambda y: tilesolve.solve(a, y, general=general, errors="return"))
    x, info = map(kind.read, solve(kind.make(b)))
    assert info[:3].tolist() == [0, n + 1, 0]
    assert np.isnan(x[1]).all()
    assert_close(x[::2], 4 * b[::2])
