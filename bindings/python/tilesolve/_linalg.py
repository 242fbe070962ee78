"""inv and solve."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from ._frameworks import place_of
from ._problem import Problem, for_each, gathered, mirror, square_stack
from ._right_sides import RightSides, accept_beside
from ._types import Array, Devices, Index, Jitter, Keywords, SolveKeywords, SupportsDLPack

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Report:
    """How a call went. Each field is a NumPy scalar, or an array in the shape of `a`'s batch."""

    jitter: Any
    """What was added to the diagonal."""
    iterations: Any
    """Of a mixed-precision solve's refinement."""
    fell_back: Any
    """Whether that gave up, and factored in the matrix's own precision."""


def _finish(
    x: Any, problem: Problem, outcomes: dict[Index, tuple[float, int, bool]], full_output: bool
) -> Any:
    fields = [("jitter", float), ("iterations", int), ("fell_back", bool)]
    table = gathered(outcomes, problem.stack.batch, fields)
    report = Report(*(table[name].copy()[()] for name, _ in fields))
    if full_output:
        return x, report
    if problem.is_jitter_automatic and report.jitter.any():
        message = (
            f"a is not positive definite, so {report.jitter.max():.3g} was added to a diagonal"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    if report.fell_back.any():
        message = "mixed precision did not converge, so a was factored in its own precision"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return x


@overload
def inv(
    a: Array | Sequence[Any], *, full_output: Literal[False] = ..., **keywords: Unpack[Keywords]
) -> Array: ...
@overload
def inv(
    a: Array | Sequence[Any], *, full_output: Literal[True], **keywords: Unpack[Keywords]
) -> tuple[Array, Report]: ...
def inv(
    a: Any,
    *,
    lower: bool | None = None,
    overwrite_a: bool = False,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
    full_output: bool = False,
) -> Any:
    """The inverse of a positive definite matrix, with both triangles.

    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    place = place_of(a)
    with place.scope():
        a = place.accept(a)
        given = square_stack(place, a, place.working_dtype(a))
        problem = Problem(place, given, lower, overwrite_a, jitter, devices, device_memory)
        x = problem.stack
        outcomes = problem.for_each(
            lambda s, on, i: (s.invert(on, x[i], problem.lower, problem.jitter(i)), 0, False)
        )
        mirror(place, problem.context, x, problem.lower)
    return _finish(x.array, problem, outcomes, full_output)


@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    *,
    full_output: Literal[False] = ...,
    **keywords: Unpack[SolveKeywords],
) -> Array: ...
@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    *,
    full_output: Literal[True],
    **keywords: Unpack[SolveKeywords],
) -> tuple[Array, Report]: ...
def solve(
    a: Any,
    b: Any,
    *,
    lower: bool | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    jitter: Jitter = 0.0,
    mixed_precision: bool = False,
    devices: Devices = None,
    device_memory: float | None = None,
    full_output: bool = False,
) -> Any:
    """The x for which a @ x = b, where `a` is positive definite and `b` is (n,) or (..., n, k).

    `mixed_precision` factors in low precision, and refines x to the accuracy of the full one.
    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    place = place_of(a)
    with place.scope():
        a, b = place.accept(a), accept_beside(place, b)
        dtype = np.promote_types(place.working_dtype(a), place.working_dtype(b))
        given = square_stack(place, a, dtype)
        sides = RightSides(place, given, b, dtype, overwrite_b)
        problem = Problem(place, given, lower, overwrite_a, jitter, devices, device_memory)
        matrices, x, lower = problem.stack, sides.stack, problem.lower
        if mixed_precision and not x.is_empty:
            outcomes = problem.for_each(
                lambda s, on, i: s.solve_mixed(on, matrices[i], lower, problem.jitter(i), x[i])
            )
        else:
            outcomes = {i: (factor.jitter, 0, False) for i, factor in problem.factor().items()}
            for_each(
                place, problem.context, x, lambda s, on, i: s.potrs(on, matrices[i], lower, x[i])
            )
        solution = sides.solution()
    return _finish(solution, problem, outcomes, full_output)
