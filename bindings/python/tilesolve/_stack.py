"""Arrays of shape (..., rows, cols), as the matrices that the library works on."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._native import Buffer, Matrix
from ._place import TYPE_NAMES, Place
from ._types import DType, Index


class Stack:
    __slots__ = ("array", "batch", "buffer", "dtype", "is_empty", "place", "shape")

    def __init__(self, place: Place, array: Any, dtype: DType) -> None:
        """Looks at `array` as it is, which need not be a way that the library can use."""
        self.place = place
        self.array = array
        self.dtype = dtype
        shape: Index = tuple(array.shape)
        self.shape, self.batch, self.is_empty = shape, shape[:-2], 0 in shape
        self.buffer: Buffer | None = None
        if not self.is_empty and (
            array.dtype is dtype or place.type_name(array) == TYPE_NAMES[dtype]
        ):
            capsule = place.capsule(array)
            if capsule is not None:
                self.buffer = Buffer(capsule)

    @property
    def is_regular(self) -> bool:
        """Whether a batch can take it as it is."""
        return self.buffer is not None and self.buffer.is_regular

    @property
    def is_writable(self) -> bool:
        buffer = self.buffer
        if buffer is None or not buffer.is_readable or buffer.repeats:
            return False
        return self.place.is_writable(self.array)

    def readable(self) -> Stack:
        """In a form in which the library can take one matrix at a time."""
        return (
            self if self.buffer is not None and self.buffer.is_readable else self.copy(self.dtype)
        )

    def regular(self) -> Stack:
        return self if self.is_regular else self.copy(self.dtype)

    def copy(self, dtype: DType) -> Stack:
        return self._in_our_order(self.array, dtype)

    def assign(self, other: Stack) -> None:
        self.place.assign(self.array, other.array)

    def empty_like(self) -> Stack:
        place, shape = self.place, self.shape
        if self._is_column_major():
            array = place.empty((*self.batch, shape[-1], shape[-2]), self.dtype).swapaxes(-1, -2)
        else:
            array = place.empty(shape, self.dtype)
        return Stack(place, array, self.dtype)

    def zeros(self, rows: int, cols: int) -> Stack:
        """New matrices with this batch, type and order, for the library to fill."""
        zero = self.place.from_host(np.zeros((1, 1), self.dtype))
        zeros = self.place.xp.broadcast_to(zero, (*self.batch, rows, cols))
        return self._in_our_order(zeros, self.dtype)

    def _is_column_major(self) -> bool:
        return self.buffer is not None and self.buffer.is_column_major

    def _in_our_order(self, array: Any, dtype: DType) -> Stack:
        """A copy that transposes is slower."""
        place = self.place
        if self._is_column_major() and min(array.shape[-2:]) > 1:
            return Stack(place, place.copy(array.swapaxes(-1, -2), dtype).swapaxes(-1, -2), dtype)
        return Stack(place, place.copy(array, dtype), dtype)

    def __getitem__(self, index: Index) -> Matrix:
        if self.buffer is None:
            raise RuntimeError("the library cannot reach the array")
        return self.buffer.matrix(index)

    def index_of(self, matrix: int) -> Index:
        return tuple(map(int, np.unravel_index(matrix, self.batch)))

    @property
    def matrix_bytes(self) -> int:
        return math.prod(self.shape[-2:]) * self.dtype.itemsize

    @property
    def total_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def addresses(self) -> range | None:
        """From the first byte to the last, if they are known."""
        return None if self.buffer is None else range(*self.buffer.addresses)

    def may_overlap(self, other: Stack) -> bool:
        ours, theirs = self.addresses(), other.addresses()
        return not (ours and theirs) or (ours.start < theirs.stop and theirs.start < ours.stop)


def stack_of(place: Place, a: Any, dtype: DType, square: bool) -> Stack:
    """Of the argument `a`."""
    require_matrices(a.shape, square)
    return Stack(place, a, dtype)


def without_repeats(place: Place, a: Any) -> Any:
    """Where `a` has been broadcast, its one matrix."""
    if a.ndim == 2 or 0 not in (strides := place.strides(a)[:-2]):
        return a
    return a[tuple(slice(None) if stride else slice(1) for stride in strides)]


def require_matrices(shape: Index, square: bool) -> None:
    if square and (len(shape) < 2 or shape[-1] != shape[-2]):
        raise ValueError(f"a must be square, of shape (..., n, n), not {tuple(shape)}")
    if len(shape) < 2:
        raise ValueError(f"a must be a matrix, of shape (..., m, n), not {tuple(shape)}")
