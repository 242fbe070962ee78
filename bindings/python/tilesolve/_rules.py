"""The derivatives of the steps, and their rule for vmap, for every framework.

A rule is made of steps and of the framework's operations, so it has derivatives in its turn. A
gradient is the adjoint of the tangent's map, as in PyTorch.

The result of "cholesky" is a *factored matrix*: it holds the factor, but stands for A, and its
tangent is A's. So a solve's or a determinant's gradient goes straight to A. Only steps may read
it. "factor" gives the factor itself, with its own tangent, and "product" goes the other way.
"""

from collections.abc import Sequence
from typing import Any

from ._algebra import Algebra, adjoint
from ._step import Step, run


class Rule:
    """The derivative of one step, at its operand `a` and its result `x`."""

    reads_a = False
    reads_x = False

    def __init__(self, algebra: Algebra, step: Step, a: Any, x: Any) -> None:
        self.algebra, self.step, self.a, self.x = algebra, step, a, x
        self.lower = bool(step.lower)
        self.times = algebra.matmul

    def tangent(self, da: Any) -> Any:
        raise NotImplementedError

    def gradient(self, g: Any) -> Any:
        raise NotImplementedError

    def run(self, routine: str, *operands: Any) -> Any:
        """A derivative that fails is NaN, as the frameworks' own are."""
        return run(self.algebra, self.step.then(routine)._replace(raises=False), *operands)[0]

    def as_lower(self, factor: Any) -> Any:
        """L, given the factor as it is stored; and the other way round."""
        return factor if self.lower else adjoint(factor)

    def phi(self, a: Any) -> Any:
        return self.algebra.half_triangle(a, lower=True)


class Cholesky(Rule):
    """All that it does to A is to read it as Hermitian."""

    def tangent(self, da: Any) -> Any:
        half = da / 2 if self.step.lower is None else self.algebra.half_triangle(da, self.lower)
        return half + adjoint(half)

    def gradient(self, g: Any) -> Any:
        both = g + adjoint(g)
        if self.step.lower is not None:
            return self.algebra.half_triangle(both, self.lower)
        both *= 0.5
        return both


class Factor(Rule):
    """dL = L phi(inv(L) dA inv(L)^H), where phi is the lower triangle with its diagonal halved."""

    reads_x = True

    def tangent(self, da: Any) -> Any:
        inner = self._on_both_sides("forward_substitution", da)
        return self.as_lower(self.times(self.as_lower(self.x), self.phi(inner)))

    def gradient(self, g: Any) -> Any:
        inner = self.phi(self.times(adjoint(self.as_lower(self.x)), self.as_lower(g)))
        return self._on_both_sides("back_substitution", inner)

    def _on_both_sides(self, substitution: str, a: Any) -> Any:
        return self.run(substitution, self.x, adjoint(self.run(substitution, self.x, adjoint(a))))


class Product(Rule):
    """dA = dL L^H + L dL^H"""

    reads_a = True

    def tangent(self, da: Any) -> Any:
        dl = self.algebra.like_a_factor(self.as_lower(da), lower=True)
        half = self.times(dl, adjoint(self.as_lower(self.a)))
        return half + adjoint(half)

    def gradient(self, g: Any) -> Any:
        whole = self.times(g + adjoint(g), self.as_lower(self.a))
        return self.as_lower(self.algebra.like_a_factor(whole, lower=True))


class FactorOfInverse(Cholesky):
    """With inv(A) = L L^H, dL = -L phi(L^H dA L)."""

    reads_x = True

    def tangent(self, da: Any) -> Any:
        factor = self.as_lower(self.x)
        inner = self.times(self.times(adjoint(factor), super().tangent(da)), factor)
        return self.as_lower(-self.times(factor, self.phi(inner)))

    def gradient(self, g: Any) -> Any:
        factor = self.as_lower(self.x)
        inner = self.phi(self.times(adjoint(factor), self.as_lower(g)))
        return super().gradient(-self.times(self.times(factor, inner), adjoint(factor)))


class Inverse(Rule):
    """dX = -X dA X"""

    reads_x = True

    def tangent(self, da: Any) -> Any:
        return -self.times(self.times(self.x, da), self.x)

    def gradient(self, g: Any) -> Any:
        return -self.times(self.times(adjoint(self.x), g), adjoint(self.x))


class DefiniteInverse(Cholesky):
    reads_x = True

    def tangent(self, da: Any) -> Any:
        return Inverse(self.algebra, self.step, None, self.x).tangent(super().tangent(da))

    def gradient(self, g: Any) -> Any:
        return super().gradient(Inverse(self.algebra, self.step, None, self.x).gradient(g))


class Logdet(Rule):
    """d log det A = tr(inv(A) dA)"""

    reads_a = True

    def tangent(self, da: Any) -> Any:
        # Its conjugate is its transpose, and is read in the order in which it lies.
        return (self.run("inverse_from_factor", self.a).conj() * da).sum((-2, -1)).real

    def gradient(self, g: Any) -> Any:
        return g[..., None, None] * self.run("inverse_from_factor", self.a)


class SignAndLogdet(Rule):
    """The trace's real part changes the logarithm, and its imaginary part turns the sign."""

    reads_a = reads_x = True

    def tangent(self, da: Any) -> Any:
        xp, inverse = self.algebra.xp, self.run("general_inverse", self.a)
        trace = (inverse.mT * da).sum((-2, -1))
        if not self._is_complex():
            return xp.stack([xp.zeros_like(trace), trace], -1)[..., None]
        return xp.stack([1j * trace.imag * self.x[..., 0, 0], trace.real * (1 + 0j)], -1)[..., None]

    def gradient(self, g: Any) -> Any:
        weight = g[..., 1:, :].real
        if self._is_complex():
            weight = weight + 1j * (self.x[..., :1, :].conj() * g[..., :1, :]).imag
        return weight * adjoint(self.run("general_inverse", self.a))

    def _is_complex(self) -> bool:
        return self.algebra.place.type_name(self.a).startswith("complex")


class Solve(Rule):
    """For M x = b, dx = inv(M) (db - dM x). Here M is the factored matrix `a`."""

    reads_a = reads_x = True

    def tangent(self, da: Any, db: Any = None) -> Any:
        """Either may be None, for zero."""
        if da is not None:
            change = self.times(self.tangent_of_matrix(da), -self.x)
            db = change if db is None else db + change
        return self.run(self.step.routine, self.a, db)

    def tangent_of_matrix(self, da: Any) -> Any:
        return da

    def gradient_for_b(self, g: Any) -> Any:
        return self.run("solve_with_factor", self.a, g)

    def gradient(self, g: Any) -> Any:
        """For `a`, given that for `b`."""
        return self.times(-g, adjoint(self.x))


class GeneralSolve(Solve):
    def gradient_for_b(self, g: Any) -> Any:
        return self.run("general_solve", adjoint(self.a), g)


class ForwardSubstitution(Solve):
    """M is L."""

    def tangent_of_matrix(self, da: Any) -> Any:
        return self.algebra.like_a_factor(self.as_lower(da), lower=True)

    def gradient_for_b(self, g: Any) -> Any:
        return self.run("back_substitution", self.a, g)

    def gradient(self, g: Any) -> Any:
        return self.as_lower(self.algebra.like_a_factor(super().gradient(g), lower=True))


class BackSubstitution(Solve):
    """M is L^H."""

    def tangent_of_matrix(self, da: Any) -> Any:
        return adjoint(self.algebra.like_a_factor(self.as_lower(da), lower=True))

    def gradient_for_b(self, g: Any) -> Any:
        return self.run("forward_substitution", self.a, g)

    def gradient(self, g: Any) -> Any:
        return self.as_lower(self.algebra.like_a_factor(adjoint(super().gradient(g)), lower=True))


RULES: dict[str, type[Rule]] = {
    "cholesky": Cholesky,
    "factor": Factor,
    "product": Product,
    "factor_of_inverse": FactorOfInverse,
    "inverse": DefiniteInverse,
    "inverse_from_factor": Inverse,
    "general_inverse": Inverse,
    "logdet": Logdet,
    "log_determinant": SignAndLogdet,
    "solve_with_factor": Solve,
    "general_solve": GeneralSolve,
    "forward_substitution": ForwardSubstitution,
    "back_substitution": BackSubstitution,
}


def vmapped(
    algebra: Algebra, step: Step, operands: Sequence[Any], axes: Sequence[int | None]
) -> tuple[list[Any], list[int | None]]:
    """Gives the results, and their mapped axes. An operand's axis is None if it is not mapped."""
    xp = algebra.xp
    if axes[0] is None:  # one matrix serves them all, so they become more columns
        b = xp.moveaxis(operands[1], axes[1], -2)
        columns = b.reshape((*b.shape[:-2], b.shape[-2] * b.shape[-1]))
        x, *extras = algebra.run_traced(step, operands[0], columns)
        return [x.reshape(b.shape), *extras], [b.ndim - 2] + [None] * len(extras)
    size = operands[0].shape[axes[0]]
    stacked = [
        xp.broadcast_to(one, (size, *one.shape)) if axis is None else xp.moveaxis(one, axis, 0)
        for one, axis in zip(operands, axes, strict=True)
    ]
    results = algebra.run_traced(step, *stacked)
    return list(results), [0] * len(results)
