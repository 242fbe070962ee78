"""Derivatives, transforms and compilation in JAX."""

import numpy as np
import pytest
from derivatives import CASES, VARIANTS, assert_same, like, posed
from support import general, only, positive_definite, random

import tilesolve

jax = pytest.importorskip("jax")
jnp = jax.numpy

pytestmark = only("jax-cpu", "jax-cuda")
each_case = pytest.mark.parametrize("name", CASES)

A = [[9.0, 3], [3, 5]]


@pytest.fixture(autouse=True)
def on_its_device(kind):
    with jax.default_device(jax.devices(kind.device)[0]):
        yield


@each_case
@pytest.mark.parametrize("variant", list(VARIANTS)[:3])
def test_derivatives_are_jaxs_own_to_second_order(kind, name, variant):
    ours, theirs, point = posed(kind, name, variant)
    tangents = tuple(like(kind, one, 2) for one in point)
    weights = like(kind, ours(*point), 3)

    def derivatives(f, *point):
        def forward(*x):
            return jax.jvp(f, x, tangents)[1]

        gradient = jax.grad(lambda *x: (weights * f(*x)).real.sum(), (0, 1))
        twice = jax.grad(lambda *x: (tangents[0] * gradient(*x)[0]).real.sum())
        return f(*point), jax.jvp(forward, point, tangents), gradient(*point), twice(*point)

    compiled = jax.jit(derivatives, static_argnums=0)
    assert_same(kind, compiled(ours, *point), compiled(theirs, *point))


@each_case
@pytest.mark.parametrize("axes", [(1, None), (None, 1)])
def test_vmap_is_a_loop(kind, name, axes):
    ours, _, point = posed(kind, name, "complex-lower")
    pairs = list(zip(point, axes, strict=True))
    both = jax.value_and_grad(lambda *x: (abs(ours(*x)) ** 2).sum(), (0, 1))
    found = jax.jit(jax.vmap(both, axes))(
        *[x if k is None else jnp.stack([x, 2 * x], k) for x, k in pairs]
    )
    expected = jax.jit(both)(*[x if k is None else 2 * x for x, k in pairs])
    assert_same(kind, jax.tree.map(lambda x: x[1], found), expected)


def log_likelihood(k, y):
    f = tilesolve.cholesky(k)
    return y @ f.solve(y) + f.logdet()


@pytest.mark.parametrize("n", [5, 300])
def test_a_likelihoods_gradient_is_one_inverse_with_no_callback(kind, n):
    k, y = positive_definite(n), random((n,))
    point, alpha = (kind.make(k), kind.make(y)), np.linalg.solve(k, y)
    gradient = jax.grad(log_likelihood)
    for f in gradient, jax.jit(gradient):
        kind.check(f(*point), point[0], np.linalg.inv(k) - np.outer(alpha, alpha))
    program = jax.jit(gradient).lower(*point).as_text()
    assert program.count("@tilesolve_step") == 4  # the factor, two solves and the inverse
    assert "callback" not in program


def test_a_factor_is_a_pytree(kind):
    a, b = positive_definite(5, batch=(3,)), random((5,))
    stack, side = kind.make(a), kind.make(b)
    expected = np.linalg.solve(a, b[:, None])[..., 0]
    for keywords in {}, {"jitter": "auto"}, {"jitter": kind.make(0.0)}:
        for make in jax.jit, jax.vmap, lambda f: f:
            factor = make(lambda x, keywords=keywords: tilesolve.cholesky(x, True, **keywords))(
                stack
            )
            assert factor.lower
            kind.check(jax.tree.leaves(factor)[0], stack, np.linalg.cholesky(a))
            kind.check(jax.jit(lambda f: f.solve(side))(factor), stack, expected)
            kind.check(jax.lax.scan(lambda c, f: (c, f.solve(side)), 0, factor)[1], stack, expected)

    def through_scan(x):
        def step(f, _):
            return tilesolve.cholesky(f.inverse()), f.logdet()

        return jax.lax.scan(step, tilesolve.cholesky(x), None, 3)[1][-1]

    kind.check(jax.grad(through_scan)(stack[0]), stack, np.linalg.inv(a[0]))
    by_leaf = jax.grad(lambda f: f.logdet())(tilesolve.cholesky(kind.make(A)))
    kind.check(by_leaf.factor, stack, np.diag([2 / 3, 1]))


def test_a_result_is_committed_to_its_device_if_the_matrix_is(kind):
    for a in kind.make(A), jax.numpy.asarray(A):
        lu, factor = tilesolve.lu(a), tilesolve.cholesky(a)
        for result in tilesolve.inv(a), factor.factor, factor.rcond(), lu.factors, lu.pivots:
            assert result.committed == a.committed
            assert (result + 1).device == a.device


def test_a_failed_matrix_gives_nan(kind):
    a = kind.make([A, [[1, 2], [2, 1]], [[2, 0], [1, 2]]])
    x = kind.read(jax.jit(tilesolve.inv)(a))
    np.testing.assert_allclose(x[0], np.linalg.inv(A))
    assert np.isnan(x[1:]).all()
    _, info = jax.jit(lambda a: tilesolve.solve(a, a[0, 0], errors="return"))(a)
    assert info.tolist() == [0, 2, -1]
    extended = jax.jit(lambda c: tilesolve.cholesky(a[0]).extend(a[0, :, :1], c).logdet())
    assert np.isnan(extended(kind.make([[1.0]])))
    constant = a[1]
    with pytest.raises(tilesolve.NotPositiveDefinite):  # it is not traced
        jax.jit(lambda x: x @ tilesolve.inv(constant))(a)


def test_what_waits_for_the_gpu_is_compiled_too(kind):
    a = kind.make([A, [[1, 1], [1, 1]], [[1, 0], [0, -1]]])
    for dtype, least in (np.float64, 1e-10), (np.float32, 1e-6):
        _, info, report = jax.jit(
            lambda x: tilesolve.inv(x, jitter="auto", errors="return", full_output=True)
        )(a.astype(dtype))
        assert info.tolist() == [0, 0, 2]
        assert report.jitter[:2].tolist() == [0, dtype(least)]
    large = positive_definite(300)
    for keywords in {"arithmetic": "residues"}, {"device_memory": 64e6}:
        x = jax.jit(lambda x, keywords=keywords: tilesolve.inv(x, **keywords))(kind.make(large))
        kind.check(x, a, np.linalg.inv(large))


def test_types_empty_arrays_and_strict_settings(kind):
    a, b = kind.make(np.array(A, np.int32)), kind.make(np.array([1j, 0], np.complex64))
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        x = jax.jit(lambda a, b: tilesolve.solve(a, b, relative_jitter=1 / 7))(a, b)
    kind.check(x, a, np.linalg.solve(A + np.eye(2), [1j, 0]), np.complex128)
    for shape in (0, 2, 2), (2, 0, 0):
        empty = jnp.zeros(shape)
        assert jax.jit(tilesolve.inv)(empty).shape == shape
        assert jax.jit(tilesolve.slogdet)(empty).sign.tolist() == [1] * shape[0]
    assert jax.jit(tilesolve.solve)(a, jnp.zeros((2, 0))).shape == (2, 0)


def test_what_has_no_derivative_says_so(kind):
    a = kind.make(general(3, 3))
    for call in tilesolve.lu, tilesolve.qr, lambda x: tilesolve.lstsq(a, x), tilesolve.lu(a).solve:
        with pytest.raises(TypeError, match="no derivative"):
            jax.jit(call)(a)
    with pytest.raises(TypeError, match="no derivative"):
        jax.jit(lambda x: tilesolve.cholesky(x).rcond())(a)


def test_shards_get_their_own_gradients(kind):
    if kind.device != "cpu":
        pytest.skip("it takes two devices")
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",))
    assert mesh.size == 2
    whole, split = jax.sharding.PartitionSpec(), jax.sharding.PartitionSpec("x")
    a, b = np.array([[9.0, 3], [3, 5]]), np.arange(4.0).reshape(2, 2, 1)

    def gradients(solve):
        return jax.jit(jax.grad(lambda a, b: (solve(a + a.T, b) ** 2).sum(), (0, 1)))(a, b)

    mapped = jax.shard_map(tilesolve.solve, mesh=mesh, in_specs=(whole, split), out_specs=split)
    expected = gradients(lambda a, b: jax.numpy.linalg.inv(a) @ b)
    assert list(map(np.allclose, gradients(mapped), expected)) == [True, True]


def test_a_step_along_a_factors_gradient_gives_a_factor(kind):
    factor, z = (
        tilesolve.cholesky(kind.make(positive_definite(3, np.complex128))),
        kind.make(random((3,), np.complex128)),
    )
    gradient = jax.grad(lambda f: (f.unwhiten(z) + f.solve(z) + f.inverse()[0]).imag.sum())(factor)
    moved = jax.tree.map(lambda x, dx: x - dx / 20, factor, gradient)
    kind.check(moved.whiten(moved.unwhiten(z)), z, kind.read(z))


def test_a_factor_that_failed_when_traced_gives_way_to_one_with_jitter(kind):
    a = kind.make(np.ones((2, 2)))
    failed = jax.jit(tilesolve.cholesky)(a)
    assert np.isnan(failed.solve(a[0])).all()
    chosen = jax.lax.cond(
        jnp.isnan(failed.logdet()), lambda x: tilesolve.cholesky(x, jitter=1), lambda _: failed, a
    )
    kind.check(chosen.logdet(), a, np.log(3))
    assert chosen.jitter == 1
