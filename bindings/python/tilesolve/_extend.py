"""Factors that come from other factors: an adopted one, and one with more rows."""

import math
from typing import Any

from ._algebra import Algebra, adjoint, diagonal_of
from ._columns import Columns, broadcast
from ._errors import NotPositiveDefinite, not_finite
from ._options import symmetry_tolerance
from ._place import REAL_TYPES
from ._stack import require_matrices
from ._step import Step, run
from ._traced import in_one_type


def _first(algebra: Algebra, step: Step, is_bad: Any) -> tuple[int, ...] | None:
    """Its index, if an error can be raised for it."""
    if not (step.raises and algebra.has_values(is_bad) and is_bad.any()):
        return None
    return tuple(algebra.xp.argwhere(is_bad)[0].tolist())


def _nan_where(algebra: Algebra, is_bad: Any, a: Any) -> Any:
    """For a bad matrix that could not be refused."""
    return algebra.xp.where(is_bad[..., None, None], math.nan, a)


def adopted(algebra: Algebra, step: Step, given: Any) -> Any:
    """The factor as `cholesky` would have left it: with a real diagonal, and zeros beyond that."""
    xp, lower = algebra.xp, bool(step.lower)
    (given,) = in_one_type(algebra, given)
    require_matrices(tuple(given.shape), square=True)
    factor, roots = algebra.like_a_factor(given, lower), diagonal_of(given)

    is_not_finite = ~xp.isfinite(factor).all(-1).all(-1)
    if (index := _first(algebra, step, is_not_finite)) is not None:
        raise not_finite(index)
    is_bad = is_not_finite
    if step.lower is None:
        is_bad = is_bad | (algebra.triangle(given, True, 1) != 0).any(-1).any(-1)
        if _first(algebra, step, is_bad) is not None:
            raise ValueError(
                "the factor is not upper triangular; pass lower=True for L, or lower=False to "
                "ignore what lies under U"
            )
    # The frameworks' checks of gradients move the imaginary part a little.
    is_bad_root = ~(abs(roots - roots.real) < 1e-4 * roots.real)
    if (index := _first(algebra, step, is_bad_root)) is not None:
        raise NotPositiveDefinite("the factor's diagonal is not positive", index[-1], index[:-1])
    return (
        factor
        if algebra.has_values(factor)
        else _nan_where(algebra, is_bad | is_bad_root.any(-1), factor)
    )


def _hermitian(algebra: Algebra, step: Step, corner: Any, tolerance: float) -> Any:
    """The library's check would judge the Schur complement, which may be far smaller."""
    values = algebra.constant(corner)
    scales = abs(diagonal_of(values)) ** 0.5
    limit = algebra.xp.maximum(scales[..., :, None] * scales[..., None, :], abs(values)) * tolerance
    differs = ~(abs(values - adjoint(values)) <= limit)
    if (index := _first(algebra, step, differs)) is not None:
        raise ValueError(
            f"corner is not finite and Hermitian at {list(index)}; to read one triangle and "
            "ignore the other, make the factor with lower=True or lower=False"
        )
    return _nan_where(algebra, differs.any(-1).any(-1), corner)


def extended(
    algebra: Algebra, step: Step, factor: Any, jitter: Any, cross: Any, corner: Any
) -> tuple[Any, Any]:
    """With A = L L^H, the factor of [A B; B^H C] is [L 0; W^H M], where W = inv(L) B and
    M M^H = C - W^H W. Also says which matrices have a small new pivot.
    """
    place, xp = algebra.place, algebra.xp
    given_corner = corner
    factor, cross, corner = in_one_type(algebra, factor, cross, corner)
    batch = _batch_of(tuple(factor.shape), tuple(cross.shape), tuple(corner.shape))
    n, k = cross.shape[-2:]
    name = place.type_name(corner)
    if step.lower is None:
        given_type = place.type_name(given_corner) if hasattr(given_corner, "dtype") else name
        corner = _hermitian(algebra, step, corner, symmetry_tolerance(given_type, name))
    if jitter is not None:
        jitter = algebra.cast(algebra.array(jitter), REAL_TYPES[name])
        corner = algebra.plus_diagonal(xp.broadcast_to(corner, (*batch, k, k)), jitter[..., None])

    columns = Columns(xp, tuple(factor.shape), cross)
    w = columns.arranged(run(algebra, step.then("forward_substitution"), factor, columns.array)[0])
    schur = corner - algebra.matmul(adjoint(w), w)
    (m,) = run(algebra, step.then("cholesky")._replace(first_row=n), schur)
    (m,) = run(algebra, step.then("factor"), m)
    is_small = diagonal_of(m).real ** 2 < _small_share(name) * diagonal_of(corner).real
    factor, w, m = [xp.broadcast_to(part, (*batch, *part.shape[-2:])) for part in (factor, w, m)]
    return algebra.bordered(factor, w, m, bool(step.lower)), is_small.any(-1)


def _small_share(type_name: str) -> float:
    """Under this share of its diagonal entry, the library too takes a closer look at a pivot."""
    return 2e-2 if REAL_TYPES[type_name] == "float32" else 1e-4


def _batch_of(factor: tuple[int, ...], cross: tuple[int, ...], corner: tuple[int, ...]) -> Any:
    n = factor[-1]
    batch = broadcast(factor[:-2], cross[:-2])
    if batch is not None:
        batch = broadcast(batch, corner[:-2])
    if batch is None or len(cross) < 2 or cross[-2] != n or corner[-2:] != (cross[-1], cross[-1]):
        raise ValueError(
            f"for a factor of shape {factor}, cross must be (..., {n}, k) and corner (..., k, k), "
            f"with batches that broadcast, not {cross} and {corner}"
        )
    return batch
