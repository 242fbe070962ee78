"""For the calls that take a batch's matrices one after another, each where it lies."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ._contexts import Context, context_for
from ._errors import naming_matrix, not_finite, warning_for
from ._frameworks import beside, place_of
from ._native import Doubt, Session
from ._options import Options
from ._place import Place
from ._right_sides import RightSides
from ._stack import Stack, stack_of
from ._types import Index

Result = TypeVar("Result")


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
    with np.errstate(over="ignore"):
        return place.from_host(gathered(results, stack.batch + shape, real, if_empty))


def nearest(place: Place, context: Context) -> Context:
    """The context for a mere pass over the entries, which is not worth a trip to a GPU."""
    return context_for(None, "cpu", None, None) if place.gpu is None else context


def _require_finite(place: Place, context: Context, stack: Stack) -> None:
    def check(session: Session, stream: int, index: Index) -> None:
        if not math.isfinite(session.general_norm(stream, stack[index], True)):
            raise not_finite(index)

    for_each(place, nearest(place, context), stack, check)


class Problem:
    """`stack` is the library's to overwrite."""

    def __init__(self, place: Place, given: Stack, options: Options) -> None:
        self.place = place
        self.options = options
        self._doubts: list[tuple[Index, Doubt]] = []
        self.context = options.context_for(place, given)
        in_place = options.overwrite_a and given.is_writable
        self.stack = given if in_place else given.copy(given.dtype)
        _require_finite(place, self.context, self.stack)
        if in_place:
            place.note_write(given.array)
        place.make_room(self.stack.matrix_bytes)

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
            index, doubt = self._doubts[0]
            warnings.warn(warning_for(doubt, index, len(self._doubts)), stacklevel=5)


@contextmanager
def posed(name: str, a: Any, options: Options, square: bool) -> Iterator[Problem]:
    """The problem, within the scope of its framework. Its warnings follow at the end."""
    place = place_of(a)
    place.refuse_tracing(name, a)
    with place.scope():
        a = place.accept(a)
        given = stack_of(place, a, place.working_dtype(a), square)
        problem = Problem(place, given, options)
        yield problem
    problem.warn()


@contextmanager
def posed_with_sides(a: Any, b: Any, options: Options) -> Iterator[tuple[Problem, RightSides]]:
    """The same for any shape, with `a` and `b` in one type."""
    place = place_of(a)
    place.refuse_tracing("lstsq", a, b)
    with place.scope():
        a, b = place.accept(a), beside(place, b).accept(b)
        dtype = place.working_dtype(a, b)
        given = stack_of(place, a, dtype, square=False)
        sides = RightSides(given, b, dtype, overwrite=False)
        problem = Problem(place, given, options)
        yield problem, sides
    problem.warn()
