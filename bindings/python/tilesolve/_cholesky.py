"""The Cholesky factorization."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from ._algebra import algebra_of
from ._batch import Batch
from ._factor import Cholesky
from ._factor_queries import is_small, norms_of
from ._frameworks import place_of
from ._native import Routine
from ._options import Options
from ._place import Place
from ._step import step_for
from ._traced import TracedCall
from ._types import Amounts, Arithmetic, Array, CholeskyKeywords, Devices, Errors, Jitter

if TYPE_CHECKING:
    from typing_extensions import Unpack


_ROUTINES = Routine.cholesky, Routine.factor_of_inverse


def _on_values(place: Place, a: Any, options: Options, is_of_inverse: bool) -> tuple[Batch, Any]:
    with place.scope(options.waits(place)):
        batch, norms = Batch(place, a, options), None
        runner = batch.runner
        if not is_small(place, batch.given) and runner.waits and not is_of_inverse:
            # rcond needs them, and the matrices may be gone by then.
            norms = norms_of(batch.readable(), runner.context, runner.lower)
        stack = batch.transform(_ROUTINES[is_of_inverse])
    if norms:
        added = np.broadcast_to(batch.jitter(), stack.batch)
        norms = {index: norm + float(added[index]) for index, norm in norms.items()}
    return batch, Cholesky(stack.array, step_for(options), batch.all_jitter(), is_of_inverse, norms)


def _traced(place: Place, a: Any, options: Options, is_of_inverse: bool) -> Any:
    algebra = algebra_of(place)
    with algebra.scope():
        call = TracedCall(algebra, options, a)
        array = call.transform("factor_of_inverse" if is_of_inverse else "cholesky")
    factor: Cholesky[Any] = Cholesky(
        array,
        call.step.then(""),
        call.jitter,
        is_of_inverse=is_of_inverse,
        is_factored_matrix=not is_of_inverse,
    )
    return call.finish(factor)


@overload
def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    **keywords: Unpack[CholeskyKeywords],
) -> Cholesky[Array]: ...
@overload
def cholesky(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    **keywords: Unpack[CholeskyKeywords],
) -> tuple[Cholesky[Array], Array]: ...
def cholesky(
    a: Any,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    relative_jitter: Amounts = 0.0,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """Factors a = U^H U, or with `lower`, a = L L^H.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    options = Options(
        overwrite_a, devices, device_memory, arithmetic, errors, lower, jitter, relative_jitter
    )
    place = place_of(a)
    if options.is_traced(place, a):
        return _traced(place, a, options, is_of_inverse=False)
    batch, factor = _on_values(place, a, options, is_of_inverse=False)
    return batch.finish(factor)


@overload
def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["raise"] = ...,
    **keywords: Unpack[CholeskyKeywords],
) -> Cholesky[Array]: ...
@overload
def factor_of_inverse(
    a: Array | Sequence[Any],
    lower: bool | None = ...,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    errors: Literal["return"],
    **keywords: Unpack[CholeskyKeywords],
) -> tuple[Cholesky[Array], Array]: ...
def factor_of_inverse(
    a: Any,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    jitter: Jitter = 0.0,
    relative_jitter: Amounts = 0.0,
    errors: Errors = "raise",
    devices: Devices = None,
    device_memory: float | None = None,
    arithmetic: Arithmetic = None,
) -> Any:
    """The same as cholesky(inv(a)), in half the work. The jitter is added to `a` itself.

    `a` is (..., n, n). See `help(tilesolve)` for the keywords.
    """
    options = Options(
        overwrite_a, devices, device_memory, arithmetic, errors, lower, jitter, relative_jitter
    )
    place = place_of(a)
    if options.is_traced(place, a):
        return _traced(place, a, options, is_of_inverse=True)
    batch, factor = _on_values(place, a, options, is_of_inverse=True)
    return batch.finish(factor)


def as_linear_operator(covariance: Any) -> Any:
    """For GPyTorch: a covariance that takes its solves and its determinant from tilesolve.

    In a model's `forward`: `MultivariateNormal(mean, tilesolve.as_linear_operator(covariance))`.
    """
    from ._linear_operator import TilesolveLinearOperator

    return TilesolveLinearOperator(covariance)
