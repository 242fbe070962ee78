"""inv and solve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _traced
from ._batch import Batch, Report
from ._frameworks import place_of
from ._native import Routine
from ._options import Options, is_array
from ._types import (
    Amounts,
    Arithmetic,
    Array,
    Devices,
    Errors,
    InvKeywords,
    Jitter,
    SolveKeywords,
    Structure,
    SupportsDLPack,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _require_one_method(assume_a: object, options: Options, mixed_precision: bool = False) -> None:
    if assume_a not in ("pos", "positive definite"):
        raise ValueError(
            f"assume_a must be 'pos' or 'positive definite', not {assume_a!r}; "
            "for any other matrix, leave it out and pass general=True"
        )
    if options.general not in (True, False):
        raise ValueError(f"general must be True or False, not {options.general!r}")
    if not options.general:
        return
    for keyword, is_given in (
        ("lower", options.lower is not None),
        ("jitter", is_array(options.jitter) or options.jitter != 0),
        ("relative_jitter", options.has_relative_jitter()),
        ("mixed_precision", mixed_precision),
    ):
        if is_given:
            raise ValueError(f"{keyword} is for positive definite matrices, not for general=True")


@overload
def inv(
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    full_output: Literal[False] = ...,
    **keywords: Unpack[InvKeywords],
) -> Array: ...
@overload
def inv(
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    full_output: Literal[True],
    **keywords: Unpack[InvKeywords],
) -> tuple[Array, Report]: ...
@overload
def inv(
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    full_output: Literal[False] = ...,
    **keywords: Unpack[InvKeywords],
) -> tuple[Array, Array]: ...
@overload
def inv(
    a: Array | Sequence[Any],
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    full_output: Literal[True],
    **keywords: Unpack[InvKeywords],
) -> tuple[Array, Array, Report]: ...
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    general: bool = False,
    assume_a: Structure = "pos",
    lower: bool | None = None,
    jitter: Jitter = 0.0,
    relative_jitter: Amounts = 0.0,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
    full_output: bool = False,
) -> Any:
    """The inverse of a positive definite matrix, with both triangles, or with `general`, of any.

    `a` is (..., n, n), and so is the result.
    With `full_output`, also a Report. See `help(tilesolve)` for the other keywords.
    """
    options = Options(
        overwrite_a,
        devices,
        device_memory,
        arithmetic,
        errors,
        lower,
        jitter,
        relative_jitter,
        general,
    )
    _require_one_method(assume_a, options)
    place = place_of(a)
    if options.is_traced(place, a):
        return _traced.inv(place, a, options, full_output)
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options)
        x = batch.transform(Routine.general_inverse if general else Routine.inverse)
    return batch.finish(x.array, full_output, tells_jitter=True)


@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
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
    errors: Literal["raise"] = ...,
    full_output: Literal[True],
    **keywords: Unpack[SolveKeywords],
) -> tuple[Array, Report]: ...
@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    full_output: Literal[False] = ...,
    **keywords: Unpack[SolveKeywords],
) -> tuple[Array, Array]: ...
@overload
def solve(
    a: SupportsDLPack | Sequence[Any],
    b: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    full_output: Literal[True],
    **keywords: Unpack[SolveKeywords],
) -> tuple[Array, Array, Report]: ...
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
    relative_jitter: Amounts = 0.0,
    mixed_precision: bool = False,
    errors: Errors = "raise",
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
    options = Options(
        overwrite_a,
        devices,
        device_memory,
        arithmetic,
        errors,
        lower,
        jitter,
        relative_jitter,
        general,
    )
    _require_one_method(assume_a, options, mixed_precision)
    place = place_of(a)
    if options.is_traced(place, a, b):
        return _traced.solve(place, a, b, options, overwrite_b, full_output)
    routine = Routine.mixed_solve if mixed_precision else Routine.solve
    with place.scope(options.waits(place)):
        batch = Batch(place, a, options, b)
        x = batch.solve(Routine.general_solve if general else routine, overwrite_b)
    return batch.finish(x, full_output, tells_jitter=True)
