"""QR and least squares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, cast, overload

import numpy as np

from ._factored import Factored, read_only
from ._native import Session
from ._options import Options
from ._problem import Problem, for_each, posed, posed_with_sides, reals
from ._stack import Stack
from ._types import Arithmetic, Array, Devices, Index, QrKeywords, Sides

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MODES = ("reduced", "complete", "r", "implicit")


class LeastSquares(NamedTuple):
    """What `lstsq` returns."""

    x: Any
    residual_norm: Any
    """The length, not squared, of each column of b - a @ x: a scalar, or of shape (..., k)."""


class ImplicitQ(Factored[Array]):
    """The m x m matrix Q as Householder reflectors, from `qr(a, mode="implicit")`."""

    def __init__(self, problem: Problem, tau: Stack) -> None:
        super().__init__(problem.context, problem.stack)
        self._tau = tau

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "this ImplicitQ is tied to its devices; pickle or copy its .factors and .tau instead"
        )

    @property
    def factors(self) -> Array:
        """LAPACK's: R, and under it the reflectors. It is not a copy, so it must not change."""
        return cast("Array", read_only(self._stack.array))

    @property
    def tau(self) -> Array:
        """The reflectors' scalars, of shape (..., min(m, n)), in a new array."""
        with self._place.scope():
            return cast("Array", self._place.copy(self._tau.array[..., 0], self._tau.dtype))

    def apply(
        self, b: Sides | Sequence[Any], *, adjoint: bool = False, overwrite_b: bool = False
    ) -> Sides:
        """Q @ b, or with `adjoint`, Q^H @ b, where `b` is (m,) or (..., m, k)."""
        self._place.refuse_tracing("ImplicitQ.apply", b)
        with self._place.scope():
            a, sides = self._beside(b, overwrite_b)
            tau = self._tau if a.dtype == self._tau.dtype else self._tau.copy(a.dtype)

            def multiply(c: Stack) -> None:
                def multiply_one(session: Session, stream: int, index: Index) -> None:
                    session.unmqr(stream, bool(adjoint), a[index], tau[index], c[index])

                if not a.is_empty:
                    self._place.make_room(c.matrix_bytes)
                    for_each(self._place, self._context, c, multiply_one)

            return cast("Sides", sides.solved_by(multiply))


def _formed_q(problem: Problem, tau: Stack, columns: int) -> Any:
    place, a = problem.place, problem.stack
    rows = a.shape[-2]
    if a.is_empty:  # there are no reflectors
        identity = place.from_host(np.eye(rows, columns, dtype=a.dtype))
        return place.copy(place.xp.broadcast_to(identity, (*a.batch, rows, columns)), a.dtype)
    q = a.zeros(rows, columns)
    place.make_room(q.matrix_bytes)
    problem.for_each(
        lambda session, stream, index: session.ungqr(stream, a[index], tau[index], q[index])
    )
    return q.array


@overload
def qr(
    a: Array | Sequence[Any],
    mode: Literal["reduced", "complete"] = ...,
    **keywords: Unpack[QrKeywords],
) -> tuple[Array, Array]: ...
@overload
def qr(a: Array | Sequence[Any], mode: Literal["r"], **keywords: Unpack[QrKeywords]) -> Array: ...
@overload
def qr(
    a: Array | Sequence[Any], mode: Literal["implicit"], **keywords: Unpack[QrKeywords]
) -> tuple[ImplicitQ[Array], Array]: ...
def qr(
    a: Any,
    mode: str = "reduced",
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """Factors a = q @ r, where `a` is (..., m, n). With k = min(m, n), `mode` chooses the result:

    "reduced"   q of (..., m, k) and r of (..., k, n)
    "complete"  q of (..., m, m) and r of (..., m, n)
    "r"         r of (..., k, n) alone
    "implicit"  an ImplicitQ, which multiplies by the complete q without forming it, and that r

    See `help(tilesolve)` for the other keywords.
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'implicit', not {mode!r}")
    options = Options(overwrite_a, devices, device_memory, arithmetic)
    with posed("qr", a, options, square=False) as problem:
        place, factors = problem.place, problem.stack
        m, n = factors.shape[-2:]
        tau = factors.zeros(min(m, n), 1)
        problem.for_each(
            lambda session, stream, index: session.geqrf(stream, factors[index], tau[index])
        )
        inner = m if mode == "complete" else min(m, n)
        r = place.xp.triu(factors.array[..., :inner, :])
        if mode == "r":
            return r
        return ImplicitQ(problem, tau) if mode == "implicit" else _formed_q(problem, tau, inner), r


def lstsq(
    a: Any,
    b: Any,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> LeastSquares:
    """The x that minimizes |b - a @ x|, or if `a` is wide, the shortest x for which a @ x = b.

    `a` is (..., m, n), and `b` is (m,) or (..., m, k). `a` must have full rank: LinAlgError is
    raised if the columns depend on each other to within rounding, whatever their units.
    See `help(tilesolve)` for the keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic)
    with posed_with_sides(a, b, options) as (problem, sides):
        place, matrices = problem.place, problem.stack
        columns = sides.given.copy(matrices.dtype)
        count = columns.shape[-1]
        x = columns.zeros(matrices.shape[-1], count)

        def solve(session: Session, stream: int, index: Index) -> list[float]:
            return session.gels(stream, matrices[index], columns[index], x[index])

        if matrices.shape[-1] == 0 and not columns.is_empty:  # nothing is fitted
            norms = place.xp.linalg.norm(columns.array, None, -2)
        else:
            lengths = for_each(place, problem.context, columns, solve)
            norms = reals(place, matrices, lengths, (count,))
        sides.require_no_overflow(x.array)
        return LeastSquares(sides.arranged(x.array), sides.arranged_by_column(norms))
