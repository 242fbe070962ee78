"""inv and solve."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args, overload

import numpy as np

from ._frameworks import place_of
from ._native import Session
from ._problem import Problem, gathered, mirror, square_stack, substitute
from ._right_sides import RightSides, accept_beside
from ._types import (
    Array,
    Devices,
    Index,
    InvKeywords,
    Jitter,
    SolveKeywords,
    Structure,
    SupportsDLPack,
)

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


_Outcome: TypeAlias = tuple[float, int, bool]  # a Report's fields, for one matrix


def _require_positive_definite_structure(assume_a: object) -> None:
    if assume_a not in get_args(Structure):
        raise ValueError(f"assume_a must be 'pos' or 'positive definite', not {assume_a!r}")


def _finish(x: Any, problem: Problem, outcomes: dict[Index, _Outcome], full_output: bool) -> Any:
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
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    full_output: Literal[False] = ...,
    **keywords: Unpack[InvKeywords],
) -> Array: ...
@overload
def inv(
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    full_output: Literal[True],
    **keywords: Unpack[InvKeywords],
) -> tuple[Array, Report]: ...
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: Structure = "pos",
    lower: bool | None = None,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
    full_output: bool = False,
) -> Any:
    """The inverse of a positive definite matrix, with both triangles.

    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    _require_positive_definite_structure(assume_a)
    place = place_of(a)
    with place.scope():
        a = place.accept(a)
        given = square_stack(place, a, place.working_dtype(a))
        problem = Problem(
            place,
            given,
            lower=lower,
            overwrite_a=overwrite_a,
            jitter=jitter,
            devices=devices,
            device_memory=device_memory,
        )
        x = problem.stack

        def invert(session: Session, stream: int, index: Index) -> _Outcome:
            return session.invert(stream, x[index], problem.lower, problem.jitter(index)), 0, False

        outcomes = problem.for_each(invert)
        mirror(place, problem.context, x, problem.lower)
    return _finish(x.array, problem, outcomes, full_output)


@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    full_output: Literal[False] = ...,
    **keywords: Unpack[SolveKeywords],
) -> Array: ...
@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    full_output: Literal[True],
    **keywords: Unpack[SolveKeywords],
) -> tuple[Array, Report]: ...
def solve(
    a: Any,
    b: Any,
    lower: bool | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    assume_a: Structure = "pos",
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
    _require_positive_definite_structure(assume_a)
    place = place_of(a)
    with place.scope():
        a, b = place.accept(a), accept_beside(place, b)
        dtype = np.promote_types(place.working_dtype(a), place.working_dtype(b))
        given = square_stack(place, a, dtype)
        sides = RightSides(place, given, b, dtype, overwrite_b)
        problem = Problem(
            place,
            given,
            lower=lower,
            overwrite_a=overwrite_a,
            jitter=jitter,
            devices=devices,
            device_memory=device_memory,
        )
        matrices, x = problem.stack, sides.stack

        def solve_mixed(session: Session, stream: int, index: Index) -> _Outcome:
            return session.solve_mixed(
                stream, matrices[index], problem.lower, problem.jitter(index), x[index]
            )

        if mixed_precision and not x.is_empty:
            outcomes = problem.for_each(solve_mixed)
        else:
            outcomes = {i: (factor.jitter, 0, False) for i, factor in problem.factor().items()}
            substitute(place, problem.context, matrices, problem.lower, x)
        solution = sides.solution()
    return _finish(solution, problem, outcomes, full_output)
