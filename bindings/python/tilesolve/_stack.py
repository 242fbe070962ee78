"""Arrays of shape (..., rows, cols), as the matrices that the library works on in place."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import _native
from ._frameworks import Place
from ._types import DType, Index

_LONGEST_STRIDE = 2**31 - 16  # BLAS's integers


class Stack:
    def __init__(self, place: Place, array: Any, dtype: DType) -> None:
        """Looks at `array` as it is, which need not be a way that the library can use."""
        self.array = array
        self.dtype = dtype
        self.shape: Index = tuple(array.shape)
        self.batch = self.shape[:-2]
        self.is_empty = 0 in self.shape
        self._buffer: _native.Buffer | None = None
        self._strides: list[int] = []
        if not self.is_empty and place.type_name(array) == dtype.name:
            capsule = place.capsule(array)
            if capsule is not None:
                self._buffer = _native.Buffer(capsule)
                self._strides = self._buffer.strides
        self._layout = self._find_layout()
        self.is_readable = self._layout is not None
        self.is_writable = self.is_readable and place.is_writable(array) and not self._repeats()

    def copy(self, place: Place, dtype: DType) -> Stack:
        # It stays column-major, since a copy that transposes is slower.
        return self._copy_in_our_order(place, self.array, dtype)

    def zeros(self, place: Place, rows: int, cols: int) -> Stack:
        """New matrices with this batch, type and order, for the library to fill."""
        zero = place.from_host(np.zeros((1, 1), self.dtype))
        zeros = place.xp.broadcast_to(zero, (*self.batch, rows, cols))
        return self._copy_in_our_order(place, zeros, self.dtype)

    def _copy_in_our_order(self, place: Place, array: Any, dtype: DType) -> Stack:
        sides = (*self.shape[-2:], *array.shape[-2:])
        if self._layout is not None and not self._layout[1] and min(sides) > 1:
            return Stack(place, place.copy(array.swapaxes(-1, -2), dtype).swapaxes(-1, -2), dtype)
        return Stack(place, place.copy(array, dtype), dtype)

    def __getitem__(self, index: Index) -> _native.Matrix:
        if self._buffer is None or self._layout is None:
            raise RuntimeError("the array is laid out in neither rows nor columns")
        offset = sum(i * stride for i, stride in zip(index, self._strides, strict=False))
        return self._buffer.matrix(offset, *self._layout)

    @property
    def matrix_bytes(self) -> int:
        return math.prod(self.shape[-2:]) * self.dtype.itemsize

    def addresses(self) -> range | None:
        """From the first byte to the last, if they are known."""
        if self._buffer is None:
            return None
        size = self.dtype.itemsize
        reaches = [(n - 1) * s * size for n, s in zip(self.shape, self._strides, strict=True)]
        first = self._buffer.address + sum(reach for reach in reaches if reach < 0)
        return range(first, first + sum(map(abs, reaches)) + size)

    def may_overlap(self, other: Stack) -> bool:
        ours, theirs = self.addresses(), other.addresses()
        return not (ours and theirs) or (ours.start < theirs.stop and theirs.start < ours.stop)

    def _find_layout(self) -> tuple[int, bool] | None:
        """The leading dimension, and whether it is row-major."""
        if self._buffer is None:
            return None
        sides = list(zip(self.shape[-2:], self._strides[-2:], strict=True))
        for row_major in False, True:
            (length, step), (lines, ld) = reversed(sides) if row_major else sides
            if lines == 1:
                ld = length
            if (step == 1 or length == 1) and length <= ld <= _LONGEST_STRIDE:
                return ld, row_major
        return None

    def _repeats(self) -> bool:
        """Whether two entries may share an address, as they do after broadcasting."""
        reach = 0
        for step, size in sorted(zip(map(abs, self._strides), self.shape, strict=True)):
            if size > 1 and step <= reach:
                return True
            reach += (size - 1) * step
        return False
