"""What the library finds out from Cholesky factors, one matrix after another."""

import warnings
from typing import Any

import numpy as np

from ._algebra import Algebra
from ._contexts import Context
from ._errors import NotPositiveDefinite, warning_for
from ._native import Session
from ._place import Place
from ._problem import for_each, nearest, reals
from ._stack import Stack
from ._step import Step
from ._types import Index


def is_small(place: Place, a: Any) -> bool:
    """Whether it is cheaply had again from its factor. A larger one's norm is taken before it is
    factored, and its inverse's diagonal is found without the rest.
    """
    return bool(a.shape[-1] <= (2048 if place.gpu is None else 6144))


def _posed(place: Place, step: Step, array: Any) -> tuple[Stack, Context]:
    array = place.accept(array)
    stack = Stack(place, array, place.working_dtype(array)).readable()
    return stack, step.options().context_for(place, stack)


def norms_of(a: Stack, context: Context, lower: bool) -> dict[Index, float]:
    def norm(session: Session, stream: int, index: Index) -> float:
        return session.norm(stream, a[index], lower)

    return for_each(a.place, nearest(a.place, context), a, norm)


def inverse_diagonals(place: Place, step: Step, array: Any) -> Any:
    with place.scope():
        factors, context = _posed(place, step, array)

        def diagonal(session: Session, stream: int, index: Index) -> list[float]:
            return session.inverse_diagonal(stream, factors[index], bool(step.lower))

        place.make_room(factors.matrix_bytes)
        return reals(place, factors, for_each(place, context, factors, diagonal), array.shape[-1:])


def rconds(
    place: Place, step: Step, array: Any, norms: dict[Index, float] | None, is_of_inverse: bool
) -> Any:
    """A norm that is neither given nor cheap is estimated."""
    lower = bool(step.lower)
    with place.scope():
        factors, context = _posed(place, step, array)
        if norms is None and is_small(place, array) and not is_of_inverse:
            norms = norms_of(_multiplied_out(factors, lower), context, lower)

        def estimate(session: Session, stream: int, index: Index) -> float:
            try:
                return session.rcond(stream, factors[index], lower, (norms or {}).get(index))
            except NotPositiveDefinite:  # it has failed under errors="return"
                return np.nan

        return reals(place, factors, for_each(place, context, factors, estimate), if_empty=1)[()]


def _multiplied_out(factors: Stack, lower: bool) -> Stack:
    # Where it can be had, double precision keeps the product clear of TF32 and autocast.
    wide = factors.copy(np.promote_types(factors.dtype, factors.place.type_for_integers()))
    factor = wide.array if lower else wide.array.conj().swapaxes(-1, -2)
    with np.errstate(all="ignore"):
        return Stack(factors.place, factor @ factor.conj().swapaxes(-1, -2), wide.dtype).regular()


def warn_if_singular(algebra: Algebra, step: Step, array: Any, is_suspect: Any) -> None:
    """Of the first suspect that is. The warning is for the caller's caller."""
    if not is_suspect.any():
        return
    place = algebra.place
    with place.scope():
        factors, context = _posed(place, step, array)
        for matrix in algebra.xp.argwhere(is_suspect.reshape(-1))[:, 0].tolist():
            index = factors.index_of(matrix)
            with context.lock:
                context.session.warn_if_singular(place.stream(), factors[index], bool(step.lower))
                doubts = context.session.take_warnings()
            if doubts:
                warnings.warn(warning_for(doubts[0], index, 1), stacklevel=3)
                return
