"""A call that factors `a`: where its result goes, and what it has to tell afterwards."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._errors import warning_for
from ._frameworks import TYPE_NAMES, Place
from ._native import Outcome, Routine
from ._options import Options
from ._right_sides import RightSides, accept_beside
from ._runner import Runner
from ._stack import Stack, stack_of
from ._types import Index

# A computed matrix, such as an inverse, carries many roundings, so about half the digits must
# agree with its adjoint's. One that is stored in half precision may be off by its last place.
_TOLERANCES = {
    "float64": 1e-8,
    "complex128": 1e-8,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float16": 1e-3,
    "complex32": 2e-3,
    "bfloat16": 1e-2,
}

_NO_B = object()


@dataclass(frozen=True)
class Report:
    """How a call went. Each field is a NumPy scalar, or an array in the shape of `a`'s batch."""

    __module__ = "tilesolve"

    jitter: Any
    """What was added to the diagonal."""
    iterations: Any
    """Of a mixed-precision solve's refinement."""
    fell_back: Any
    """Whether that gave up, and factored in the matrix's own precision."""


class Batch:
    __slots__ = ("_b", "_jitter", "_options", "_outcome", "_shape", "_tolerance", "given", "runner")

    def __init__(self, place: Place, a: Any, options: Options, b: Any = _NO_B) -> None:
        a = place.accept(a)
        dtype = place.working_dtype(a)
        if b is not _NO_B:
            self._b = accept_beside(place, b)
            dtype = np.promote_types(dtype, place.working_dtype(self._b))
        self.given = stack_of(place, a, dtype, square=True)
        self._shape = self.given.batch
        self._options = options
        self._outcome: Outcome | None = None
        self._jitter = options.amount_of_jitter()

        lower = options.lower
        if lower not in (None, True, False):
            raise ValueError(f"lower must be True, False or None, not {lower!r}")
        self._tolerance = None
        if lower is None and not options.general:
            # The given type may be narrower than the working one, and its rounding comes along.
            self._tolerance = _TOLERANCES.get(place.type_name(a)) or _TOLERANCES[TYPE_NAMES[dtype]]
        context = options.context_for(place, self.given)
        self.runner = Runner(context, bool(lower), options.errors == "raise", options.waits(place))

    def readable(self) -> Stack:
        """`a`, or the copy that it will be worked on in anyway."""
        given = self.given
        if given.buffer is None or not given.buffer.is_readable:
            self.given = given.copy(given.dtype)
            self._options = self._options._replace(overwrite_a=True)
        return self.given

    def transform(self, routine: Routine) -> Stack:
        """For a routine whose result is like `a`."""
        given, retries = self.given, self._jitter is None
        in_place = self._options.overwrite_a and given.is_writable
        a = given.copy(given.dtype) if in_place and retries else given.regular()
        if in_place and given.is_regular:
            result = given
            self._check_before_overwriting(a)
        else:
            result = a.empty_like() if a is given or retries else a
        try:
            self._run(routine, a, None, result)
        except np.linalg.LinAlgError:
            if result is given and a is not given:
                given.assign(a)
            raise
        if in_place and result is not given:
            given.assign(result)
        return given if in_place else result

    def solve(self, routine: Routine, overwrite_b: bool) -> Any:
        sides = self._sides_of_distinct_matrices(overwrite_b)
        b = sides.given.regular()
        a, may_overwrite_a = self._matrices_to_factor()
        is_spared = self._jitter is None or (b is sides.given and not sides.in_place)
        # A failure would leave NaN in `b`. The cheaper of a second `b` and a first try averts that.
        if sides.in_place and self.runner.raises and not is_spared:
            is_spared = b.total_bytes <= a.total_bytes
            if not is_spared:
                self._run(routine, a, None, None)
        x = b.empty_like() if is_spared else b
        self._run(routine, a, b, x, may_overwrite_a)
        if not (self.runner.raises or a.batch == self._shape):
            self.runner.info = a.place.xp.broadcast_to(self.runner.info, self._shape)
        return sides.solution_from(x)

    def determinants(self) -> Any:
        """Of shape (..., 2, 1): the sign, and the logarithm."""
        a, may_overwrite_a = self._matrices_to_factor()
        place, shape = a.place, (*a.batch, 2, 1)
        if a.is_empty:
            array = place.from_host(np.full(shape, [[1], [0]], a.dtype))
        else:
            array = place.empty(shape, a.dtype)
        result = Stack(place, array, a.dtype)
        self._run(Routine.log_determinant, a, None, result, may_overwrite_a)
        return result.array

    def _sides_of_distinct_matrices(self, overwrite_b: bool) -> RightSides:
        """Where `a` has been broadcast, its one matrix is factored once."""
        given, place = self.given, self.given.place
        if given.batch and 0 in (strides := place.strides(given.array)[:-2]):
            once = tuple(slice(None) if stride else slice(1) for stride in strides)
            self.given = Stack(place, given.array[once], given.dtype)
            self._options = self._options._replace(overwrite_a=False)
        return RightSides(place, self.given, self._b, given.dtype, overwrite_b, given.batch)

    def _matrices_to_factor(self) -> tuple[Stack, bool]:
        """And whether the library may overwrite them."""
        given = self.given
        a = given.regular()
        in_place = a is given and self._options.overwrite_a and given.is_writable
        if in_place:
            self._check_before_overwriting(a)
        return a, in_place or a is not given

    def _check_before_overwriting(self, a: Stack) -> None:
        tolerance = math.inf if self._options.general else self._tolerance
        if self.runner.raises and tolerance is not None:
            self.runner.run(Routine.check, a, None, None, tolerance)
            self._tolerance = None
        a.place.note_write(self.given.array)

    def _run(
        self,
        routine: Routine,
        a: Stack,
        b: Stack | None,
        result: Stack | None,
        overwrite_a: bool = False,
    ) -> None:
        self._outcome = self.runner.run(
            routine, a, b, result, self._tolerance, self._jitter, overwrite_a
        )

    def reporter(self) -> Callable[[], Report]:
        """It keeps no array alive."""
        jitter = 0.0 if self.given.is_empty else self._jitter
        return partial(_report, self._outcome, self.given.batch, self._shape, jitter)

    def finish(self, result: Any, full_output: bool = False, tells_jitter: bool = False) -> Any:
        """Warns the public function's caller, and gives what that function is to return."""
        outcome = self._outcome
        if outcome and outcome.doubt_count:
            matrix, doubt = outcome.first_doubt
            warning = warning_for(doubt, self.given.index_of(matrix), outcome.doubt_count)
            warnings.warn(warning, stacklevel=3)
        if outcome and tells_jitter and not full_output:
            for message in _remarks(self.reporter()(), self._jitter is None):
                warnings.warn(message, RuntimeWarning, stacklevel=3)
        extras = () if self.runner.raises else (self.runner.info,)
        if full_output:
            return result, *extras, self.reporter()()
        return (result, *extras) if extras else result


def _report(outcome: Outcome | None, distinct: Index, shape: Index, jitter: float | None) -> Report:
    table = np.zeros((*shape, 3))
    if outcome and outcome.details:
        table[...] = np.frombuffer(outcome.details).reshape((*distinct, 3))
    if jitter is not None:
        table[..., 0] = jitter
    return Report(*(table[..., i].astype(kind)[()] for i, kind in enumerate((float, int, bool))))


def _remarks(report: Report, is_jitter_automatic: bool) -> list[str]:
    remarks = []
    if is_jitter_automatic and report.jitter.any():
        remarks.append(
            f"a is not positive definite, so {report.jitter.max():.3g} was added to a diagonal"
        )
    if report.fell_back.any():
        remarks.append(
            "low precision was not enough for a, so it was factored in its own precision"
        )
    return remarks
