"""The `b` of a solve, arranged as one matrix of columns for each matrix of `a`."""

import math
from typing import Any

from ._types import Index


def broadcast(one: Index, other: Index) -> Index | None:
    """None if the shapes do not broadcast. Unlike NumPy's, it takes a compiler's symbolic sizes."""
    if len(one) < len(other):
        one, other = other, one
    shape = list(one[: len(one) - len(other)])
    for p, q in zip(one[len(shape) :], other, strict=True):
        if p != 1 and q != 1 and p != q:
            return None
        shape.append(q if p == 1 else p)
    return tuple(shape)


class Columns:
    """Where `a` is broadcast, the batch of `b` becomes more columns, for one call to solve."""

    def __init__(self, xp: Any, shape_of_a: Index, b: Any, whole: Index | None = None) -> None:
        """`whole` is the batch of the argument `a`, if the shape has only its distinct matrices."""
        distinct, n = shape_of_a[:-2], shape_of_a[-2]
        whole = distinct if whole is None else whole
        columns = b[:, None] if b.ndim == 1 else b
        batch: Index | None = tuple(columns.shape[:-2])
        if batch is not None and batch != whole:
            batch = broadcast(whole, batch)
        if b.ndim == 0 or columns.shape[-2] != n or batch is None:
            raise ValueError(
                f"for a of shape {whole + shape_of_a[-2:]}, b must be ({n},) or (..., {n}, k) "
                f"with a batch that broadcasts, not {tuple(b.shape)}"
            )
        self._xp = xp
        self._b = b

        padded = (1,) * (len(batch) - len(distinct)) + distinct
        self._shared: Index = ()
        if batch != padded:
            self._shared = tuple(axis for axis, size in enumerate(batch) if size != padded[axis])
        self._after_rows = tuple(range(-1 - len(self._shared), -1))
        shape = (*batch, *columns.shape[-2:])
        self.is_b_itself = tuple(columns.shape) == shape and not self._shared
        if tuple(columns.shape) != shape:
            columns = xp.broadcast_to(columns, shape)
        if self._shared:
            columns = xp.moveaxis(columns, self._shared, self._after_rows)
        self._moved_shape = tuple(columns.shape)
        count = math.prod(self._moved_shape[-1 - len(self._shared) :])
        if self._moved_shape != (*distinct, n, count):
            columns = columns.reshape((*distinct, n, count))
        self.array = columns

    def arranged(self, columns: Any) -> Any:
        """Takes an array like this one, with any number of rows, back to the form of `b`."""
        shape = list(self._moved_shape)
        shape[-2 - len(self._shared)] = columns.shape[-2]
        x = columns if list(columns.shape) == shape else columns.reshape(tuple(shape))
        if self._shared:
            x = self._xp.moveaxis(x, self._after_rows, self._shared)
        return x[..., 0] if self._b.ndim == 1 else x

    def arranged_by_column(self, values: Any) -> Any:
        """The same for one value to a column."""
        x = self.arranged(values[..., None, :])
        return (x[..., 0] if self._b.ndim == 1 else x[..., 0, :])[()]
