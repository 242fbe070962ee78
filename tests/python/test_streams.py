"""Calls with errors="return" on a GPU: they do not wait, and a CUDA graph can replay them."""

import numpy as np
import pytest
from support import factor_of, only, positive_definite, random

import tilesolve

CALLS = {
    "inv": (
        lambda a, _: tilesolve.inv(a, errors="return"),
        lambda a, _: np.linalg.inv(a),
    ),
    "cholesky": (
        lambda a, _: (lambda f, info: (f.factor, info))(*tilesolve.cholesky(a, errors="return")),
        lambda a, _: factor_of(a, False),
    ),
    "solve": (lambda a, b: tilesolve.solve(a, b, errors="return"), np.linalg.solve),
    "general": (lambda a, b: tilesolve.solve(a, b, general=True, errors="return"), np.linalg.solve),
}

each_call = pytest.mark.parametrize(("call", "reference"), CALLS.values(), ids=CALLS)


def assert_right(found, expected):
    """Sums of n terms are off by about sqrt(n) roundings, in the reference too."""
    roundings = 4 * found.shape[-2] ** 0.5
    tolerance = roundings * np.finfo(float).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@only("torch-cuda")
@each_call
@pytest.mark.parametrize("shape", [(8,), (50, 30), (6, 200), (1000,), (4096,)], ids=str)
def test_a_graph_replays_on_new_data(kind, call, reference, shape):
    cuda = kind.module.cuda
    values, sides = positive_definite(shape[-1], batch=shape[:-1]), random((*shape, 2))
    a, b = kind.make(values), kind.make(sides)
    call(a, b)
    graph = cuda.CUDAGraph()
    with cuda.graph(graph):
        result, info = call(a, b)

    a[..., 0, 0] = np.nan
    graph.replay()
    assert (kind.read(info) == -2).all()
    assert np.isnan(kind.read(result)).all()

    tilesolve.clear_cache()  # a graph must outlive the context that filled it
    values += np.eye(shape[-1])
    a[...] = kind.make(values)
    graph.replay()
    assert not kind.read(info).any()
    assert_right(kind.read(result), reference(values, sides))


@only("torch-cuda", "cupy-cuda")
@each_call
@pytest.mark.parametrize("shape", [(50, 30), (6, 200), (4500,)], ids=str)
def test_the_call_returns_while_its_stream_is_busy(kind, call, reference, shape):
    torch = pytest.importorskip("torch")
    values, sides = positive_definite(shape[-1], batch=shape[:-1]), random((*shape, 2))
    source, a, b = kind.make(values), kind.make(np.full_like(values, np.nan)), kind.make(sides)
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with stream if kind.module is torch else kind.module.cuda.Stream.from_external(stream):
        call(source, b)  # it loads code and fills the allocator's cache, either of which may wait
        a[...] = a
        stream.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(2_000_000_000)
            slept = stream.record_event()
        a[...] = source
        result, info = call(a, b)
        assert not slept.query()
        stream.synchronize()
    assert not kind.read(info).any()
    assert_right(kind.read(result), reference(values, sides))


@only("torch-cuda")
@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        ({"jitter": "auto"}, "an automatic jitter"),
        ({"mixed_precision": True}, "a mixed-precision solve"),
        ({"arithmetic": "residues"}, "arithmetic by residues"),
    ],
)
def test_what_branches_on_the_host_is_refused_by_name(kind, keywords, name):
    a = kind.make(np.eye(4))
    with pytest.raises(ValueError, match=f"{name} has to wait for the GPU"):
        tilesolve.solve(a, a, errors="return", **keywords)


@only("torch-cuda")
def test_a_graph_captures_a_likelihood_with_its_gradient(kind):
    torch, a, y = kind.module, positive_definite(200), kind.make(np.ones(200))
    k = kind.make(np.eye(200))

    def gradient():
        leaf = k.detach().requires_grad_()
        factor, _ = tilesolve.cholesky(leaf, errors="return")
        return torch.autograd.grad(y @ factor.solve(y) + factor.logdet(), leaf)[0]

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        stream.wait_stream(torch.cuda.default_stream())
        gradient()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        found = gradient()
    k.copy_(kind.make(a))
    graph.replay()
    alpha = np.linalg.solve(a, np.ones(200))
    kind.check(found, k, np.linalg.inv(a) - np.outer(alpha, alpha))
