"""What the objects that hold a factorization share."""

from typing import Any, Generic, NoReturn, cast

import numpy as np

from ._contexts import Context
from ._problem import reals
from ._right_sides import RightSides, accept_beside
from ._stack import Stack
from ._types import Array, Index


class Factored(Generic[Array]):
    _arrays_to_keep: str  # for the refusal to be pickled

    def __init__(self, context: Context, stack: Stack) -> None:
        self._place = stack.place
        self._context = context
        self._stack = stack

    def __repr__(self) -> str:
        return f"<{self._description()}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"this {type(self).__name__} is tied to its devices; "
            f"pickle or copy its {self._arrays_to_keep} instead"
        )

    def _description(self) -> str:
        a = self._stack
        return f"{type(self).__name__} of a {self._place.name} array {a.shape} of {a.dtype}"

    def _read_only_array(self) -> Array:
        array = self._stack.array
        if isinstance(array, np.ndarray):
            array = array.view()
            array.flags.writeable = False
        return cast("Array", array)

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
        b = accept_beside(place, b)
        dtype = np.promote_types(a.dtype, place.working_dtype(b))
        sides = RightSides(place, a, b, dtype, overwrite_b)
        return (a if dtype == a.dtype else a.copy(dtype)), sides

    def _reals(self, values: dict[Index, Any], shape: Index = (), if_empty: float = 0) -> Array:
        return cast("Array", reals(self._place, self._stack, values, shape, if_empty)[()])
