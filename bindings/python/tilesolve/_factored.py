"""What the objects that hold a factorization share."""

from typing import Any, Generic, cast

import numpy as np

from ._contexts import Context
from ._frameworks import beside
from ._problem import reals
from ._right_sides import RightSides
from ._stack import Stack
from ._types import Array, Index


def read_only(array: Any) -> Any:
    """Only NumPy has such a flag."""
    if isinstance(array, np.ndarray):
        array = array.view()
        array.setflags(False)
    return array


class Factored(Generic[Array]):
    """One that works on a matrix at a time."""

    def __init__(self, context: Context, stack: Stack) -> None:
        self._place = stack.place
        self._context = context
        self._stack = stack

    def __repr__(self) -> str:
        a = self._stack
        return f"<{type(self).__name__} of a {self._place.name} array {a.shape} of {a.dtype}>"

    def _unmoved(self) -> Stack:
        """The user can reach the array, and a framework may free memory that is still exported."""
        a = self._stack
        now = Stack(self._place, a.array, a.dtype)
        if (now.shape, now.addresses()) != (a.shape, a.addresses()):
            raise ValueError("the factor's array has been resized or moved since it was made")
        return a

    def _beside(self, b: Any, overwrite_b: bool) -> tuple[Stack, RightSides]:
        """The factors and `b`, in one type."""
        place, a = self._place, self._unmoved()
        b = beside(place, b).accept(b)
        dtype = place.working_dtype(a.array, b)
        sides = RightSides(a, b, dtype, overwrite_b)
        return (a if dtype == a.dtype else a.copy(dtype)), sides

    def _reals(self, values: dict[Index, Any], shape: Index = (), if_empty: float = 0) -> Array:
        return cast("Array", reals(self._place, self._stack, values, shape, if_empty)[()])
