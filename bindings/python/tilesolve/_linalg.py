"""inv and solve."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args, overload

from ._lu import invert_general, solve_general
from ._native import Session
from ._problem import Options, Problem, gathered, mirror, posed, posed_with_sides, substitute
from ._types import (
    Arithmetic,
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


def _require_one_method(assume_a: object, options: Options, mixed_precision: bool = False) -> None:
    if assume_a not in get_args(Structure):
        raise ValueError(
            f"assume_a must be 'pos' or 'positive definite', not {assume_a!r}; "
            "for any other matrix, leave it out and pass general=True"
        )
    if options.general not in (True, False):
        raise ValueError(f"general must be True or False, not {options.general!r}")
    for keyword, is_given in (
        ("lower", options.lower is not None),
        ("jitter", options.jitter != 0),
        ("mixed_precision", mixed_precision),
    ):
        if options.general and is_given:
            raise ValueError(f"{keyword} is for positive definite matrices, not for general=True")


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
        message = "low precision was not enough for a, so it was factored in its own precision"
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
    general: bool = False,
    assume_a: Structure = "pos",
    lower: bool | None = None,
    jitter: Jitter = 0.0,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
    full_output: bool = False,
) -> Any:
    """The inverse of a positive definite matrix, with both triangles, or with `general`, of any.

    `a` is (..., n, n), and so is the result.
    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic, lower, jitter, general)
    _require_one_method(assume_a, options)
    with posed(a, options) as problem:
        x = problem.stack

        def invert(session: Session, stream: int, index: Index) -> _Outcome:
            return session.invert(stream, x[index], problem.lower, problem.jitter(index)), 0, False

        outcomes: dict[Index, _Outcome] = {}
        if general:
            invert_general(problem)
        else:
            outcomes = problem.for_each(invert)
            mirror(problem.place, problem.context, x, problem.lower)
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
    general: bool = False,
    assume_a: Structure = "pos",
    jitter: Jitter = 0.0,
    mixed_precision: bool = False,
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
    full_output: bool = False,
) -> Any:
    """The x for which a @ x = b, where `a` is positive definite and `b` is (n,) or (..., n, k).

    `a` is (..., n, n). With `general`, it is any square matrix.
    `mixed_precision` factors in low precision, and refines x to the accuracy of the full one.
    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    options = Options(overwrite_a, devices, device_memory, arithmetic, lower, jitter, general)
    _require_one_method(assume_a, options, mixed_precision)
    with posed_with_sides(a, b, overwrite_b, options) as (problem, sides):
        matrices, x = problem.stack, sides.stack

        def solve_mixed(session: Session, stream: int, index: Index) -> _Outcome:
            return session.solve_mixed(
                stream, matrices[index], problem.lower, problem.jitter(index), x[index]
            )

        outcomes: dict[Index, _Outcome] = {}
        if general:
            solve_general(problem, x)
        elif mixed_precision and not x.is_empty:
            outcomes = problem.for_each(solve_mixed)
        else:
            outcomes = {i: (factor.jitter, 0, False) for i, factor in problem.factor().items()}
            substitute(problem.place, problem.context, matrices, problem.lower, x)
        solution = sides.solution()
    return _finish(solution, problem, outcomes, full_output)
