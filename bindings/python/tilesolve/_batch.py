"""A call that factors `a`: where its result goes, and what it has to tell afterwards."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._algebra import algebra_of
from ._errors import warning_for
from ._frameworks import beside
from ._jitter import with_jitter
from ._native import Outcome, Routine
from ._options import Options
from ._place import WORKING_DTYPES, Place
from ._right_sides import RightSides
from ._runner import Runner
from ._stack import Stack, require_matrices, without_repeats

_ON_FACTORS = Routine.solve_with_factor, Routine.forward_substitution


@dataclass(frozen=True)
class Report:
    """How a call went. Each field is a NumPy scalar, or an array in the shape of `a`'s batch.

    After a call that is traced or differentiated, they are arrays like `a`.
    """

    __module__ = "tilesolve"

    jitter: Any
    """What was added to the diagonal. After an array or a relative one, an array like `a`."""
    iterations: Any
    """Of a mixed-precision solve's refinement."""
    fell_back: Any
    """Whether that gave up, and factored in the matrix's own precision."""


class Batch:
    __slots__ = (
        "_added", "_b", "_jitter", "_options", "_outcome", "_shape", "_tolerance", "given", "runner"
    )  # fmt: skip

    def __init__(self, place: Place, a: Any, options: Options, *b: Any) -> None:
        a = place.accept(a)
        name = given_name = place.type_name(a)
        if b:
            self._b = beside(place, b[0]).accept(b[0])
            name = place.working_type(a, self._b)
        elif name not in WORKING_DTYPES:
            name = place.working_type(a)
        dtype = WORKING_DTYPES[name]
        require_matrices(a.shape, square=True)
        self.given = Stack(place, a, dtype)
        self._shape = self.given.batch
        self._tolerance = options.tolerance_for(given_name, name)
        self._outcome: Outcome | None = None
        self._added = None
        if options.has_varying_jitter():
            algebra = algebra_of(place)
            a, self._added = with_jitter(algebra, algebra.cast(a, name), options)
            self.given = Stack(place, a, dtype)
            options = options._replace(jitter=0.0, overwrite_a=True)
        self._jitter = options.amount_of_jitter()
        self._options = options
        self.runner = Runner(options.context_for(place, self.given), place, options)

    def readable(self) -> Stack:
        """`a`, or the copy that it will be worked on in anyway."""
        given, self.given = self.given, self.given.readable()
        if self.given is not given:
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
        if sides.in_place and self.runner.raises and not is_spared and routine not in _ON_FACTORS:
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
        given = self.given
        if (distinct := without_repeats(given.place, given.array)) is not given.array:
            self.given = Stack(given.place, distinct, given.dtype)
            self._options = self._options._replace(overwrite_a=False)
        return RightSides(self.given, self._b, given.dtype, overwrite_b, given.batch)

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

    def jitter(self) -> Any:
        """What the library has added: a float if it is the same for all."""
        return self.report().jitter if self._jitter is None else self._jitter

    def all_jitter(self) -> Any:
        return self.jitter() if self._added is None else self._added

    def report(self) -> Report:
        table = np.zeros((*self._shape, 3))
        if self._outcome and self._outcome.details:
            table[...] = np.frombuffer(self._outcome.details).reshape((*self.given.batch, 3))
        if self._jitter is not None and not self.given.is_empty:
            table[..., 0] = self._jitter
        jitter = table[..., 0][()] if self._added is None else self._added
        return Report(jitter, table[..., 1].astype(int)[()], table[..., 2].astype(bool)[()])

    def warn(self, tells_jitter: bool) -> None:
        """Past `finish` and the public function, to its caller."""
        outcome = self._outcome
        if outcome and outcome.doubt_count:
            matrix, doubt = outcome.first_doubt
            warning = warning_for(doubt, self.given.index_of(matrix), outcome.doubt_count)
            warnings.warn(warning, stacklevel=4)
        if outcome and tells_jitter:
            for message in _remarks(self.report(), self._jitter is None):
                warnings.warn(message, RuntimeWarning, stacklevel=4)

    def finish(self, result: Any, full_output: bool = False, tells_jitter: bool = False) -> Any:
        """Warns, and gives what the public function is to return."""
        if self._outcome:
            self.warn(tells_jitter and not full_output)
        extras = () if self.runner.raises else (self.runner.info,)
        if full_output:
            return result, *extras, self.report()
        return (result, *extras) if extras else result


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
