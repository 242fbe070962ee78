"""Jitter that differs from matrix to matrix. It is added here, and so has derivatives."""

import math
from typing import Any

import numpy as np

from ._algebra import Algebra, diagonal_of
from ._columns import broadcast
from ._frameworks import place_of
from ._options import Options, checked_amount, is_array
from ._place import REAL_TYPES


def with_jitter(algebra: Algebra, a: Any, options: Options) -> tuple[Any, Any]:
    """A new array, and what each diagonal has got. `a` is in its working type."""
    if isinstance(options.jitter, str):
        raise ValueError(f"relative_jitter cannot go with jitter={options.jitter!r}")
    mean = diagonal_of(a).real.sum(-1) / max(a.shape[-1], 1)
    amounts = algebra.xp.zeros_like(mean) + _amounts(algebra, a, options, "jitter")
    if options.has_relative_jitter():
        amounts = amounts + mean * _amounts(algebra, a, options, "relative_jitter")
    return algebra.plus_diagonal(a, amounts[..., None]), amounts


def _amounts(algebra: Algebra, a: Any, options: Options, keyword: str) -> Any:
    """Where a bad one cannot be refused, it becomes NaN, and its matrix fails."""
    given, may_raise = getattr(options, keyword), options.waits(algebra.place)
    if not is_array(given):
        return checked_amount(keyword, given)
    if isinstance(given, (list, tuple)):
        given = np.asarray(given)
    if (name := place_of(given).name) not in ("NumPy", algebra.place.name):
        raise TypeError(f"a is a {algebra.place.name} array, so {keyword} cannot be a {name} one")
    if not any(kind in str(given.dtype) for kind in ("float", "int")):
        raise ValueError(f"{keyword} must hold real numbers, not {given.dtype}")
    batch = tuple(a.shape[:-2])
    if broadcast(batch, tuple(given.shape)) != batch:
        raise ValueError(
            f"{keyword} must have one value for each matrix, in shape {batch}, "
            f"not {tuple(given.shape)}"
        )
    amounts = algebra.cast(algebra.array(given), REAL_TYPES[algebra.place.type_name(a)])
    is_good = (amounts >= 0) & (amounts < math.inf)
    if may_raise and algebra.has_values(amounts) and not is_good.all():
        raise ValueError(f"{keyword} must hold finite amounts from 0 up")
    return algebra.xp.where(is_good, amounts, math.nan)
