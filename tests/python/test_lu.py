"""General square matrices, against NumPy and SciPy."""

import gc

import numpy as np
import pytest
import scipy.linalg
from support import MUTABLE_KINDS, adjoint, assert_close, general, only, random, wide

import tilesolve

GENERAL_CALLS = {
    "inv": lambda a, **keywords: tilesolve.inv(a, general=True, **keywords),
    "solve": lambda a, **keywords: tilesolve.solve(a, a[..., :1], general=True, **keywords),
    "lu": tilesolve.lu,
    "slogdet": tilesolve.slogdet,
    "qr": tilesolve.qr,
    "lstsq": lambda a, **keywords: tilesolve.lstsq(a, a[..., :1], **keywords),
}


def check_slogdet(kind, result, like, a):
    sign, logabsdet = np.linalg.slogdet(wide(a))
    kind.check(result.sign, like, sign)
    kind.check(result.logabsdet, like, logabsdet, np.finfo(a.dtype).dtype)


@pytest.mark.parametrize("order", "CF")
def test_every_result_is_right_and_the_input_is_kept(kind, dtype, order):
    a, b = general(150, 150, dtype), random((150, 3), dtype)
    their_a, their_b = kind.make(a.copy(order)), kind.make(b)
    inverse = np.linalg.inv(wide(a))

    kind.check(tilesolve.inv(their_a, general=True), their_a, inverse)
    kind.check(tilesolve.solve(their_a, their_b, general=True), their_a, inverse @ b)
    check_slogdet(kind, tilesolve.slogdet(their_a), their_a, a)
    lu = tilesolve.lu(their_a)
    kind.check(lu.inverse(), their_a, inverse)
    kind.check(lu.solve(their_b[:, 0]), their_a, inverse @ b[:, 0])
    for spellings, matrix in (
        (("N", 0), inverse),
        (("T", 1), inverse.T),
        (("C", 2), adjoint(inverse)),
    ):
        for trans in spellings:
            kind.check(lu.solve(their_b, trans), their_a, matrix @ b)
    check_slogdet(kind, lu.slogdet(), their_a, a)

    factors, pivots = scipy.linalg.lu_factor(wide(a))
    kind.check(lu.factors, their_a, factors)
    np.testing.assert_array_equal(kind.read(lu.pivots), pivots)
    gecon = scipy.linalg.get_lapack_funcs("gecon", [factors])
    expected = gecon(factors, np.linalg.norm(wide(a), 1))[0]
    assert float(lu.rcond()) == pytest.approx(expected, rel=1e-3)

    np.testing.assert_array_equal(kind.read(their_a), a)
    np.testing.assert_array_equal(kind.read(their_b), b)


def test_batches_broadcast_and_types_are_promoted(kind):
    a, b = general(6, 6, np.float32, (2, 1)), random((3, 6, 4), np.complex64)
    their_a, their_b = kind.make(a), kind.make(b)
    x = np.linalg.solve(wide(a), b)
    kind.check(tilesolve.inv(their_a, general=True), their_a, np.linalg.inv(wide(a)))
    kind.check(tilesolve.solve(their_a, their_b, general=True), their_b, x)
    check_slogdet(kind, tilesolve.slogdet(their_a), their_a, a)
    lu = tilesolve.lu(their_a)
    kind.check(lu.solve(their_b), their_b, x)
    assert (lu.pivots.shape, lu.rcond().shape) == ((2, 1, 6), (2, 1))


def test_without_pivoting_no_row_moves(kind):
    a = kind.make([[1.0, 2.0], [4.0, 3.0]])
    lu = tilesolve.lu(a, pivoting=False)
    kind.check(lu.factors, a, [[1, 2], [4, -5]])
    assert kind.read(lu.pivots).tolist() == [0, 1]
    kind.check(lu.solve(a), a, np.eye(2))
    with pytest.raises(np.linalg.LinAlgError, match="needs pivoting"):
        tilesolve.lu(kind.make([[0.0, 1.0], [1.0, 0.0]]), pivoting=False)


@only(*MUTABLE_KINDS)
def test_overwriting_returns_the_array_itself(kind):
    a, b = general(150, 150), random((150, 2))
    their_a, their_b = kind.make(a), kind.make(b)
    assert tilesolve.solve(their_a, their_b, overwrite_b=True, general=True) is their_b
    kind.check(their_b, their_b, np.linalg.solve(a, b))
    assert tilesolve.inv(their_a, overwrite_a=True, general=True) is their_a
    kind.check(their_a, their_a, np.linalg.inv(a))
    lu = tilesolve.lu(their_a, overwrite_a=True)
    np.testing.assert_array_equal(kind.read(lu.factors), kind.read(their_a))


def test_a_singular_matrix_is_named_and_has_a_determinant(kind, dtype):
    a = general(150, 150, dtype, (2,))
    a[1, :, 139] = 0
    given = kind.make(a)
    for name in "inv", "solve", "lu":
        with pytest.raises(np.linalg.LinAlgError, match=r"singular.*column 140.*a\[1\]"):
            GENERAL_CALLS[name](given)
    sign, logabsdet = map(kind.read, tilesolve.slogdet(given))
    assert (sign[1], logabsdet[1]) == (0, -np.inf)
    assert_close(logabsdet[0], np.linalg.slogdet(wide(a[0]))[1])


def test_overflow_is_an_error():
    with pytest.raises(np.linalg.LinAlgError, match="overflow"):
        tilesolve.slogdet([[1e308, 1e308], [-1e308, 1e308]])
    with pytest.raises(np.linalg.LinAlgError, match="inverse is not finite"):
        tilesolve.inv([[1e-200, 1], [0, 1e-200]], general=True)


@pytest.mark.parametrize("name", GENERAL_CALLS)
@pytest.mark.parametrize("entry", [np.nan, -np.inf, complex(0, np.nan)])
def test_an_entry_that_is_not_finite_is_refused_before_any_work(kind, name, entry):
    a = general(150, 150, type(entry), (2,))
    a[1, 3, 140] = entry
    given = kind.make(a)
    with pytest.raises(ValueError, match=r"a\[1\] holds a NaN or an infinity"):
        GENERAL_CALLS[name](given, overwrite_a=True)
    np.testing.assert_array_equal(kind.read(given), a)


def test_empty_matrices(kind):
    a = kind.make(np.zeros((2, 0, 0)))
    assert tilesolve.inv(a, general=True).shape == (2, 0, 0)
    lu = tilesolve.lu(a)
    for result in tilesolve.slogdet(a), lu.slogdet():
        assert [kind.read(part).tolist() for part in result] == [[1, 1], [0, 0]]
    assert lu.pivots.shape == (2, 0)
    assert lu.solve(kind.make(np.zeros((0, 3)))).shape == (2, 0, 3)


def test_refusals_say_how_to_ask_for_the_general_method():
    with pytest.raises(ValueError, match=r"not symmetric.*general=True"):
        tilesolve.inv([[1, 2], [0, 1]])
    with pytest.raises(ValueError, match="general=True"):
        tilesolve.inv([[1, 2], [0, 1]], assume_a="gen")


@pytest.mark.parametrize(
    "keywords", [{"lower": False}, {"jitter": "auto"}, {"jitter": 1}, {"mixed_precision": True}]
)
def test_keywords_for_definite_matrices_are_refused(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} is for positive definite"):
        tilesolve.solve([[1.0]], [1.0], general=True, **keywords)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="must be square"):
        tilesolve.lu(np.ones((2, 3)))
    with pytest.raises(ValueError, match="general must be"):
        tilesolve.inv([[1.0]], general="no")
    with pytest.raises(ValueError, match="pivoting must be"):
        tilesolve.lu([[1.0]], pivoting="none")
    for trans in "H", 3, True, None:
        with pytest.raises(ValueError, match="trans must be"):
            tilesolve.lu([[1.0]]).solve([1.0], trans)


def test_an_lu_keeps_its_own_array_and_context():
    a = general(150, 150)
    lu = tilesolve.lu(a.copy(), overwrite_a=True)
    tilesolve.clear_cache()
    gc.collect()
    assert_close(lu.solve(a), np.eye(150))
    assert not lu.factors.flags.writeable
    assert repr(lu) == "<LU of a NumPy array (150, 150) of float64>"
