"""The factorization, and what can be had from a factor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, NoReturn, cast

import numpy as np

from ._frameworks import place_of
from ._native import Session
from ._problem import Problem, for_each, gathered, mirror, nearest, square_stack, substitute
from ._right_sides import RightSides, accept_beside
from ._stack import Stack
from ._types import Array, Devices, Index, Jitter, Sides


class Cholesky(Generic[Array]):
    """A positive definite matrix in factored form, as `cholesky` returns it.

    Results are arrays like the one that was factored. With a jitter, they are those of the matrix
    with the jitter added.
    """

    def __init__(self, problem: Problem, of_inverse: bool) -> None:
        self._place = place = problem.place
        self._context = problem.context
        self._lower = lower = problem.lower
        self._stack = a = problem.stack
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
        array = self._stack.array
        if isinstance(array, np.ndarray):
            array = array.view()
            array.flags.writeable = False
        return cast("Array", array)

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
        place, lower = self._place, self._lower
        with self._in_use() as a:
            b = accept_beside(place, b)
            dtype = np.promote_types(a.dtype, place.working_dtype(b))
            sides = RightSides(place, a, b, dtype, overwrite_b)
            factors = a if dtype == a.dtype else a.copy(place, dtype)
            substitute(place, self._context, factors, lower, sides.stack)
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

    def __repr__(self) -> str:
        a = self._stack
        return (
            f"<Cholesky of a {self._place.name} array {a.shape} of {a.dtype}, lower={self.lower}>"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Cholesky is tied to its devices; pickle or copy its .factor instead")

    @contextmanager
    def _in_use(self) -> Iterator[Stack]:
        a = self._stack
        with self._place.scope():
            # The user can reach the array, and a framework may free memory that is still exported.
            now = Stack(self._place, a.array, a.dtype)
            if (now.shape, now.addresses()) != (a.shape, a.addresses()):
                raise ValueError("the factor's array has been resized or moved since it was made")
            yield a

    def _reals(self, values: dict[Index, Any], shape: Index = (), if_empty: float = 0) -> Array:
        real = np.finfo(self._stack.dtype).dtype
        array = gathered(values, self._stack.batch + shape, real, if_empty)
        return cast("Array", self._place.from_host(array)[()])


def _factor(
    a: Any,
    *,
    of_inverse: bool,
    lower: bool | None,
    overwrite_a: bool,
    jitter: Jitter,
    devices: Devices,
    device_memory: float | None,
) -> Cholesky[Any]:
    place = place_of(a)
    with place.scope():
        a = place.accept(a)
        given = square_stack(place, a, place.working_dtype(a))
        problem = Problem(
            place,
            given,
            lower=lower,
            overwrite_a=overwrite_a,
            jitter=jitter,
            devices=devices,
            device_memory=device_memory,
        )
        return Cholesky(problem, of_inverse)


def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
) -> Cholesky[Array]:
    """Factors a = U^H U, or with `lower`, a = L L^H. See `help(tilesolve)` for the keywords."""
    return _factor(
        a,
        of_inverse=False,
        lower=lower,
        overwrite_a=overwrite_a,
        jitter=jitter,
        devices=devices,
        device_memory=device_memory,
    )


def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
) -> Cholesky[Array]:
    """The same as cholesky(inv(a)), in half the work. The jitter is added to `a` itself."""
    return _factor(
        a,
        of_inverse=True,
        lower=lower,
        overwrite_a=overwrite_a,
        jitter=jitter,
        devices=devices,
        device_memory=device_memory,
    )
