"""Streams and memory on a GPU."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import general, only, positive_definite, run_python

import tilesolve


@only("torch-cuda", "cupy-cuda")
@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("method", ["lower", "general"])
def test_work_follows_the_current_stream(kind, overwrite, method):
    torch = pytest.importorskip("torch")
    values = positive_definite(500)
    source, a = kind.make(values), kind.make(np.full_like(values, np.nan))
    # The first call loads code, which would wait for every stream.
    tilesolve.inv(source, **{method: True})
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()  # one that the default stream does not wait for
    current = stream if kind.module is torch else kind.module.cuda.Stream.from_external(stream)
    with current:
        for _ in range(2):
            with torch.cuda.stream(stream):
                torch.cuda._sleep(300_000_000)
            a[...] = source
            # With no symmetry check, nothing but the library waits for the stream.
            result = +tilesolve.inv(a, overwrite_a=overwrite, **{method: True})
            stream.synchronize()
            kind.check(result, a, np.linalg.inv(values))


@only("torch-cuda", "cupy-cuda", "jax-cuda")
def test_no_matrix_visits_the_host(kind, tmp_path):
    torch = pytest.importorskip("torch")
    n = 2000
    a = kind.make(positive_definite(n))
    nearly = kind.make(np.ones((n, n)))
    shuffled = kind.make(general(n, n))

    def bytes_with_the_host(work):
        work()
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            work()
        profile.export_chrome_trace(str(tmp_path / "trace.json"))
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        copies = [e for e in events if e.get("cat") == "gpu_memcpy" and "DtoD" not in e["name"]]
        return sum(copy["args"]["bytes"] for copy in copies)

    def everything():
        tilesolve.inv(a)
        tilesolve.solve(a, a[:, :200], mixed_precision=True)
        assert tilesolve.cholesky(nearly + 0, jitter="auto", overwrite_a=True).jitter > 0
        factor = tilesolve.factor_of_inverse(a)
        factor.solve(a), factor.inverse(), factor.inverse_diagonal(), factor.rcond()

    def everything_general():
        tilesolve.inv(shuffled, general=True), tilesolve.slogdet(shuffled)
        lu = tilesolve.lu(shuffled)
        lu.solve(a, "T"), lu.inverse(), lu.pivots, lu.rcond()
        tilesolve.qr(shuffled), tilesolve.qr(shuffled, "implicit")[0].apply(a)
        tilesolve.lstsq(shuffled[:, :1500], a)

    assert bytes_with_the_host(everything) < 100 * n * 8
    assert bytes_with_the_host(everything_general) < 100 * n * 8
    assert bytes_with_the_host(lambda: tilesolve.inv(np.eye(n))) > n * n * 8 / 2


@only("torch-cuda")
def test_overwriting_takes_no_second_matrix(kind):
    cuda, a = kind.module.cuda, kind.make(positive_definite(2000))
    tilesolve.inv(a, overwrite_a=True)
    cuda.reset_peak_memory_stats()
    before = cuda.memory_allocated()
    assert tilesolve.inv(a, overwrite_a=True) is a
    assert cuda.max_memory_allocated() - before < a.nbytes / 50


@only("torch-cuda", "cupy-cuda")
def test_a_framework_that_holds_all_free_memory_gives_it_back(kind):
    cuda = pytest.importorskip("torch").cuda
    values = positive_definite(1000)
    a = kind.make(values)
    tilesolve.inv(a)
    tilesolve.clear_cache()
    hoard = {"device": "cuda"} if kind.framework == "torch" else {}
    spare = kind.make(values)  # so that the copy finds a block of its own size
    kind.module.empty(cuda.mem_get_info()[0] - (64 << 20), dtype=kind.module.uint8, **hoard)
    del spare
    assert cuda.mem_get_info()[0] < 128 << 20
    kind.check(tilesolve.cholesky(a).inverse_diagonal(), a, np.linalg.inv(values).diagonal())


@only("torch-cuda")
@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_graph_capture_is_refused(kind):
    cuda, a = kind.module.cuda, kind.make(np.eye(2))
    with cuda.graph(cuda.CUDAGraph()), pytest.raises(RuntimeError, match="cannot capture"):
        tilesolve.inv(a)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_the_tf32_override_costs_no_accuracy(gpu, dtype):
    code = f"""
        import numpy as np, tilesolve
        from support import adjoint, general, positive_definite, wide
        def report(found, right):
            print(np.linalg.norm(found - right) / np.linalg.norm(right))
        a = positive_definite(3000, "{dtype}")
        factor = wide(tilesolve.cholesky(a, lower=True, arithmetic="native").factor)
        report(factor @ adjoint(factor), a)
        report(wide(tilesolve.inv(a, arithmetic="native")) @ a, np.eye(3000))
        report(wide(tilesolve.inv(a, general=True)) @ a, np.eye(3000))
        for rows in (3000, 100_000):  # cuSOLVER takes the tallest panels
            tall = general(rows, 256, "{dtype}")
            q, r = tilesolve.qr(tall)
            report(wide(q) @ r, tall)
    """
    plain, overridden = (
        np.loadtxt(run_python(code, env=os.environ | {"NVIDIA_TF32_OVERRIDE": value}).splitlines())
        for value in "01"
    )
    assert (overridden < 2 * plain).all()


def peak_beside(kind, work):
    """The most bytes that the work has held, beside its result."""
    cuda = kind.module.cuda
    work()
    cuda.reset_peak_memory_stats()
    free, reserved, before = cuda.mem_get_info()[0], cuda.memory_reserved(), cuda.memory_allocated()
    result = work()
    assert free - cuda.mem_get_info()[0] <= cuda.memory_reserved() - reserved
    return cuda.max_memory_allocated() - before - result.nbytes


@only("torch-cuda")
@pytest.mark.parametrize(
    ("count", "n"), [(50_000, 32), (1024, 128), (256, 256), (64, 512), (16, 1024)]
)
@pytest.mark.parametrize("general", [False, True])
def test_a_batch_takes_a_tenth_of_its_size_at_most(kind, count, n, general):
    a = kind.make(positive_definite(n)).repeat(count, 1, 1)
    b = a[..., :1].contiguous()
    assert peak_beside(kind, lambda: tilesolve.inv(a, general=general)) <= a.nbytes / 10
    assert peak_beside(kind, lambda: tilesolve.solve(a, b, general=general)) <= a.nbytes / 10


@only("torch-cuda")
def test_broadcast_operands_are_not_copied_out(kind):
    one, many = kind.make(positive_definite(100)), kind.make(positive_definite(100, batch=(500,)))
    assert peak_beside(kind, lambda: tilesolve.inv(one.expand(500, 100, 100))) < many.nbytes / 10
    factor = tilesolve.cholesky(many)
    assert peak_beside(kind, lambda: factor.solve(one)) < many.nbytes / 10


@only("torch-cuda")
def test_a_thousand_calls_leave_memory_flat(kind):
    cuda = kind.module.cuda
    stacks = [kind.make(positive_definite(n, batch=(20,))) for n in (8, 100)]

    def memory_after(calls):
        for _ in range(calls):
            for a in stacks:
                tilesolve.inv(a), tilesolve.solve(a, a, general=True)
                tilesolve.cholesky(a, errors="return")
        cuda.synchronize()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        return np.array([cuda.memory_reserved() - cuda.mem_get_info()[0], resident])

    before = memory_after(10)
    assert (memory_after(1000) - before < 1 << 20).all()


@pytest.mark.parametrize("route", ["peer", "staged"])
@pytest.mark.parametrize("devices", [[0, 0, 0, 0], [0, 1]], ids=["one_gpu", "two_gpus"])
def test_a_grid_reaches_expandable_segments(gpu, route, devices):
    if pytest.importorskip("torch").cuda.device_count() <= max(devices):
        pytest.skip("PyTorch has too few GPUs")
    code = f"""
        import torch, tilesolve
        x = torch.randn(2500, 2500, dtype=torch.float64, device="cuda")
        a = x @ x.mT + 2500 * torch.eye(2500, dtype=x.dtype, device=x.device)
        expected = torch.linalg.inv(a)
        found = tilesolve.inv(a, lower=True, overwrite_a=True, devices={devices})
        print(found.data_ptr() == a.data_ptr(), torch.allclose(found, expected, 0, 1e-16))
        print(all(segment["is_expandable"] for segment in torch.cuda.memory_snapshot()))
    """
    env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True", "TILESOLVE_COPY_ROUTE": route}
    assert run_python(code, env=os.environ | env).split() == ["True"] * 3
