"""Derivatives, transforms and compilation in PyTorch."""

import pickle

import numpy as np
import pytest
from derivatives import CASES, VARIANTS, assert_same, hermitian, like, posed
from support import assert_close, general, only, positive_definite, random

import tilesolve

torch = pytest.importorskip("torch")
func = torch.func

pytestmark = [
    only("torch-cpu", "torch-cuda"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]
each_case = pytest.mark.parametrize("name", CASES)
each_variant = pytest.mark.parametrize("variant", VARIANTS)

A = [[9.0, 3], [3, 5]]


@pytest.fixture(autouse=True)
def fresh_compiler():
    yield
    if hasattr(torch, "_dynamo"):
        torch._dynamo.reset()


@each_case
@pytest.mark.parametrize("variant", ["real", "complex-upper"])
def test_finite_differences_agree_to_second_order(kind, name, variant):
    ours, _, point = posed(kind, name, variant)
    as_read = variant == "real" and not CASES[name].is_general  # a step aside would be refused

    def f(a, b):
        return ours(hermitian(a, None) if as_read else a, b)

    point = [one.requires_grad_() for one in point]
    assert torch.autograd.gradcheck(
        f, point, check_forward_ad=True, check_batched_grad=True, fast_mode=True
    )
    assert torch.autograd.gradgradcheck(f, point, check_fwd_over_rev=True, fast_mode=True)


@each_case
@each_variant
def test_transforms_give_what_pytorchs_own_do(kind, name, variant):
    ours, theirs, point = posed(kind, name, variant)
    tangents = tuple(like(kind, one, 2) for one in point)
    weights = like(kind, theirs(*point), 3)

    def derivatives(f):
        def forward(*x):
            return func.jvp(f, x, tangents)[1]

        gradient = func.grad(lambda *x: (weights * f(*x)).real.sum(), (0, 1))
        seconds = [func.jvp(first, point, tangents)[1] for first in (forward, gradient)]
        return f(*point), forward(*point), gradient(*point), seconds

    assert_same(kind, derivatives(ours), derivatives(theirs))


@each_case
@pytest.mark.parametrize("axes", [(0, 0), (1, None), (None, 1)])
def test_vmap_is_a_loop(kind, name, axes):
    ours, _, point = posed(kind, name, "complex-lower")
    scales = [1, 2, 3]
    operands = [
        x if axis is None else torch.stack([s * x for s in scales], axis)
        for x, axis in zip(point, axes, strict=True)
    ]

    def both(a, b):
        return func.grad_and_value(lambda *x: ours(*x).abs().square().sum(), (0, 1))(a, b)

    found = func.vmap(both, axes)(*operands)
    for i, s in enumerate(scales):
        one = [x if axis is None else s * x for x, axis in zip(point, axes, strict=True)]
        assert_same(kind, ([g[i] for g in found[0]], found[1][i]), both(*one))


def value_and_gradients(f, point):
    point = [one.clone().requires_grad_() for one in point]
    value = f(*point)
    return value, torch.autograd.grad(value.abs().square().sum(), point, materialize_grads=True)


@each_case
@pytest.mark.parametrize("variant", ["real", "complex-lower"])
def test_a_compiled_call_is_the_eager_one(kind, name, variant):
    ours, _, point = posed(kind, name, variant)
    if name == "extend":  # the usual one makes its mask with NumPy

        def ours(a, b):
            return tilesolve.cholesky(a[..., :2, :2]).extend(a[..., :2, 2:], a[..., 2:, 2:]).factor

    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    assert_same(kind, value_and_gradients(compiled, point), value_and_gradients(ours, point))


def log_likelihood(k, y):
    f = tilesolve.cholesky(k)
    return y @ f.solve(y) + f.logdet()


def test_inductor_takes_a_likelihood_at_any_size_and_still_raises(kind):
    compiled = torch.compile(log_likelihood, fullgraph=True, dynamic=True)
    for n in 5, 9:
        point = kind.make(positive_definite(n)), kind.make(random((n,)))
        assert_same(
            kind, value_and_gradients(compiled, point), value_and_gradients(log_likelihood, point)
        )
    with pytest.raises(tilesolve.NotPositiveDefinite) as caught:
        compiled(-point[0].requires_grad_(), point[1].requires_grad_())
    assert caught.value.index == 0


def test_a_factor_goes_into_and_out_of_compiled_code(kind):
    a, b = kind.make(positive_definite(6)), kind.make(random((6,)))
    keywords = {"fullgraph": True, "backend": "aot_eager"}
    factor = torch.compile(
        lambda x: tilesolve.cholesky(x, jitter="auto", arithmetic="native"), **keywords
    )(a)
    for f in factor, tilesolve.cholesky(a):
        assert_same(
            kind, torch.compile(lambda f, b: f.solve(b), **keywords)(f, b), torch.linalg.solve(a, b)
        )
    (x, info) = torch.compile(lambda a: tilesolve.inv(a, errors="return"), **keywords)(-a)
    assert x.isnan().all()
    assert info == 1


@pytest.mark.parametrize("name", ["f.solve", "f.whiten", "adopted.inverse", "slogdet", "f.logdet"])
def test_the_operator_passes_opcheck_and_keeps_its_gradient_in_a_graph(kind, name):
    from torch.fx.experimental.proxy_tensor import make_fx

    ours, _, point = posed(kind, name, "complex-lower")
    graph = make_fx(ours)(*point)
    assert_same(kind, value_and_gradients(graph, point), value_and_gradients(ours, point))

    class Checker(torch.fx.Interpreter):
        checked = 0

        def call_function(self, target, args, kwargs):
            if target is torch.ops.tilesolve.step.default:
                leaves = [x.clone().requires_grad_() if torch.is_tensor(x) else x for x in args]
                torch.library.opcheck(target, tuple(leaves))
                self.checked += 1
            return super().call_function(target, args, kwargs)

    checker = Checker(graph)
    checker.run(*point)
    assert checker.checked > 0


def test_known_derivatives(kind):
    a, identity = kind.make(A), kind.make(np.eye(2))
    zero, one = kind.make(0.0), kind.make(1.0)

    def slope(f):
        return lambda t: func.jvp(f, (t,), (one,))[1]

    kind.check(func.grad(lambda v: (tilesolve.inv(a) @ v).sum())(a[0]), a, [1 / 18, 1 / 6])
    of_u = func.grad(lambda x: tilesolve.cholesky(x, lower=False).factor.sum())(a)
    kind.check(of_u, a, [[5 / 36, 1 / 6], [0, 1 / 4]])
    assert of_u[1, 0] == 0
    for logdet in lambda x: tilesolve.cholesky(x).logdet(), lambda x: tilesolve.slogdet(x)[1]:
        first = slope(lambda t, logdet=logdet: logdet(a + t * identity))
        kind.check(first(zero), a, 7 / 18)
        kind.check(slope(first)(zero), a, -31 / 324)
    solution = slope(lambda t: tilesolve.solve(a + t * identity, identity[0]))
    kind.check(solution(zero), a, np.array([-34, 42]) / 1296)


def test_a_likelihoods_gradient_takes_one_inverse_and_no_product_of_matrices(kind):
    from torch.fx.experimental.proxy_tensor import make_fx

    graph = make_fx(func.grad(log_likelihood))(
        kind.make(positive_definite(5)), kind.make(random((5,)))
    )
    nodes = graph.graph.nodes
    routines = [node.args[2] for node in nodes if node.target is torch.ops.tilesolve.step.default]
    assert sorted(routines) == [
        "cholesky",
        "inverse_from_factor",
        "logdet",
        *["solve_with_factor"] * 2,
    ]
    depths = [
        n.args[0].meta["val"].shape[1] for n in nodes if n.target is torch.ops.aten.mm.default
    ]
    assert depths == [1]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_parameter_is_plain_where_no_gradient_is_wanted(kind, mode):
    a = torch.nn.Parameter(kind.make(A))
    with mode():
        for x in tilesolve.inv(a), tilesolve.lu(a).inverse():
            assert not x.requires_grad
            assert_close(kind.read(x), np.array([[5, -3], [-3, 9]]) / 36)


def test_overwriting_is_an_error_and_never_a_wrong_gradient(kind):
    a, b = kind.make(A).requires_grad_(), kind.make([1.0, 2]).requires_grad_()
    for call in (
        lambda: tilesolve.inv(a * 1, overwrite_a=True),
        lambda: tilesolve.solve(a.detach(), b * 1, overwrite_b=True),
        lambda: tilesolve.cholesky(a).whiten(b, overwrite_b=True),
    ):
        with pytest.raises(ValueError, match="autograd needs"):
            call()

    factor = tilesolve.cholesky(a)
    loss = factor.logdet()
    tilesolve.inv(factor.factor.detach(), lower=False, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()

    k = a * 1
    factor = tilesolve.cholesky(k)
    k.mul_(b.sum())  # it is no longer the matrix that was factored
    gradients = torch.autograd.grad(factor.logdet(), (a, b), allow_unused=True)
    assert_close(kind.read(gradients[0]), np.linalg.inv(A))
    assert gradients[1] is None


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_errors_are_pytorchs_too(kind, needs_gradient):
    a = kind.make([[1.0, 1], [1, 1]]).requires_grad_(needs_gradient)
    for keywords, ours in (
        ({}, tilesolve.NotPositiveDefinite),
        ({"general": True}, np.linalg.LinAlgError),
    ):
        with pytest.raises(torch.linalg.LinAlgError) as caught:
            tilesolve.inv(a, **keywords)
        twin = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(twin, ours)
        assert isinstance(twin, torch.linalg.LinAlgError)
        assert str(twin) == str(caught.value)


def test_keywords_keep_their_meaning_with_a_gradient(kind):
    a = kind.make([A, [[1, 1], [1, 1]], [[1, 0], [0, -1]]]).requires_grad_()
    x, info = tilesolve.solve(a, a[0, 0].detach(), errors="return")
    assert info.tolist() == [0, 2, 2]
    (gradient,) = torch.autograd.grad(x[0].sum(), a)
    assert gradient[0].isfinite().all()
    with pytest.warns(RuntimeWarning, match="was added"):
        tilesolve.inv(a[:2], jitter="auto")
    _, report = tilesolve.inv(a[:2], jitter="auto", full_output=True)
    assert report.jitter.tolist() == [0, 1e-10]
    with pytest.warns(tilesolve.NearlySingularWarning):
        tilesolve.cholesky(a[1], jitter=1e-15)
    with pytest.raises(ValueError, match="not symmetric"):
        tilesolve.inv(a.tril())


def test_single_precision_stays_single_under_autocast_and_tf32(kind):
    a, b = positive_definite(256, np.float32), random((256, 64), np.float32)

    def results(dtype):
        point = [kind.make(x.astype(dtype)) for x in (a, b)]
        value, gradients = value_and_gradients(
            lambda a, b: tilesolve.cholesky(a).unwhiten(b), point
        )
        return kind.read(value), kind.read(gradients[0])

    expected = results(np.float64)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast(kind.device, torch.bfloat16):
            found = results(np.float32)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert found[0].dtype == np.float32
    assert_close(found[0], expected[0])


def test_what_has_no_derivative_says_so(kind):
    a = kind.make(general(3, 3))
    tracked = a.clone().requires_grad_()
    for call in tilesolve.lu, tilesolve.qr, lambda x: tilesolve.lstsq(a, x), tilesolve.lu(a).solve:
        with pytest.raises(TypeError, match="no derivative"):
            call(tracked)
        with pytest.raises(TypeError, match="no derivative"):
            func.vmap(call)(a[None])
    assert not tilesolve.cholesky(tracked @ tracked.mT).rcond().requires_grad
    if hasattr(torch.jit, "trace"):  # PyTorch 2.16 has dropped it
        with pytest.raises(TypeError, match="cannot be traced"):
            torch.jit.trace(lambda x: tilesolve.inv(x, general=True), a)


def test_forward_mode_and_transforms_reach_every_kind_of_graph(kind):
    from torch.fx.experimental.proxy_tensor import make_fx

    class Model(torch.nn.Module):
        def forward(self, k, y):
            return log_likelihood(k, y)

    a, y, identity = kind.make(A), kind.make([1.0, 2]), kind.make(np.eye(2))
    alpha = np.linalg.solve(A, [1, 2])
    gradient = np.linalg.inv(A) - np.outer(alpha, alpha)

    def slope(f, a):
        return func.jvp(lambda k: f(k, y), (a,), (identity,))[1]

    for graph in make_fx(log_likelihood)(a, y), torch.export.export(Model(), (a, y)).module():
        kind.check(slope(graph, a), a, np.trace(gradient))
        kind.check(func.vmap(func.grad(graph))(a[None], y[None])[0], a, gradient)
        with torch.autograd.forward_ad.dual_level():
            dual = graph(torch.autograd.forward_ad.make_dual(a, identity), y)
            kind.check(torch.autograd.forward_ad.unpack_dual(dual).tangent, a, np.trace(gradient))
    compiled = torch.compile(slope, fullgraph=True, backend="aot_eager")
    kind.check(compiled(log_likelihood, a), a, np.trace(gradient))
    jacobian = torch.autograd.functional.jacobian
    found = jacobian(lambda k: log_likelihood(k, y), a, vectorize=True, strategy="forward-mode")
    kind.check(found, a, gradient)


def test_a_broadcast_constant_is_factored_once(kind):
    a, b = kind.make(A).expand(400, 2, 2), kind.make(np.ones((400, 2, 1))).requires_grad_()
    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda x: sizes.append(x.numel()) or x, lambda x: x
    ):
        x = tilesolve.solve(a, b)
    assert sizes == [4, 800]  # the factor, and x
    kind.check(torch.autograd.grad(x.sum(), b)[0][7, :, 0], a, [1 / 18, 1 / 6])
