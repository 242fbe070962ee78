"""The factorization, and what can be had from a factor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from ._factored import Factored
from ._native import Session
from ._problem import Options, Problem, for_each, gathered, mirror, nearest, posed, substitute
from ._types import Arithmetic, Array, Devices, Index, Jitter, Sides


class Cholesky(Factored[Array]):
    """A positive definite matrix in factored form, as `cholesky` returns it.

    Results are arrays like the one that was factored. With a jitter, they are those of the matrix
    with the jitter added.
    """

    _arrays_to_keep = ".factor"

    def __init__(self, problem: Problem, of_inverse: bool) -> None:
        super().__init__(problem)
        place, a = problem.place, problem.stack
        self._lower = lower = problem.lower
        nearby = nearest(place, problem.context)

        def norm(session: Session, stream: int, index: Index) -> float:
            return session.norm(stream, a[index], lower)

        def clear_other_triangle(session: Session, stream: int, index: Index) -> None:
            session.clear_other_triangle(stream, a[index], lower)

        self._norms: dict[Index, float] = {}  # rcond needs them, and the matrices will be gone
        if not of_inverse:
            self._norms = for_each(place, nearby, a, norm)
        self._factors = problem.factor(of_inverse)
        if a.shape[-1] > 1:
            for_each(place, nearby, a, clear_other_triangle)

    @property
    def factor(self) -> Array:
        """U, where a = U^H U, or L, where a = L L^H. It is not a copy, so it must not change.

        A NumPy array is read-only; PyTorch and CuPy have no such flag.
        """
        return self._read_only_array()

    @property
    def lower(self) -> bool:
        """Whether `factor` is L. Its other triangle is zero."""
        return self._lower

    @property
    def jitter(self) -> Any:
        """What was added to the diagonal: a NumPy scalar, or an array in the batch's shape."""
        amounts = {index: factor.jitter for index, factor in self._factors.items()}
        return gathered(amounts, self._stack.batch, float)[()]

    def solve(
        self, b: Sides | Sequence[Any], overwrite_b: bool = False, check_finite: bool = True
    ) -> Sides:
        """The x for which a @ x = b, where `b` is (n,) or (..., n, k)."""
        with self._in_use_with(b, overwrite_b) as (factors, sides):
            substitute(self._place, self._context, factors, self._lower, sides.stack)
            return cast("Sides", sides.solution())

    def logdet(self) -> Array:
        """The natural logarithm of the determinant, in the batch's shape."""
        with self._place.scope():
            return self._reals({i: factor.logdet for i, factor in self._factors.items()})

    def inverse(self) -> Array:
        """With both triangles, in a new array."""
        place, lower = self._place, self._lower
        with self._in_use() as a:
            x = a.copy(place, a.dtype)
            place.make_room(x.matrix_bytes)

            def invert(session: Session, stream: int, index: Index) -> None:
                session.potri(stream, x[index], lower)

            for_each(place, self._context, x, invert)
            mirror(place, self._context, x, lower)
            return cast("Array", x.array)

    def inverse_diagonal(self) -> Array:
        """Real, of shape (..., n). Half the work of `inverse`."""

        def diagonal(_: Session, stream: int, index: Index) -> list[float]:
            return self._factors[index].inverse_diagonal(stream)

        with self._in_use() as a:
            self._place.make_room(a.matrix_bytes)
            diagonals = for_each(self._place, self._context, a, diagonal)
            return self._reals(diagonals, a.shape[-1:])

    def rcond(self) -> Array:
        """Estimates 1 over the condition number in the 1-norm, as LAPACK's pocon does."""

        def estimate(_: Session, stream: int, index: Index) -> float:
            factor, norm = self._factors[index], self._norms.get(index)
            return factor.rcond(stream, None if norm is None else norm + factor.jitter)

        with self._in_use() as a:
            return self._reals(for_each(self._place, self._context, a, estimate), if_empty=1)

    def _description(self) -> str:
        return f"{super()._description()}, lower={self.lower}"


def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Cholesky[Array]:
    """Factors a = U^H U, or with `lower`, a = L L^H.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    with posed(
        a, Options(overwrite_a, devices, device_memory, arithmetic, lower, jitter)
    ) as problem:
        return Cholesky(problem, of_inverse=False)


def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Cholesky[Array]:
    """The same as cholesky(inv(a)), in half the work. The jitter is added to `a` itself.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    with posed(
        a, Options(overwrite_a, devices, device_memory, arithmetic, lower, jitter)
    ) as problem:
        return Cholesky(problem, of_inverse=True)
