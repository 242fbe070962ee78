"""The functions as compositions of steps, for arrays that are being traced or differentiated."""

import math
from typing import Any

from ._algebra import Algebra, algebra_of
from ._batch import Report
from ._columns import Columns
from ._frameworks import beside
from ._jitter import with_jitter
from ._options import Options
from ._place import Place
from ._stack import require_matrices, without_repeats
from ._step import run, step_for
from ._types import Index


def in_one_type(algebra: Algebra, a: Any, *others: Any) -> list[Any]:
    """The user's arrays, checked, and promoted to the type that holds them all."""
    place = algebra.place
    arrays = [place.checked(a)] + [beside(place, other).checked(other) for other in others]
    name = place.working_type(*arrays)
    return [algebra.cast(array, name) for array in arrays]


def refuse_overwriting(place: Place, name: str, array: Any) -> None:
    """Any other traced array is only copied."""
    if place.is_differentiated(array):
        raise ValueError(
            f"overwrite_{name} would destroy a tensor that autograd needs; leave it out, "
            f"or pass {name}.detach()"
        )


class TracedCall:
    """A call that factors `a`. To be used within the scope of its `algebra`."""

    def __init__(self, algebra: Algebra, options: Options, a: Any, *b: Any) -> None:
        place = algebra.place
        if options.overwrite_a:
            refuse_overwriting(place, "a", a)
        self.algebra = algebra
        self.a, *self.b = in_one_type(algebra, a, *b)
        require_matrices(tuple(self.a.shape), square=True)
        tolerance = options.tolerance_for(place.type_name(a), place.type_name(self.a))
        self.info: Any = None
        self.jitter: Any
        if options.has_varying_jitter():
            self.a, self.jitter = with_jitter(algebra, self.a, options)
            amount: float | None = 0.0
        else:
            amount = self.jitter = options.amount_of_jitter()
        self.step = step_for(options)._replace(
            gives_info=options.errors == "return", warns=True, tolerance=tolerance, jitter=amount
        )

    def transform(self, routine: str, warns_of_jitter: bool = False) -> Any:
        step = self.step._replace(routine=routine, warns_of_jitter=warns_of_jitter)
        result, *extras = run(self.algebra, step, self.a)
        if step.gives_info:
            self.info = extras[0]
        if step.jitter is None:
            self.jitter = extras[-1]
        return result

    def solve(self, routine: str, a: Any, whole: Index) -> Any:
        """`whole` is as for Columns."""
        xp, step = self.algebra.xp, self.step.then(routine)
        step = step._replace(gives_info=self.step.gives_info and self.info is None, warns=True)
        columns = Columns(xp, tuple(a.shape), self.b[0], whole)
        x, *extras = run(self.algebra, step, a, columns.array)
        if self.step.gives_info:
            info = extras[0] if extras else self.info
            overflows = (xp.isfinite(columns.array).all(-2) & ~xp.isfinite(x).all(-2)).any(-1)
            self.info = xp.where(overflows & (info == 0), a.shape[-1] + 1, info)
            x = xp.where(overflows[..., None, None], math.nan, x)
        return columns.arranged(x)

    def finish(self, result: Any, full_output: bool = False) -> Any:
        """What the public function is to return."""
        extras = () if self.info is None else (self.info,)
        if full_output:
            return result, *extras, self._report()
        return (result, *extras) if extras else result

    def _report(self) -> Report:
        algebra = self.algebra
        zeros = algebra.xp.zeros_like(self.a[..., :1, :1].sum((-2, -1)).real)
        return Report(zeros + self.jitter, algebra.cast(zeros, "int32"), zeros != 0)


def inv(place: Place, a: Any, options: Options, full_output: bool) -> Any:
    algebra = algebra_of(place)
    with algebra.scope():
        call = TracedCall(algebra, options, a)
        x = call.transform("general_inverse" if options.general else "inverse", not full_output)
        return call.finish(x, full_output)


def solve(
    place: Place, a: Any, b: Any, options: Options, overwrite_b: bool, full_output: bool
) -> Any:
    """A positive definite matrix is factored first, since its gradient needs the factor too."""
    if overwrite_b:
        refuse_overwriting(place, "b", b)
    algebra = algebra_of(place)
    with algebra.scope():
        call = TracedCall(algebra, options, a, b)
        whole = tuple(call.a.shape[:-2])
        gives_x_alone = not (call.step.gives_info or full_output)
        if gives_x_alone and algebra.has_values(call.a) and not place.is_traced(call.a):
            call.a = without_repeats(place, call.a)
        if options.general:
            x = call.solve("general_solve", call.a, whole)
        else:
            x = call.solve("solve_with_factor", call.transform("cholesky", not full_output), whole)
        return call.finish(x, full_output)
