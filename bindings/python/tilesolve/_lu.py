"""LU of general matrices, and determinants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, overload

import numpy as np

from ._batch import Batch
from ._factored import Factored
from ._frameworks import Place, place_of
from ._native import Session
from ._options import Options
from ._problem import Problem, for_each, gathered, nearest, posed, reals
from ._stack import Stack
from ._types import Arithmetic, Array, Devices, Errors, Index, MachineKeywords, Sides

if TYPE_CHECKING:
    from typing_extensions import Unpack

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


class LU(Factored[Array]):
    """A square matrix in factored form, as `lu` returns it.

    Results are arrays like the one that was factored.
    """

    _arrays_to_keep = ".factors and .pivots"

    def __init__(self, problem: Problem, pivoting: bool) -> None:
        super().__init__(problem.context, problem.stack)
        place, a = problem.place, problem.stack

        def norm(session: Session, stream: int, index: Index) -> float:
            return session.general_norm(stream, a[index], False)

        # rcond needs them, and the matrices will be gone.
        self._norms = for_each(place, nearest(place, problem.context), a, norm)
        self._factors = problem.for_each(
            lambda session, stream, index: session.lu(stream, a[index], pivoting)
        )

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
        with self._place.scope():
            a, sides = self._beside(b, overwrite_b)

            def substitute(x: Stack) -> None:
                def substitute_one(_: Session, stream: int, index: Index) -> None:
                    self._factors[index].getrs(stream, op, a[index], x[index])

                for_each(self._place, self._context, x, substitute_one)

            return cast("Sides", sides.solved_by(substitute))

    def slogdet(self) -> Slogdet:
        """The determinant's sign, and the natural logarithm of its magnitude."""

        def determinant(_: Session, stream: int, index: Index) -> tuple[complex, float]:
            return self._factors[index].slogdet(stream)

        with self._place.scope():
            a = self._unmoved()
            results = for_each(self._place, self._context, a, determinant)
            return _slogdet_from(self._place, a, results)

    def inverse(self) -> Array:
        """In a new array."""
        with self._place.scope():
            a = self._unmoved()
            x = a.copy(a.dtype)
            self._place.make_room(x.matrix_bytes)

            def invert(_: Session, stream: int, index: Index) -> None:
                self._factors[index].getri(stream, x[index])

            for_each(self._place, self._context, x, invert)
            return cast("Array", x.array)

    def rcond(self) -> Array:
        """Estimates 1 over the condition number in the 1-norm, as LAPACK's gecon does."""

        def estimate(_: Session, stream: int, index: Index) -> float:
            return self._factors[index].rcond(stream, self._norms[index])

        with self._place.scope():
            a = self._unmoved()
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
    with posed(a, Options(overwrite_a, devices, device_memory, arithmetic), square=True) as problem:
        return LU(problem, bool(pivoting))


@overload
def slogdet(
    a: Any,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    **keywords: Unpack[MachineKeywords],
) -> Slogdet: ...
@overload
def slogdet(
    a: Any,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    **keywords: Unpack[MachineKeywords],
) -> tuple[Slogdet, Any]: ...
def slogdet(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """The sign of a square matrix's determinant, and the natural logarithm of its magnitude.

    `a` is (..., n, n). A singular matrix gives (0, -inf), as in NumPy.
    See `help(tilesolve)` for the keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic, errors, general=True)
    place = place_of(a)
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options)
        both = batch.determinants()
        result = Slogdet(both[..., 0, 0][()], both[..., 1, 0].real[()])
    return batch.finish(result)
