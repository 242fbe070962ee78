"""LU of general matrices, and determinants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from ._factored import Factored
from ._frameworks import Place
from ._native import LuFactors, Session
from ._problem import Options, Problem, for_each, gathered, nearest, posed, reals
from ._stack import Stack
from ._types import Arithmetic, Array, Devices, Index, Sides

_OPS = ("N", "T", "C")  # in the order of the library's Op, and of SciPy's numbers


class Slogdet(NamedTuple):
    """The determinant is sign * exp(logabsdet). Both are in the batch's shape."""

    sign: Any
    """1 or -1, or complex and of magnitude 1. For a singular matrix, 0."""
    logabsdet: Any


def _slogdet_from(place: Place, a: Stack, results: dict[Index, tuple[complex, float]]) -> Slogdet:
    is_complex = a.dtype.kind == "c"
    signs = {index: sign if is_complex else sign.real for index, (sign, _) in results.items()}
    logs = {index: log for index, (_, log) in results.items()}
    sign = place.from_host(gathered(signs, a.batch, a.dtype, if_empty=1))
    return Slogdet(sign[()], reals(place, a, logs)[()])


def _factors_of(problem: Problem, pivoting: bool = True) -> dict[Index, LuFactors]:
    return problem.for_each(
        lambda session, stream, index: session.lu(stream, problem.stack[index], pivoting)
    )


def invert_general(problem: Problem) -> None:
    def invert(session: Session, stream: int, index: Index) -> None:
        a = problem.stack[index]
        session.lu(stream, a, True).getri(stream, a)

    problem.for_each(invert)


def solve_general(problem: Problem, sides: Stack) -> None:
    factors = _factors_of(problem)

    def substitute(_: Session, stream: int, index: Index) -> None:
        factors[index].getrs(stream, _OPS.index("N"), problem.stack[index], sides[index])

    for_each(problem.place, problem.context, sides, substitute)


class LU(Factored[Array]):
    """A square matrix in factored form, as `lu` returns it.

    Results are arrays like the one that was factored.
    """

    _arrays_to_keep = ".factors and .pivots"

    def __init__(self, problem: Problem, pivoting: bool) -> None:
        super().__init__(problem)
        place, a = problem.place, problem.stack

        def norm(session: Session, stream: int, index: Index) -> float:
            return session.general_norm(stream, a[index], False)

        # rcond needs them, and the matrices will be gone.
        self._norms = for_each(place, nearest(place, problem.context), a, norm)
        self._factors = _factors_of(problem, pivoting)

    @property
    def factors(self) -> Array:
        """U, and under it L without its unit diagonal. It is not a copy, so it must not change."""
        return self._read_only_array()

    @property
    def pivots(self) -> Array:
        """Of shape (..., n): row i was swapped with row pivots[i], from 0 as in SciPy."""
        ipiv = {index: factors.ipiv for index, factors in self._factors.items()}
        rows = gathered(ipiv, self._stack.shape[:-1], np.int32) - 1
        with self._place.scope():
            return cast("Array", self._place.from_host(rows))

    def solve(
        self,
        b: Sides | Sequence[Any],
        trans: Literal["N", "T", "C", 0, 1, 2] = "N",
        overwrite_b: bool = False,
        check_finite: bool = True,
    ) -> Sides:
        """The x for which a @ x = b, where `b` is (n,) or (..., n, k).

        `trans` "T" or 1 solves with the transpose of `a`, and "C" or 2 with its adjoint.
        """
        if isinstance(trans, bool) or trans not in (*_OPS, 0, 1, 2):
            raise ValueError(f"trans must be 'N', 'T' or 'C', or 0, 1 or 2, not {trans!r}")
        op = _OPS.index(trans) if isinstance(trans, str) else int(trans)
        with self._in_use_with(b, overwrite_b) as (a, sides):

            def substitute(_: Session, stream: int, index: Index) -> None:
                self._factors[index].getrs(stream, op, a[index], sides.stack[index])

            for_each(self._place, self._context, sides.stack, substitute)
            return cast("Sides", sides.solution())

    def slogdet(self) -> Slogdet:
        """The determinant's sign, and the natural logarithm of its magnitude."""

        def determinant(_: Session, stream: int, index: Index) -> tuple[complex, float]:
            return self._factors[index].slogdet(stream)

        with self._in_use() as a:
            results = for_each(self._place, self._context, a, determinant)
            return _slogdet_from(self._place, a, results)

    def inverse(self) -> Array:
        """In a new array."""
        with self._in_use() as a:
            x = a.copy(self._place, a.dtype)
            self._place.make_room(x.matrix_bytes)

            def invert(_: Session, stream: int, index: Index) -> None:
                self._factors[index].getri(stream, x[index])

            for_each(self._place, self._context, x, invert)
            return cast("Array", x.array)

    def rcond(self) -> Array:
        """Estimates 1 over the condition number in the 1-norm, as LAPACK's gecon does."""

        def estimate(_: Session, stream: int, index: Index) -> float:
            return self._factors[index].rcond(stream, self._norms[index])

        with self._in_use() as a:
            estimates = for_each(self._place, self._context, a, estimate)
            return self._reals(estimates, if_empty=1)


def lu(
    a: Array | Sequence[Any],
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    pivoting: bool = True,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> LU[Array]:
    """Factors P a = L U, where `a` is (..., n, n). See `help(tilesolve)` for the keywords.

    `pivoting=False` swaps no rows, which is stable only for some matrices, such as diagonally
    dominant ones. A pivot that is exactly zero raises LinAlgError.
    """
    if pivoting not in (True, False):
        raise ValueError(f"pivoting must be True or False, not {pivoting!r}")
    with posed(
        a, Options(overwrite_a, devices, device_memory, arithmetic, general=True)
    ) as problem:
        return LU(problem, bool(pivoting))


def slogdet(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Slogdet:
    """The sign of a square matrix's determinant, and the natural logarithm of its magnitude.

    `a` is (..., n, n). A singular matrix gives (0, -inf), as in NumPy.
    See `help(tilesolve)` for the keywords.
    """
    with posed(
        a, Options(overwrite_a, devices, device_memory, arithmetic, general=True)
    ) as problem:
        results = problem.for_each(
            lambda session, stream, index: session.slogdet(stream, problem.stack[index])
        )
        return _slogdet_from(problem.place, problem.stack, results)
