"""Operations that leave their operands alone, and so can be traced and differentiated."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ._place import Place

if TYPE_CHECKING:
    from ._step import Step


def adjoint(a: Any) -> Any:
    return a.mH if hasattr(a, "mH") else a.conj().swapaxes(-1, -2)  # PyTorch can map only mH


def diagonal_of(a: Any) -> Any:
    return a.diagonal(0, -2, -1)


class Algebra:
    """This is NumPy's and CuPy's. PyTorch's and JAX's say how they differ."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.xp = place.xp

    def scope(self) -> AbstractContextManager[object]:
        return self.place.scope(waits=False)

    def has_values(self, *arrays: Any) -> bool:
        """Whether Python may branch on what they hold."""
        return not self.place.is_capturing()

    def constant(self, a: Any) -> Any:
        """The same values, with no derivative."""
        return a

    def run_traced(self, step: Step, *operands: Any) -> Sequence[Any]:
        raise NotImplementedError(f"{self.place.name} traces nothing")

    def array(self, values: Any) -> Any:
        """From one of the framework's arrays, or numbers on the host."""
        return self.xp.asarray(values)

    def cast(self, a: Any, type_name: str) -> Any:
        return a.astype(type_name, copy=False)

    def matmul(self, a: Any, b: Any) -> Any:
        """In full precision, whatever the framework has been allowed."""
        return a @ b

    def plus_diagonal(self, a: Any, values: Any) -> Any:
        """`values` broadcasts to the diagonals."""
        result, i = self.xp.array(a, copy=True), self.xp.arange(a.shape[-1])
        result[..., i, i] += values
        return result

    def triangle(self, a: Any, lower: bool, offset: int = 0) -> Any:
        """Without the first `offset` diagonals."""
        return self.xp.tril(a, -offset) if lower else self.xp.triu(a, offset)

    def like_a_factor(self, a: Any, lower: bool) -> Any:
        """The part that counts in one: a triangle, with a real diagonal."""
        part = self.triangle(a, lower)
        if not self.place.type_name(a).startswith("complex"):
            return part
        return self.plus_diagonal(part, diagonal_of(a).real - diagonal_of(a))

    def half_triangle(self, a: Any, lower: bool) -> Any:
        """With its diagonal halved, so that this and its adjoint add up to a Hermitian `a`."""
        return (self.triangle(a, lower) + self.triangle(a, lower, 1)) / 2

    def bordered(self, a: Any, column: Any, corner: Any, lower: bool) -> Any:
        """[a, column; 0, corner], or if `lower`, [a, 0; column^H, corner]. All have one batch."""
        n, k = column.shape[-2:]
        result = self._empty((*a.shape[:-2], n + k, n + k), a)
        result[..., :n, :n], result[..., n:, n:] = a, corner
        result[..., :n, n:] = 0 if lower else column
        result[..., n:, :n] = adjoint(column) if lower else 0
        return result

    def _empty(self, shape: tuple[int, ...], like: Any) -> Any:
        return self.xp.empty(shape, like.dtype)

    def _concatenated(self, a: Any, column: Any, corner: Any, lower: bool) -> Any:
        """The same as `bordered`, for arrays that cannot be assigned to."""
        join, zeros = self.xp.concatenate, self.xp.zeros_like(column)
        right, below = (zeros, adjoint(column)) if lower else (column, adjoint(zeros))
        return join([join([a, right], -1), join([below, corner], -1)], -2)


def algebra_of(place: Place) -> Algebra:
    """A framework's module is imported only once one of its arrays has been met."""
    if place.name == "PyTorch":
        from ._torch import TorchAlgebra

        return TorchAlgebra(place)
    if place.name == "JAX":
        from ._jax import JaxAlgebra

        return JaxAlgebra(place)
    return Algebra(place)
