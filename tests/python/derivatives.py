"""Each differentiable call, beside the same in a framework's own linear algebra."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from support import adjoint, general, positive_definite, random

import tilesolve as ts

N = 4


class Case(NamedTuple):
    ours: Callable
    """Of `a`, `b` and `lower`."""
    theirs: Callable
    """Of the framework's module, `a` made Hermitian, `b` and `lower`."""
    is_general: bool = False


def factor(xp, a, lower):
    return xp.linalg.cholesky(a) if lower else adjoint(xp.linalg.cholesky(a))


def solution(xp, a, b):
    return xp.linalg.inv(a) @ b


def on_factor(method, *, adopts=False):
    def call(a, b, lower):
        f = ts.cholesky(a, lower)
        return method(ts.Cholesky.from_factor(f.factor, lower) if adopts else f, b)

    return call


def extension(a, b, lower):
    both = hermitian(a, lower)
    return ts.cholesky(a[..., :2, :2], lower).extend(both[..., :2, 2:], a[..., 2:, 2:])


def hermitian(a, lower):
    """The matrix that `a` stands for."""
    if lower is None:
        return (a + adjoint(a)) / 2
    weights = np.tri(N) - np.eye(N) / 2
    weights = weights if lower else weights.T
    half = a * (a.new_tensor(weights.copy()) if hasattr(a, "new_tensor") else weights)
    return half + adjoint(half)


def determinant(a):
    """By elimination, since PyTorch's own has a wrong second derivative in forward mode."""
    if a.shape[-1] == 1:
        return a[..., 0, 0]
    return a[..., 0, 0] * determinant(
        a[..., 1:, 1:] - a[..., 1:, :1] * a[..., :1, 1:] / a[..., :1, :1]
    )


def both_parts(found):
    return found.sign * (2 + found.logabsdet)


METHODS = {
    "factor": (lambda f, b: f.factor, lambda xp, a, b, lower: factor(xp, a, lower)),
    "solve": (lambda f, b: f.solve(b), lambda xp, a, b, _: solution(xp, a, b)),
    "logdet": (lambda f, b: f.logdet(), lambda xp, a, b, _: xp.log(determinant(a).real)),
    "inverse": (lambda f, b: f.inverse(), lambda xp, a, b, _: xp.linalg.inv(a)),
    "inverse_diagonal": (
        lambda f, b: f.inverse_diagonal(),
        lambda xp, a, b, _: xp.linalg.inv(a).diagonal(0, -2, -1).real,
    ),
    "whiten": (lambda f, b: f.whiten(b), lambda xp, a, b, _: solution(xp, factor(xp, a, True), b)),
    "unwhiten": (lambda f, b: f.unwhiten(b), lambda xp, a, b, _: factor(xp, a, True) @ b),
}
CASES = {
    **{f"f.{name}": Case(on_factor(ours), theirs) for name, (ours, theirs) in METHODS.items()},
    **{
        f"adopted.{name}": Case(on_factor(METHODS[name][0], adopts=True), METHODS[name][1])
        for name in ("solve", "logdet", "inverse")
    },
    "extend": Case(lambda *args: extension(*args).factor, METHODS["factor"][1]),
    "inv": Case(lambda a, b, lower: ts.inv(a, lower=lower), METHODS["inverse"][1]),
    "solve": Case(ts.solve, METHODS["solve"][1]),
    "factor_of_inverse": Case(
        lambda a, b, lower: ts.factor_of_inverse(a, lower).factor,
        lambda xp, a, b, lower: factor(xp, xp.linalg.inv(a), lower),
    ),
    "jitter": Case(
        lambda a, b, lower: ts.inv(a, lower=lower, jitter=abs(b).sum(), relative_jitter=0.25),
        lambda xp, a, b, _: xp.linalg.inv(
            a
            + (abs(b).sum() + a.diagonal(0, -2, -1).real.mean(-1)[..., None, None] / 4)
            * xp.triu(xp.tril(xp.ones_like(a)))
        ),
    ),
    "general.inv": Case(lambda a, b, _: ts.inv(a, general=True), METHODS["inverse"][1], True),
    "general.solve": Case(lambda a, b, _: ts.solve(a, b, general=True), METHODS["solve"][1], True),
    "slogdet": Case(
        lambda a, b, _: both_parts(ts.slogdet(a)),
        lambda xp, a, b, _: (d := determinant(a)) / abs(d) * (2 + xp.log(abs(d))),
        True,
    ),
}

# The type, `lower`, a's batch and b's shape: between them, every way of reading and broadcasting.
VARIANTS = {
    "real": (np.float64, None, (), (N,)),
    "complex-lower": (np.complex128, True, (2, 1), (3, N, 2)),
    "complex-upper": (np.complex128, False, (2,), (N, 1)),
    "complex": (np.complex128, None, (), (N, 2)),
}


def posed(kind, name, variant):
    """Our function of `a` and `b`, the framework's own, and a point at which to take them."""
    case, (dtype, lower, batch, sides) = CASES[name], VARIANTS[variant]
    xp = kind.module if kind.framework == "torch" else kind.module.numpy
    a = general(N, N, dtype, batch) if case.is_general else positive_definite(N, dtype, batch)

    def theirs(a, b):
        return case.theirs(xp, a if case.is_general else hermitian(a, lower), b, lower)

    return (
        lambda a, b: case.ours(a, b, lower),
        theirs,
        (kind.make(a), kind.make(random(sides, dtype))),
    )


def like(kind, array, seed):
    return kind.make(random(array.shape, kind.read(array).dtype, seed))


def assert_same(kind, found, expected):
    """Arrays, or nested tuples of them, in double precision."""
    if isinstance(expected, (tuple, list)):
        for pair in zip(found, expected, strict=True):
            assert_same(kind, *pair)
        return
    np.testing.assert_allclose(kind.read(found), kind.read(expected), 1e-11, 1e-11, strict=True)
