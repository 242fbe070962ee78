"""One routine as a function of arrays: what a framework traces, and what has a derivative."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ._algebra import Algebra, diagonal_of
from ._batch import Batch
from ._contexts import machine_for
from ._errors import NotPositiveDefinite
from ._frameworks import place_of
from ._native import Routine
from ._options import Options
from ._place import Place
from ._runner import Runner
from ._stack import Stack
from ._types import Arithmetic, Index

# These need nothing of the library. _rules.py says what the first two are for.
IDENTITIES = ("factor", "product")
LOCAL_ROUTINES = (*IDENTITIES, "logdet")
_ON_FACTORS = (
    Routine.solve_with_factor,
    Routine.inverse_from_factor,
    Routine.forward_substitution,
    Routine.back_substitution,
)


class Step(NamedTuple):
    """Its operands are `a` and, in a solve, the columns `b`, with one type and one batch. It gives
    its result, then the info if it `gives_info`, and then what an automatic jitter has added.
    """

    routine: str
    lower: bool | None
    """As the user has it: None reads the upper triangle, but stands for both."""
    devices: Sequence[int] | None
    """Empty for the CPU."""
    device_memory: int | None
    arithmetic: str | None
    may_wait: bool
    raises: bool
    gives_info: bool = False
    warns: bool = False
    warns_of_jitter: bool = False
    tolerance: float | None = None
    jitter: float | None = 0.0
    """None for an automatic one."""
    first_row: int = 0
    """The row of a larger matrix that an error is to count from."""

    def then(self, routine: str) -> Step:
        """Another routine, on the same devices and with the same triangle."""
        return Step(
            routine,
            self.lower,
            self.devices,
            self.device_memory,
            self.arithmetic,
            self.may_wait,
            self.raises,
        )

    def shapes(self, a: Index, b: Index | None = None) -> list[Index]:
        """Of what it gives, for operands of these shapes."""
        batch = a[:-2]
        result = a if b is None else b
        if self.routine in ("logdet", "log_determinant"):
            result = batch if self.routine == "logdet" else (*batch, 2, 1)
        return [result] + [batch] * (self.gives_info + (self.jitter is None))

    def types(self, working: str, real: str) -> list[str]:
        """The same for the names of their types."""
        result = real if self.routine == "logdet" else working
        return [result] + ["int32"] * self.gives_info + [real] * (self.jitter is None)

    def options(self) -> Options:
        devices = self.devices
        return Options(
            False,
            "cpu" if devices is not None and not devices else devices,
            self.device_memory,
            cast("Arithmetic", self.arithmetic),
            "raise" if self.raises else "return",
            bool(self.lower),
            "auto" if self.jitter is None else self.jitter,
            tolerance=self.tolerance,
            may_wait=self.may_wait,
            checks_overflow=self.raises,  # under vmap, a failure would reach the other columns
        )


def step_for(options: Options) -> Step:
    """With no routine yet."""
    lower = None if options.lower is None else bool(options.lower)
    machine = machine_for(options.devices, options.device_memory, options.arithmetic)
    raises = options.errors == "raise"
    return Step("", lower, *machine, may_wait=raises, raises=raises)


def run(algebra: Algebra, step: Step, *operands: Any) -> Sequence[Any]:
    if algebra.place.is_traced(*operands):
        return algebra.run_traced(step, *operands)
    return evaluate(step, *operands)


def local_value(xp: Any, step: Step, a: Any) -> Any:
    return a if step.routine in IDENTITIES else 2 * xp.log(diagonal_of(a).real).sum(-1)


def evaluate(step: Step, a: Any, *b: Any) -> list[Any]:
    """On arrays that hold their values."""
    place = place_of(a)
    if step.routine in LOCAL_ROUTINES:
        with place.scope(waits=False):
            return [local_value(place.xp, step, place.accept(a))]
    routine, options = Routine[step.routine], step.options()
    with place.scope(options.waits(place)):
        if routine in _ON_FACTORS:
            return [_on_factors(place, options, routine, a, *b)]
        batch = Batch(place, a, options, *b)
        if b:
            results = [batch.solve(routine, overwrite_b=False)]
        elif routine == Routine.log_determinant:
            results = [batch.determinants()]
        else:
            results = [_transformed(batch, routine, step.first_row)]
        if step.gives_info:
            results.append(batch.runner.info)
        if step.jitter is None:
            real = np.finfo(batch.given.dtype).dtype
            results.append(place.from_host(np.array(batch.report().jitter, real)))
    if step.warns:
        batch.warn(step.warns_of_jitter)
    return results


def _on_factors(place: Place, options: Options, routine: Routine, *operands: Any) -> Any:
    """There is nothing to check or to tell, and a gradient takes several of these."""
    dtype = place.working_dtype(operands[0])
    a, *b = stacks = [Stack(place, place.accept(one), dtype).regular() for one in operands]
    result = stacks[-1].empty_like()
    Runner(options.context_for(place, a), place, options).run(
        routine, a, b[0] if b else None, result
    )
    return result.array


def _transformed(batch: Batch, routine: Routine, first_row: int) -> Any:
    try:
        return batch.transform(routine).array
    except NotPositiveDefinite as error:
        if first_row == 0:
            raise
        row = first_row + error.index
        message = f"the extended matrix is not positive definite: it fails at row {row + 1}"
        raise NotPositiveDefinite(message, row, error.batch_index) from None
