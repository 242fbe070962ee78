"""Hands a whole batch to the library, and turns what went wrong into exceptions."""

from typing import Any

import numpy as np

from ._contexts import Context, captured
from ._errors import naming_matrix, not_finite, not_hermitian
from ._native import Failure, Outcome, Routine
from ._options import Options
from ._place import Place
from ._stack import Stack

_INFO = np.dtype(np.int32)
_NOT_HERMITIAN, _NOT_FINITE = -1, -2
_BY_CUBLAS = Routine.general_inverse, Routine.general_solve, Routine.log_determinant

# Up to this order the library takes no memory of its own, so a framework need not make room.
_LARGEST_WITHOUT_ROOM = 1024


class Runner:
    """With errors="return", `info` is that of the last batch."""

    __slots__ = ("checks_overflow", "context", "info", "lower", "may_wait", "raises", "waits")

    def __init__(self, context: Context, place: Place, options: Options) -> None:
        self.context = context
        self.lower = bool(options.lower)
        self.raises = options.errors == "raise"
        self.waits = options.waits(place)
        self.may_wait = options.may_wait
        self.checks_overflow = options.checks_overflow
        self.info: Any = None

    def run(
        self,
        routine: Routine,
        a: Stack,
        b: Stack | None,
        result: Stack | None,
        tolerance: float | None = None,
        jitter: float | None = 0.0,
        may_overwrite_a: bool = False,
    ) -> Outcome | None:
        """The stacks are regular, or empty. Gives None if there is nothing to tell."""
        place, context = a.place, self.context
        outcome = None
        if not a.is_empty:
            buffers = a.buffer, b.buffer if b else None, result.buffer if result else None
            request = (
                routine,
                *buffers,
                self.lower,
                tolerance,
                jitter,
                may_overwrite_a,
                self.checks_overflow,
            )
            if not (self.waits or self._gains_by_waiting(place, request)):
                if routine in _BY_CUBLAS and place.is_capturing():
                    captured.add(context)
                self.info = place.empty(a.batch, _INFO)
                with context.lock:
                    info = place.capsule(self.info)
                    context.session.enqueue(place.stream(), request, place.allocate, info)
                return None
            if context.is_new or a.shape[-1] > _LARGEST_WITHOUT_ROOM:
                context.is_new = False
                place.make_room(a.matrix_bytes)
            allocate = None if place.gpu is None else place.allocate
            with context.lock:
                outcome = context.session.run(place.stream(), request, allocate)

        if not self.raises and outcome:
            self.info = place.from_host(np.frombuffer(outcome.info, _INFO).reshape(a.batch).copy())
        elif not self.raises:
            self.info = place.empty(a.batch, _INFO) * 0
        elif outcome and outcome.first_failure:
            _raise(outcome.first_failure, np.frombuffer(outcome.info, _INFO), a)
        return outcome

    def _gains_by_waiting(self, place: Place, request: Any) -> bool:
        if not self.may_wait or place.is_capturing():
            return False
        with self.context.lock:
            return not self.context.session.suits_stream(request)


def _raise(failure: Failure, info: Any, a: Stack) -> None:
    index = a.index_of(failure.matrix)
    if info[failure.matrix] == _NOT_FINITE:
        raise not_finite(index)
    if info[failure.matrix] == _NOT_HERMITIAN:
        raise not_hermitian(index, [failure.row, failure.column], a.dtype.kind == "c")
    with naming_matrix(index):
        failure.throw()
