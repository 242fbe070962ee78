"""Notices a matrix that is not Hermitian, which would otherwise get the answer for another."""

from typing import Any

import numpy as np

from ._errors import name_of, not_finite
from ._frameworks import Place
from ._stack import Stack

# A computed matrix, such as an inverse, carries many roundings, so about half the digits must
# agree. One that is stored in half precision may be off by its last place.
_TOLERANCES = {
    "float32": 1e-4,
    "complex64": 1e-4,
    "float16": 1e-3,
    "complex32": 2e-3,
    "bfloat16": 1e-2,
}
_DOUBLE_TOLERANCE = 1e-8

_LEAST_WEIGHT = 0.5


def require_hermitian(place: Place, stack: Stack, given_type: str) -> None:
    """Refuses a pair of entries that differ by over the tolerance, if the diagonal is scaled to 1.

    Comparing A x with A^H x for one random x finds the row to suspect, in two passes and with no
    copy. Their rounding grows with n, so the verdict comes from that row's own entries.
    """
    if stack.is_empty:
        return
    # `given_type` may be narrower than the stack's, and its rounding has come along.
    tolerance = _TOLERANCES.get(given_type) or _TOLERANCES.get(stack.dtype.name, _DOUBLE_TOLERANCE)
    a = stack.array
    diagonal = abs(a.diagonal(0, -2, -1))
    scale = place.xp.sqrt(diagonal + (diagonal == 0))
    row_gaps = _row_gaps(place, stack, scale)
    widest_gaps = np.array(place.xp.amax(row_gaps, -1).tolist())

    for batch_index in np.argwhere(~(widest_gaps <= _LEAST_WEIGHT * tolerance)).tolist():
        index = tuple(batch_index)
        if not np.isfinite(widest_gaps[index]):
            raise not_finite(index)
        i = int(row_gaps[index].argmax())
        row, column = a[(*index, i)], a[(*index, slice(None), i)]
        # An entry is the larger only if the matrix is indefinite, which has an error of its own.
        sizes = place.xp.maximum(scale[index] * scale[(*index, i)], abs(row))
        differences = abs(row - column.conj()) / sizes
        if float(differences.max()) > tolerance:
            quality = "Hermitian" if stack.dtype.kind == "c" else "symmetric"
            raise ValueError(
                f"{name_of(index)} is not {quality} at {sorted([i, int(differences.argmax())])}; "
                "to read one triangle and ignore the other, pass lower=True or lower=False; "
                "for a general matrix, pass general=True to inv or solve, or use lu"
            )


def _row_gaps(place: Place, stack: Stack, scale: Any) -> Any:
    """|A x - A^H x| for the scaled A, and weights x of random signs and sizes up to 1."""
    a = stack.array
    random = np.random.default_rng(0).uniform(_LEAST_WEIGHT - 1, 1 - _LEAST_WEIGHT, stack.shape[-1])
    weights = place.from_host((random + np.copysign(_LEAST_WEIGHT, random)).astype(stack.dtype))
    x = weights / scale
    by_rows = (a @ x[..., None])[..., 0]
    by_columns = (x[..., None, :] @ a)[..., 0, :].conj()
    return abs(by_rows - by_columns) / scale
