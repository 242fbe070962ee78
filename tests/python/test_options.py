"""Jitter, mixed precision, the arithmetic, how they are reported, and SciPy's arguments."""

import warnings

import numpy as np
import pytest
from support import assert_close, only, positive_definite, random

import tilesolve

REFINING = {"mixed_precision": True, "arithmetic": "native"}


def test_a_fixed_jitter(kind):
    a, b = positive_definite(9), random((9,))
    given, inverse = kind.make(a), np.linalg.inv(a + 2 * np.eye(9))
    x, report = tilesolve.inv(given, jitter=2, full_output=True)
    kind.check(x, given, inverse)
    assert report == tilesolve.Report(jitter=2, iterations=0, fell_back=False)
    for mixed in False, True:
        x = tilesolve.solve(given, kind.make(b), jitter=2, mixed_precision=mixed)
        kind.check(x, given, inverse @ b)
    kind.check(
        tilesolve.factor_of_inverse(given, jitter=2).inverse(), given, np.linalg.inv(inverse)
    )


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("lower", [False, True])
def test_an_automatic_jitter_is_the_least_that_works_for_each_matrix(kind, lower, overwrite):
    good = positive_definite(9, np.complex128)
    bad = good - (np.linalg.eigvalsh(good)[0] + 2e-5) * np.eye(9)
    a = np.stack([good, bad])
    expected = np.array([0, 1e-4 * bad.diagonal().real.mean()])
    keywords = {"jitter": "auto", "lower": lower, "overwrite_a": overwrite}

    factor = tilesolve.cholesky(kind.make(a), **keywords)
    assert_close(factor.jitter, expected)
    f = kind.read(factor.factor)
    f = f if lower else f.conj().mT
    assert_close(f @ f.conj().mT, a + expected[:, None, None] * np.eye(9))
    assert_close(tilesolve.inv(kind.make(a), full_output=True, **keywords)[1].jitter, expected)
    with pytest.warns(RuntimeWarning, match=f"{expected[1]:.3g} was added"):
        tilesolve.solve(kind.make(a), kind.make(np.ones(9)), **keywords)


def test_an_automatic_jitter_that_fails_restores_the_matrix(kind):
    a = np.array([[1.0, 2], [2, 1]])
    given = kind.make(a)
    with pytest.raises(tilesolve.NotPositiveDefinite, match="even with a jitter"):
        tilesolve.inv(given, jitter="auto", overwrite_a=True)
    np.testing.assert_array_equal(kind.read(given), a)


@pytest.mark.parametrize("precision", [np.float64, np.complex128])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_mixed_precision_reaches_full_accuracy(kind, precision, orders):
    a, b = positive_definite(200, precision), random((200, 2), precision)
    given = kind.make(a.copy(orders[0]))
    x, report = tilesolve.solve(given, kind.make(b.copy(orders[1])), **REFINING, full_output=True)
    kind.check(x, given, np.linalg.solve(a, b))
    assert report.iterations > 0
    assert not report.fell_back


def test_mixed_precision_says_when_it_falls_back(kind):
    rotation = np.linalg.qr(random((200, 200)))[0]
    a = (rotation * np.logspace(0, -13, 200)) @ rotation.T
    b = random((200,))
    given = kind.make(a)
    x, report = tilesolve.solve(given, kind.make(b), **REFINING, full_output=True)
    assert report.fell_back
    x = kind.read(x)
    assert np.abs(a @ x - b).max() <= 1e-15 * np.abs(x).max()
    np.testing.assert_array_equal(kind.read(given), a)
    with pytest.warns(RuntimeWarning, match="low precision was not enough"):
        tilesolve.solve(given, kind.make(b), **REFINING)


@only("torch-cuda")
def test_a_gpu_does_not_refine_where_the_plain_solve_is_faster(kind):
    a, b = positive_definite(300), random((300,))
    given = kind.make(a)
    x, report = tilesolve.solve(given, kind.make(b), mixed_precision=True, full_output=True)
    kind.check(x, given, np.linalg.solve(a, b))
    assert (report.iterations, report.fell_back) == (0, False)


@pytest.mark.parametrize("call", [tilesolve.cholesky, tilesolve.factor_of_inverse])
def test_a_factor_reports_its_jitter_without_a_warning(call):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert call(np.ones((2, 2)), jitter="auto").jitter == 1e-10


def test_scipys_arguments_in_scipys_order():
    a, b = positive_definite(5), random((5,))
    x = np.linalg.solve(a, b)
    factor = tilesolve.cholesky(np.tril(a), True, False, False)
    assert_close(factor.factor, np.linalg.cholesky(a))
    assert_close(factor.solve(b, check_finite=False), x)
    assert_close(tilesolve.solve(a, b, assume_a="pos", check_finite=False), x)
    assert tilesolve.solve(np.tril(a), b, True, False, True, False) is b
    assert_close(b, x)
    inverse = np.linalg.inv(a)
    assert tilesolve.inv(a, True, False, assume_a="positive definite") is a
    assert_close(a, inverse)
    with pytest.raises(ValueError, match="NaN"):
        tilesolve.cholesky([[np.nan]], check_finite=False)


@pytest.mark.parametrize(
    "call",
    [
        tilesolve.inv,
        lambda a, **keywords: tilesolve.inv(a, general=True, **keywords),
        lambda a, **keywords: tilesolve.solve(a, a[:, :20], **keywords),
        lambda a, **keywords: tilesolve.cholesky(a, **keywords).inverse(),
        lambda a, **keywords: tilesolve.factor_of_inverse(a, **keywords).factor,
        lambda a, **keywords: tilesolve.lstsq(a, a[:, :20], **keywords).x,
    ],
)
def test_residues_round_differently_and_are_as_right(kind, call):
    a = kind.make(positive_definite(150))
    auto, native, residues = (
        kind.read(call(a, arithmetic=name)) for name in ("auto", "native", "residues")
    )
    np.testing.assert_array_equal(auto, native)  # the matrix is small
    assert not np.array_equal(residues, native)
    assert_close(residues, native)


@pytest.mark.parametrize("name", ["int8", True, ["native"]])
def test_an_unknown_arithmetic_is_refused(name):
    with pytest.raises(ValueError, match="arithmetic must be 'auto', 'native' or 'residues', not"):
        tilesolve.inv(np.eye(2), arithmetic=name)
