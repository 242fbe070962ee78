"""The argument `a` and the keywords that every function shares, checked and made ready."""

import math
import numbers
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ._contexts import Context, context_for
from ._errors import naming_matrix, not_finite, warning_for
from ._frameworks import Place, place_of
from ._native import Doubt, Factor, Matrix, Session
from ._right_sides import RightSides, accept_beside
from ._stack import Stack
from ._symmetry import require_hermitian
from ._types import Arithmetic, Devices, DType, Index, Jitter

Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    overwrite_a: bool
    devices: Devices
    device_memory: float | None
    arithmetic: Arithmetic
    lower: bool | None = None
    jitter: Jitter = 0.0
    general: bool = False
    square: bool = True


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


def reals(
    place: Place, stack: Stack, results: dict[Index, Any], shape: Index = (), if_empty: float = 0
) -> Any:
    """The results of `for_each` as an array like the stack's, but real."""
    real = np.finfo(stack.dtype).dtype
    return place.from_host(gathered(results, stack.batch + shape, real, if_empty))


def nearest(place: Place, context: Context) -> Context:
    """The context for a mere pass over the entries, which is not worth a trip to a GPU."""
    return context_for(None, "cpu", None, None) if place.gpu is None else context


def mirror(place: Place, context: Context, stack: Stack, lower: bool) -> None:
    def mirror_one(session: Session, stream: int, index: Index) -> None:
        session.mirror(stream, stack[index], lower)

    for_each(place, nearest(place, context), stack, mirror_one)


def substitute(place: Place, context: Context, factors: Stack, lower: bool, sides: Stack) -> None:
    """Replaces the right-hand sides by the solutions."""

    def substitute_one(session: Session, stream: int, index: Index) -> None:
        session.potrs(stream, factors[index], lower, sides[index])

    for_each(place, context, sides, substitute_one)


def _require_finite(place: Place, context: Context, stack: Stack) -> None:
    def check(session: Session, stream: int, index: Index) -> None:
        if not math.isfinite(session.general_norm(stream, stack[index], True)):
            raise not_finite(index)

    for_each(place, nearest(place, context), stack, check)


class Problem:
    """`stack` is the library's to overwrite."""

    def __init__(self, place: Place, given: Stack, options: Options) -> None:
        lower, jitter = options.lower, options.jitter
        if lower not in (None, True, False):
            raise ValueError(f"lower must be True, False or None, not {lower!r}")
        self.is_jitter_automatic = isinstance(jitter, str) and jitter == "auto"
        is_amount = isinstance(jitter, numbers.Real) and not isinstance(jitter, bool)
        if not (self.is_jitter_automatic or (is_amount and 0 <= float(jitter) < math.inf)):
            raise ValueError(f"jitter must be 'auto' or a finite amount from 0 up, not {jitter!r}")
        self.place = place
        self.lower = bool(lower)
        self._doubts: list[tuple[Index, Doubt]] = []
        self.context = context_for(
            place.gpu, options.devices, options.device_memory, options.arithmetic
        )

        in_place = options.overwrite_a and given.is_writable
        self.stack = given if in_place else given.copy(place, given.dtype)
        if options.general:
            _require_finite(place, self.context, self.stack)
        elif lower is None:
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
        def noting_doubts(session: Session, stream: int, index: Index) -> Result:
            try:
                return work(session, stream, index)
            finally:
                for doubt in session.take_warnings():
                    self._doubts.append((index, doubt))

        return for_each(self.place, self.context, self.stack, noting_doubts)

    def warn(self) -> None:
        if self._doubts:
            # Past `posed`, contextlib and the public function, to its caller.
            warnings.warn(warning_for(self._doubts), stacklevel=5)

    def factor(self, of_inverse: bool = False) -> dict[Index, Factor]:
        def factor_one(session: Session, stream: int, index: Index) -> Factor:
            matrix, jitter = self.stack[index], self.jitter(index)
            return session.factor(stream, matrix, self.lower, jitter, of_inverse)

        return self.for_each(factor_one)


def _stack_of(place: Place, a: Any, dtype: DType, square: bool) -> Stack:
    if square and (a.ndim < 2 or a.shape[-1] != a.shape[-2]):
        raise ValueError(f"a must be square, of shape (..., n, n), not {tuple(a.shape)}")
    if a.ndim < 2:
        raise ValueError(f"a must be a matrix, of shape (..., m, n), not {tuple(a.shape)}")
    return Stack(place, a, dtype)


@contextmanager
def posed(a: Any, options: Options) -> Iterator[Problem]:
    """The problem, within the scope of its framework. Its warnings follow at the end."""
    place = place_of(a)
    with place.scope():
        a = place.accept(a)
        given = _stack_of(place, a, place.working_dtype(a), options.square)
        problem = Problem(place, given, options)
        yield problem
    problem.warn()


@contextmanager
def posed_with_sides(
    a: Any, b: Any, overwrite_b: bool, options: Options
) -> Iterator[tuple[Problem, RightSides]]:
    """The same, with `a` and `b` in one type."""
    place = place_of(a)
    with place.scope():
        a, b = place.accept(a), accept_beside(place, b)
        dtype = np.promote_types(place.working_dtype(a), place.working_dtype(b))
        given = _stack_of(place, a, dtype, options.square)
        sides = RightSides(place, given, b, dtype, overwrite_b)
        problem = Problem(place, given, options)
        yield problem, sides
    problem.warn()
