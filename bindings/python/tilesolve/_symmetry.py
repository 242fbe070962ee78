"""Notices a matrix that is not Hermitian, which would otherwise get the answer for another."""

from typing import Any

import numpy as np

from ._frameworks import Place
from ._stack import Stack


def require_hermitian(place: Place, stack: Stack) -> None:
    """Compares A x with A^H x for one random x, which reads A twice and copies nothing.

    A is scaled to a unit diagonal, so small rows count as much as large ones. The tolerance is far
    above rounding, since a matrix that was computed is seldom exactly Hermitian.
    """
    if stack.is_empty:
        return
    a = stack.array
    random = np.random.default_rng(0).uniform(-0.5, 0.5, stack.shape[-1])
    weights = place.from_host((random + np.copysign(0.5, random)).astype(stack.dtype))
    diagonal = abs(a.diagonal(0, -2, -1))
    scale = place.xp.sqrt(diagonal + (diagonal == 0))
    x = weights / scale
    by_rows = (a @ x[..., None])[..., 0] / scale
    by_columns = (x[..., None, :] @ a)[..., 0, :].conj() / scale

    def largest(values: Any) -> Any:
        return place.xp.amax(abs(values), -1)

    errors = np.array((largest(by_rows - by_columns) / (1 + largest(by_rows))).tolist())
    tolerance = 1e-3 if np.finfo(stack.dtype).bits == 32 else 1e-6
    for index in np.argwhere(~(errors <= tolerance)):
        name = f"a{index.tolist()}" if stack.batch else "a"
        if not np.isfinite(errors[tuple(index)]):
            raise ValueError(f"{name} holds a NaN or an infinity, or entries that overflow")
        raise ValueError(
            f"{name} is not {'Hermitian' if stack.dtype.kind == 'c' else 'symmetric'}; "
            "to read one triangle and ignore the other, pass lower=True or lower=False"
        )
