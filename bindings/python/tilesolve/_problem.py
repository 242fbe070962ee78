"""The argument `a` and the keywords that every function shares, checked and made ready."""

import math
import numbers
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ._contexts import Context, context_for
from ._errors import naming_matrix
from ._frameworks import Place
from ._native import Factor, Matrix, Session
from ._stack import Stack
from ._symmetry import require_hermitian
from ._types import Devices, DType, Index, Jitter

Result = TypeVar("Result")


def square_stack(place: Place, a: Any, dtype: DType) -> Stack:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"a must be square, of shape (..., n, n), not {tuple(a.shape)}")
    return Stack(place, a, dtype)


def for_each(
    place: Place,
    context: Context,
    stack: Stack,
    work: Callable[[Session, int, Index], Result],
) -> dict[Index, Result]:
    """Calls `work(session, stream, index)` for each matrix, unless they have no entries."""
    results: dict[Index, Result] = {}
    if not stack.is_empty:
        stream = place.stream()
        for index in np.ndindex(stack.batch):
            with naming_matrix(index), context.lock:
                results[index] = work(context.session, stream, index)
    return results


def gathered(results: dict[Index, Any], shape: Index, dtype: Any, if_empty: float = 0) -> Any:
    """The results of `for_each` as a NumPy array."""
    values = np.full(shape, if_empty, dtype)
    for index, value in results.items():
        values[index] = value
    return values


def nearest(place: Place, context: Context) -> Context:
    """The context for a mere pass over the entries, which is not worth a trip to a GPU."""
    return context_for(None, "cpu", None) if place.gpu is None else context


def mirror(place: Place, context: Context, stack: Stack, lower: bool) -> None:
    def mirror_one(session: Session, stream: int, index: Index) -> None:
        session.mirror(stream, stack[index], lower)

    for_each(place, nearest(place, context), stack, mirror_one)


def substitute(place: Place, context: Context, factors: Stack, lower: bool, sides: Stack) -> None:
    """Replaces the right-hand sides by the solutions."""

    def substitute_one(session: Session, stream: int, index: Index) -> None:
        session.potrs(stream, factors[index], lower, sides[index])

    for_each(place, context, sides, substitute_one)


class Problem:
    """`stack` is the library's to overwrite."""

    def __init__(
        self,
        place: Place,
        given: Stack,
        *,
        lower: bool | None,
        overwrite_a: bool,
        jitter: Jitter,
        devices: Devices,
        device_memory: float | None,
    ) -> None:
        if lower not in (None, True, False):
            raise ValueError(f"lower must be True, False or None, not {lower!r}")
        self.is_jitter_automatic = isinstance(jitter, str) and jitter == "auto"
        is_amount = isinstance(jitter, numbers.Real) and not isinstance(jitter, bool)
        if not (self.is_jitter_automatic or (is_amount and 0 <= float(jitter) < math.inf)):
            raise ValueError(f"jitter must be 'auto' or a finite amount from 0 up, not {jitter!r}")
        self.place = place
        self.lower = bool(lower)
        self.context = context_for(place.gpu, devices, device_memory)

        in_place = overwrite_a and given.is_writable
        self.stack = given if in_place else given.copy(place, given.dtype)
        if lower is None:
            require_hermitian(place, self.stack, place.type_name(given.array))
        self._jitter: float | Stack
        if not self.is_jitter_automatic:
            self._jitter = float(jitter)
        elif given.is_readable and not in_place:
            self._jitter = given
        else:
            self._jitter = self.stack.copy(place, given.dtype)
        if in_place:
            place.note_write(given.array)
        place.make_room(self.stack.matrix_bytes)

    def jitter(self, index: Index) -> float | Matrix:
        return self._jitter[index] if isinstance(self._jitter, Stack) else self._jitter

    def for_each(self, work: Callable[[Session, int, Index], Result]) -> dict[Index, Result]:
        return for_each(self.place, self.context, self.stack, work)

    def factor(self, of_inverse: bool = False) -> dict[Index, Factor]:
        def factor_one(session: Session, stream: int, index: Index) -> Factor:
            matrix, jitter = self.stack[index], self.jitter(index)
            return session.factor(stream, matrix, self.lower, jitter, of_inverse)

        return self.for_each(factor_one)
