"""The memory of a solve's `b`: whether the work may be done in it, and how x comes back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._columns import Columns
from ._stack import Stack
from ._types import DType, Index


class RightSides(Columns):
    def __init__(
        self, a: Stack, b: Any, dtype: DType, overwrite: bool, whole: Index | None = None
    ) -> None:
        super().__init__(a.place.xp, a.shape, b, whole)
        self.given = given = Stack(a.place, self.array, dtype)
        self.in_place = (
            overwrite and self.is_b_itself and given.is_writable and not given.may_overlap(a)
        )
        if self.in_place:
            a.place.note_write(b)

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
