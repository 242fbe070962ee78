"""The `b` of a solve, arranged as one matrix of columns for each matrix of `a`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._frameworks import Place, place_of
from ._stack import Stack
from ._types import DType, Index


def accept_beside(place: Place, b: Any) -> Any:
    """Nothing moves between frameworks or devices unasked."""
    other = place_of(b)
    if other.name != place.name:
        raise TypeError(f"a is a {place.name} array, so b must be one, not a {type(b).__name__}")
    if other.gpu != place.gpu:
        a_is, b_is = ("the host" if p.gpu is None else f"GPU {p.gpu}" for p in (place, other))
        raise ValueError(f"a is on {a_is}, but b is on {b_is}")
    return other.accept(b)


class RightSides:
    """Where `a` is broadcast, the batch of `b` becomes more columns, for one call to solve."""

    def __init__(
        self,
        place: Place,
        a: Stack,
        b: Any,
        dtype: DType,
        overwrite: bool,
        whole: Index | None = None,
    ) -> None:
        """`whole` is the batch of the argument `a`, if the stack has only its distinct matrices."""
        whole = a.batch if whole is None else whole
        self._xp = place.xp
        self._b = b
        columns = b[:, None] if b.ndim == 1 else b
        n = a.shape[-2]
        try:
            if b.ndim == 0 or columns.shape[-2] != n:
                raise ValueError
            batch = tuple(columns.shape[:-2])
            if batch != whole:
                batch = np.broadcast_shapes(whole, batch)
        except ValueError:
            raise ValueError(
                f"for a of shape {whole + a.shape[-2:]}, b must be ({n},) or (..., {n}, k) "
                f"with a batch that broadcasts, not {tuple(b.shape)}"
            ) from None

        padded = (1,) * (len(batch) - len(a.batch)) + a.batch
        self._shared: tuple[int, ...] = ()
        if batch != padded:
            self._shared = tuple(axis for axis, size in enumerate(batch) if size != padded[axis])
        self._after_rows = tuple(range(-1 - len(self._shared), -1))
        self._shape = (*batch, *columns.shape[-2:])
        if tuple(columns.shape) != self._shape:
            columns = self._xp.broadcast_to(columns, self._shape)
            overwrite = False
        if self._shared:
            columns = self._xp.moveaxis(columns, self._shared, self._after_rows)
            overwrite = False
        self._moved_shape = tuple(columns.shape)
        count = math.prod(self._moved_shape[-1 - len(self._shared) :])
        if self._moved_shape != (*a.batch, n, count):
            columns = columns.reshape((*a.batch, n, count))

        self.given = Stack(place, columns, dtype)
        self.in_place = overwrite and self.given.is_writable and not self.given.may_overlap(a)
        if self.in_place:
            place.note_write(b)

    def solution_from(self, columns: Stack) -> Any:
        """In the form of `b`, and if that is to be overwritten, in it."""
        if not self.in_place:
            return self.arranged(columns.array)
        if columns is not self.given:
            self.given.assign(columns)
        return self._b

    def solved_by(self, solve: Callable[[Stack], object]) -> Any:
        """For a `solve` that works in place, and does not look for overflow itself."""
        was_finite = self._are_finite(self.given.array) if self.in_place else None
        x = self.given if self.in_place else self.given.copy(self.given.dtype)
        solve(x)
        self.require_no_overflow(x.array, was_finite)
        return self.solution_from(x)

    def _are_finite(self, columns: Any) -> Any:
        return self._xp.isfinite(columns).all(-2)

    def require_no_overflow(self, x: Any, was_finite: Any = None) -> None:
        """A column of `x` may hold a NaN or an infinity only if that of `b` did."""
        is_finite = self._are_finite(x)
        if bool(is_finite.all()):
            return
        if was_finite is None:
            was_finite = self._are_finite(self.given.array)
        if bool((was_finite & ~is_finite).any()):
            raise np.linalg.LinAlgError(
                "the solution overflows in this precision, or a step towards it does; "
                "scale b down, or the matrix up"
            )

    def arranged(self, columns: Any) -> Any:
        """Takes an array like the stack's, with any number of rows, back to the form of `b`."""
        shape = list(self._moved_shape)
        shape[-2 - len(self._shared)] = columns.shape[-2]
        x = columns if list(columns.shape) == shape else columns.reshape(tuple(shape))
        if self._shared:
            x = self._xp.moveaxis(x, self._after_rows, self._shared)
        return x[..., 0] if self._b.ndim == 1 else x

    def arranged_by_column(self, values: Any) -> Any:
        """The same for one value to a column."""
        x = self.arranged(values[..., None, :])
        return (x[..., 0] if self._b.ndim == 1 else x[..., 0, :])[()]
