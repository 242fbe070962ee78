"""A Cholesky factor, and what can be had from it."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Sequence
from typing import Any, Generic, cast

import numpy as np

from ._algebra import Algebra, adjoint, algebra_of, diagonal_of
from ._batch import Batch
from ._columns import Columns
from ._extend import adopted, extended
from ._factor_queries import inverse_diagonals, is_small, rconds, warn_if_singular
from ._factored import read_only
from ._frameworks import place_of
from ._native import Routine
from ._options import Options
from ._step import Step, local_value, run, step_for
from ._stored import restored, state_of
from ._traced import in_one_type, refuse_overwriting
from ._types import Arithmetic, Array, Devices, Index, Sides


class Cholesky(Generic[Array]):
    """A positive definite matrix in factored form, as `cholesky` returns it.

    Results are arrays like the one that was factored. With a jitter, they are those of the matrix
    with the jitter added. If it was made with errors="return", a matrix that fails gives NaN in the
    other methods too, and but for `rcond`, they wait for the GPU no more than that call did.
    """

    __module__ = "tilesolve"

    def __init__(
        self,
        array: Any,
        step: Step,
        jitter: Any = 0.0,
        is_of_inverse: bool = False,
        norms: dict[Index, float] | None = None,
        is_factored_matrix: bool = False,
    ) -> None:
        """`is_factored_matrix` says whose tangent the array has, as _rules.py explains. `norms` are
        the matrices', with any jitter.
        """
        self._array = array
        self._step = step
        self._jitter = jitter  # a float, or an array in the batch's shape
        self._is_from_leaves = False
        self._is_of_inverse = is_of_inverse
        self._is_factored_matrix = is_factored_matrix
        self._norms = norms
        self._shape = getattr(array, "shape", None)
        if (type(array) is np.ndarray or hasattr(array, "aval")) and sys.modules.get("jax"):
            _register_pytree()

    @staticmethod
    def from_factor(
        factor: Array | Sequence[Any],
        lower: bool | None = None,
        *,
        devices: Devices = None,
        device_memory: float | None = None,
        arithmetic: Arithmetic = None,
    ) -> Cholesky[Array]:
        """Adopts a copy of a factor that was made elsewhere. Its diagonal must be positive.

        With `lower`, it is L or else U, and the other triangle is ignored. By default it is U, and
        the other triangle must be zero. See `help(tilesolve)` for the other keywords.
        """
        options = Options(False, devices, device_memory, arithmetic, lower=lower)
        options.require_valid()
        algebra, step = algebra_of(place_of(factor)), step_for(options)
        with algebra.scope():
            return Cholesky(adopted(algebra, step, factor), step)

    @property
    def factor(self) -> Array:
        """U, where a = U^H U, or L, where a = L L^H. It is not a copy, so it must not change.

        A NumPy array is read-only; PyTorch and CuPy have no such flag.
        """
        if self._is_factored_matrix:
            return cast("Array", self._run("factor", self._array))
        if self._is_from_leaves and place_of(self._array).is_traced(self._array):
            # Or the zeros would get a gradient, and an optimizer would fill them in.
            return cast("Array", self._algebra().like_a_factor(self._array, self.lower))
        return cast("Array", read_only(self._array))

    @property
    def lower(self) -> bool:
        """Whether `factor` is L. Its other triangle is zero."""
        return bool(self._step.lower)

    @property
    def jitter(self) -> Any:
        """What was added to the diagonal: a NumPy scalar, or an array in the batch's shape.

        After a jitter that is an array, relative, or automatic and traced, it is an array like `a`.
        """
        if type(self._jitter) is float:
            shape = self._array.shape
            return np.full(shape[:-2], self._jitter if shape[-1] else 0.0)[()]
        return self._jitter

    def solve(
        self, b: Sides | Sequence[Any], overwrite_b: bool = False, check_finite: bool = True
    ) -> Sides:
        """The x for which a @ x = b, where `b` is (n,) or (..., n, k)."""
        routines = ["solve_with_factor"]
        if not self._is_factored_matrix and place_of(self._array).is_traced(self._array):
            routines = ["forward_substitution", "back_substitution"]  # whose gradients are O(n^2)
        return cast("Sides", self._solved(routines, self._array, b, overwrite_b))

    def whiten(self, b: Sides | Sequence[Any], overwrite_b: bool = False) -> Sides:
        """inv(L) @ b, where a = L L^H whichever factor is stored, and `b` is as for `solve`."""
        factor = self.factor if self._is_factored_matrix else self._array
        return cast("Sides", self._solved(["forward_substitution"], factor, b, overwrite_b))

    def unwhiten(self, z: Sides | Sequence[Any]) -> Sides:
        """L @ z, where a = L L^H whichever factor is stored, and `z` is as `b` is for `solve`."""
        algebra = self._algebra()
        with algebra.scope():
            factor, z = in_one_type(algebra, self.factor, z)
            columns = Columns(algebra.xp, tuple(factor.shape), z)
            product = algebra.matmul(factor if self.lower else adjoint(factor), columns.array)
            return cast("Sides", columns.arranged(product))

    def extend(
        self, cross: Array | Sequence[Any], corner: Array | Sequence[Any]
    ) -> Cholesky[Array]:
        """The factorization of [a, cross; cross^H, corner], in O(n^2 k). This one is unharmed.

        `cross` is (..., n, k), and `corner` (..., k, k). That is read as `a` was, and gets the same
        jitter, unless this is the factor of an inverse.
        """
        algebra, jitter = self._algebra(), 0.0 if self._is_of_inverse else self._jitter
        is_uniform = type(jitter) is float
        with algebra.scope():
            added = None if is_uniform and jitter == 0 else jitter
            array, suspects = extended(algebra, self._step, self.factor, added, cross, corner)
            if not is_uniform:
                jitter = algebra.xp.broadcast_to(algebra.array(jitter), array.shape[:-2])
            if self._step.raises and algebra.has_values(array):
                warn_if_singular(algebra, self._step, array, suspects)
        return Cholesky(array, self._step, jitter)

    def logdet(self) -> Array:
        """The natural logarithm of the determinant, in the batch's shape."""
        if self._is_factored_matrix:
            return cast("Array", self._run("logdet", self._array))
        algebra = self._algebra()
        with algebra.scope():
            return cast("Array", local_value(algebra.xp, self._step.then("logdet"), self._array))

    def inverse(self) -> Array:
        """With both triangles, in a new array."""
        matrix = self._array if self._is_factored_matrix else self._run("product", self._array)
        return cast("Array", self._run("inverse_from_factor", matrix))

    def inverse_diagonal(self) -> Array:
        """Real, of shape (..., n). For a large matrix, half the work of `inverse`."""
        algebra, array = self._algebra(), self._array
        place = algebra.place
        if place.is_traced(array) or is_small(place, array) or not self._step.raises:
            inverse = self.inverse()
            with algebra.scope():
                return cast("Array", diagonal_of(inverse).real * 1)  # a view would keep all of it
        return cast("Array", inverse_diagonals(place, self._step, array))

    def rcond(self) -> Array:
        """Estimates 1 over the condition number in the 1-norm, as LAPACK's pocon does.

        It has no derivative, and cannot be traced.
        """
        algebra = self._algebra()
        array = algebra.constant(self._array)
        algebra.place.refuse_tracing("rcond", array)
        estimates = rconds(algebra.place, self._step, array, self._norms, self._is_of_inverse)
        return cast("Array", estimates)

    def __repr__(self) -> str:
        array = self._array
        if not hasattr(array, "dtype"):  # JAX may put anything in a pytree's leaves
            return f"<Cholesky of {array!r}>"
        place = place_of(array)
        kind = f"a {place.name} array {tuple(array.shape)} of {place.type_name(array)}"
        return f"<Cholesky of {kind}, lower={self.lower}>"

    def __getstate__(self) -> dict[str, Any]:
        jitter = self._jitter
        if type(jitter) is not float:
            jitter = algebra_of(place_of(jitter)).constant(jitter)
        others = {"jitter": jitter, "is_of_inverse": self._is_of_inverse, "norms": self._norms}
        return state_of(self._unresized(), self._step, **others)

    def __setstate__(self, state: dict[str, Any]) -> None:
        array, step = restored(state)
        Cholesky.__init__(
            self, array, step, state["jitter"], state["is_of_inverse"], state["norms"]
        )

    def __copy__(self) -> Cholesky[Array]:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Cholesky[Array]:
        twin: Cholesky[Array] = object.__new__(Cholesky)
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        twin._step = self._step  # with its GPU ids
        return twin

    def _unresized(self) -> Any:
        if self._array.shape != self._shape:
            raise ValueError("the factor's array has been resized since it was made")
        return self._array

    def _algebra(self) -> Algebra:
        return algebra_of(place_of(self._unresized()))

    def _run(self, routine: str, array: Any) -> Any:
        return run(self._algebra(), self._step.then(routine), array)[0]

    def _solved(self, routines: Sequence[str], array: Any, b: Any, overwrite_b: bool) -> Any:
        """By one routine after another, which can be several only if the array is traced."""
        place = place_of(self._unresized())
        if not place.is_traced(array, b):
            options = self._step.options()
            with place.scope(options.waits(place)):
                return Batch(place, array, options, b).solve(Routine[routines[0]], overwrite_b)
        if overwrite_b:
            refuse_overwriting(place, "b", b)
        algebra = algebra_of(place)
        with algebra.scope():
            array, b = in_one_type(algebra, array, b)
            columns = Columns(algebra.xp, tuple(array.shape), b)
            x = columns.array
            for routine in routines:  # only an overflow could be raised, which is not worth a wait
                (x,) = run(algebra, self._step.then(routine)._replace(raises=False), array, x)
            return columns.arranged(x)

    def _flatten(self) -> tuple[tuple[Any, Any], tuple[Step, bool]]:
        """The first leaf is the factor itself, so a user may differentiate by it or change it. What
        comes out of a traced function may have failed, so its methods pass NaN on.
        """
        static = self._step._replace(raises=False, may_wait=False), self._is_of_inverse
        if self._is_from_leaves:
            return (self._array, self._jitter), static
        jitter = self._jitter
        if isinstance(jitter, (float, np.ndarray)):
            jitter = np.full(self._array.shape[:-2], jitter, np.finfo(self._array.dtype).dtype)
        return (self.factor, jitter), static

    @staticmethod
    def _unflatten(static: tuple[Step, bool], leaves: Sequence[Any]) -> Cholesky[Any]:
        factor: Cholesky[Any] = Cholesky(leaves[0], static[0], leaves[1], is_of_inverse=static[1])
        factor._is_from_leaves = True
        return factor


@functools.cache
def _register_pytree() -> None:
    register = sys.modules["jax"].tree_util.register_pytree_node
    register(Cholesky, Cholesky._flatten, Cholesky._unflatten)
