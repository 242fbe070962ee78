"""LU of general matrices, and determinants."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, overload

import numpy as np

from ._algebra import algebra_of
from ._batch import Batch
from ._factored import Factored, read_only
from ._frameworks import place_of
from ._native import LuFactors, Session
from ._options import Options
from ._place import Place
from ._problem import Problem, for_each, gathered, nearest, posed, reals
from ._stack import Stack
from ._step import Step, step_for
from ._stored import restored, state_of
from ._traced import TracedCall
from ._types import Arithmetic, Array, Devices, Errors, Index, MachineKeywords, Sides

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OPS = ("N", "T", "C")  # in the order of the library's Op, and of SciPy's numbers


class Slogdet(NamedTuple):
    """The determinant is sign * exp(logabsdet). Both are in the batch's shape."""

    sign: Any
    """1 or -1, or complex and of magnitude 1. For a singular matrix, 0."""
    logabsdet: Any


def _unpacked(both: Any) -> Slogdet:
    return Slogdet(both[..., 0, 0][()], both[..., 1, 0].real[()])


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

    __module__ = "tilesolve"

    def __init__(self, problem: Problem, pivoting: bool) -> None:
        super().__init__(problem.context, problem.stack)
        self._step = step_for(problem.options)
        place, a = problem.place, problem.stack

        def norm(session: Session, stream: int, index: Index) -> float:
            return session.general_norm(stream, a[index], False)

        # rcond needs them, and the matrices will be gone.
        self._norms = for_each(place, nearest(place, problem.context), a, norm)
        self._factors = problem.for_each(
            lambda session, stream, index: session.lu(stream, a[index], pivoting)
        )

    def __getstate__(self) -> dict[str, Any]:
        ipiv = {index: factors.ipiv for index, factors in self._factors.items()}
        return state_of(self._unmoved().array, self._step, ipiv=ipiv, norms=self._norms)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._adopt(*restored(state), state)

    def __deepcopy__(self, memo: dict[int, Any]) -> LU[Array]:
        twin: LU[Array] = object.__new__(LU)
        state = copy.deepcopy(self.__getstate__(), memo)
        twin._adopt(state["array"], self._step, state)  # with its GPU ids
        return twin

    def _adopt(self, array: Any, step: Step, state: dict[str, Any]) -> None:
        place = place_of(array)
        with place.scope():
            a = Stack(place, array, place.working_dtype(array)).readable()
            super().__init__(step.options().context_for(place, a), a)
            self._step, self._norms = step, state["norms"]

            def adopt(session: Session, stream: int, index: Index) -> LuFactors:
                return session.adopt_lu(stream, a[index], state["ipiv"][index])

            self._factors = for_each(place, self._context, a, adopt)

    @property
    def factors(self) -> Array:
        """U, and under it L without its unit diagonal. It is not a copy, so it must not change."""
        return cast("Array", read_only(self._stack.array))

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
        self._place.refuse_tracing("LU.solve", b)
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
    options = Options(overwrite_a, devices, device_memory, arithmetic)
    with posed("lu", a, options, square=True) as problem:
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
    if options.is_traced(place, a):
        algebra = algebra_of(place)
        with algebra.scope():
            call = TracedCall(algebra, options, a)
            return call.finish(_unpacked(call.transform("log_determinant")))
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options)
        result = _unpacked(batch.determinants())
    return batch.finish(result)
