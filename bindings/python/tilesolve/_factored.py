"""What the objects that hold a factorization share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, NoReturn, cast

import numpy as np

from ._problem import Problem, reals
from ._right_sides import RightSides, accept_beside
from ._stack import Stack
from ._types import Array, Index


class Factored(Generic[Array]):
    _arrays_to_keep: str  # for the refusal to be pickled

    def __init__(self, problem: Problem) -> None:
        self._place = problem.place
        self._context = problem.context
        self._stack = problem.stack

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

    @contextmanager
    def _in_use(self) -> Iterator[Stack]:
        a = self._stack
        with self._place.scope():
            # The user can reach the array, and a framework may free memory that is still exported.
            now = Stack(self._place, a.array, a.dtype)
            if (now.shape, now.addresses()) != (a.shape, a.addresses()):
                raise ValueError("the factor's array has been resized or moved since it was made")
            yield a

    @contextmanager
    def _in_use_with(self, b: Any, overwrite_b: bool) -> Iterator[tuple[Stack, RightSides]]:
        """Gives the factors and `b` in one type."""
        place = self._place
        with self._in_use() as a:
            b = accept_beside(place, b)
            dtype = np.promote_types(a.dtype, place.working_dtype(b))
            sides = RightSides(place, a, b, dtype, overwrite_b)
            yield (a if dtype == a.dtype else a.copy(place, dtype)), sides

    def _reals(self, values: dict[Index, Any], shape: Index = (), if_empty: float = 0) -> Array:
        return cast("Array", reals(self._place, self._stack, values, shape, if_empty)[()])
