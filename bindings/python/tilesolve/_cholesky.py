"""The factorization, and what can be had from a factor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import numpy as np

from ._batch import Batch
from ._errors import NotPositiveDefinite
from ._factored import Factored
from ._frameworks import place_of
from ._native import Routine, Session
from ._options import Options
from ._problem import for_each, nearest
from ._stack import Stack
from ._types import Arithmetic, Array, CholeskyKeywords, Devices, Errors, Index, Jitter, Sides

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _is_small(a: Stack) -> bool:
    """Whether it is cheaply had again from its factor. A larger one's norm is taken before it is
    factored, and its inverse's diagonal is found without the rest.
    """
    return a.shape[-1] <= (2048 if a.place.gpu is None else 6144)


class Cholesky(Factored[Array]):
    """A positive definite matrix in factored form, as `cholesky` returns it.

    Results are arrays like the one that was factored. With a jitter, they are those of the matrix
    with the jitter added. If it was made with errors="return", a matrix that fails gives NaN in
    `solve`, `logdet` and the inverses too, and these wait for the GPU no more than that call did.
    """

    _arrays_to_keep = ".factor"

    def __init__(self, batch: Batch, routine: Routine) -> None:
        self._runner = batch.runner
        self._is_of_inverse = routine == Routine.factor_of_inverse
        self._norms = None  # rcond needs them, and the matrices may be gone by then
        if self._runner.waits and not (_is_small(batch.given) or self._is_of_inverse):
            self._norms = self._norms_of(batch.readable())
        super().__init__(batch.runner.context, batch.transform(routine))
        self._report = batch.reporter()

    def _norms_of(self, a: Stack) -> dict[Index, float]:
        def norm(session: Session, stream: int, index: Index) -> float:
            return session.norm(stream, a[index], self.lower)

        return for_each(a.place, nearest(a.place, self._runner.context), a, norm)

    @property
    def factor(self) -> Array:
        """U, where a = U^H U, or L, where a = L L^H. It is not a copy, so it must not change.

        A NumPy array is read-only; PyTorch and CuPy have no such flag.
        """
        return self._read_only_array()

    @property
    def lower(self) -> bool:
        """Whether `factor` is L. Its other triangle is zero."""
        return self._runner.lower

    @property
    def jitter(self) -> Any:
        """What was added to the diagonal: a NumPy scalar, or an array in the batch's shape."""
        return self._report().jitter

    def solve(
        self, b: Sides | Sequence[Any], overwrite_b: bool = False, check_finite: bool = True
    ) -> Sides:
        """The x for which a @ x = b, where `b` is (n,) or (..., n, k)."""
        with self._place.scope(self._runner.waits):
            factors, sides = self._beside(b, overwrite_b)
            given = sides.given.regular()
            x = given.empty_like() if given is sides.given and not sides.in_place else given
            self._runner.run(Routine.solve_with_factor, factors.regular(), given, x)
            return cast("Sides", sides.solution_from(x))

    def logdet(self) -> Array:
        """The natural logarithm of the determinant, in the batch's shape."""
        with self._place.scope(waits=False):
            roots = self._unmoved().array.diagonal(0, -2, -1).real
            return cast("Array", 2 * self._place.xp.log(roots).sum(-1))

    def inverse(self) -> Array:
        """With both triangles, in a new array."""
        with self._place.scope(self._runner.waits):
            factors = self._unmoved().regular()
            x = factors.empty_like()
            self._runner.run(Routine.inverse_from_factor, factors, None, x)
            return cast("Array", x.array)

    def inverse_diagonal(self) -> Array:
        """Real, of shape (..., n). For a large matrix, half the work of `inverse`."""
        place, n = self._place, self._stack.shape[-1]
        if _is_small(self._stack) or not self._runner.raises:
            inverse: Any = self.inverse()
            with place.scope(waits=False):
                real = np.finfo(self._stack.dtype).dtype
                return cast("Array", place.copy(inverse.diagonal(0, -2, -1).real, real))
        with place.scope():
            a = self._unmoved()

            def diagonal(session: Session, stream: int, index: Index) -> list[float]:
                return session.inverse_diagonal(stream, a[index], self.lower)

            place.make_room(a.matrix_bytes)
            return self._reals(for_each(place, self._context, a, diagonal), (n,))

    def rcond(self) -> Array:
        """Estimates 1 over the condition number in the 1-norm, as LAPACK's pocon does."""
        with self._place.scope():
            a = self._unmoved()
            norms = self._norms_with_jitter()

            def estimate(session: Session, stream: int, index: Index) -> float:
                try:
                    return session.rcond(stream, a[index], self.lower, norms.get(index))
                except NotPositiveDefinite:  # it has failed under errors="return"
                    return np.nan

            return self._reals(for_each(self._place, self._context, a, estimate), if_empty=1)

    def _norms_with_jitter(self) -> dict[Index, float]:
        """Any that is missing is left to be estimated."""
        a = self._stack
        if self._norms is not None:
            jitter = np.asarray(self.jitter)
            return {index: norm + jitter[index] for index, norm in self._norms.items()}
        if self._is_of_inverse or not _is_small(a):
            return {}
        # Where it can be had, double precision keeps the product clear of TF32 and autocast.
        wide = a.copy(np.promote_types(a.dtype, self._place.dtype_for_integers()))
        factor = wide.array if self.lower else wide.array.conj().swapaxes(-1, -2)
        with np.errstate(all="ignore"):
            product = Stack(a.place, factor @ factor.conj().swapaxes(-1, -2), wide.dtype)
        return self._norms_of(product.regular())

    def _description(self) -> str:
        return f"{super()._description()}, lower={self.lower}"


@overload
def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    **keywords: Unpack[CholeskyKeywords],
) -> Cholesky[Array]: ...
@overload
def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    **keywords: Unpack[CholeskyKeywords],
) -> tuple[Cholesky[Array], Array]: ...
def cholesky(
    a: Any,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """Factors a = U^H U, or with `lower`, a = L L^H.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic, errors, lower, jitter)
    place = place_of(a)
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options)
        factor: Cholesky[Any] = Cholesky(batch, Routine.cholesky)
    return batch.finish(factor)


@overload
def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    **keywords: Unpack[CholeskyKeywords],
) -> Cholesky[Array]: ...
@overload
def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    **keywords: Unpack[CholeskyKeywords],
) -> tuple[Cholesky[Array], Array]: ...
def factor_of_inverse(
    a: Any,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """The same as cholesky(inv(a)), in half the work. The jitter is added to `a` itself.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic, errors, lower, jitter)
    place = place_of(a)
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options)
        factor: Cholesky[Any] = Cholesky(batch, Routine.factor_of_inverse)
    return batch.finish(factor)
