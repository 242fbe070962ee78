#!/usr/bin/env python3
"""Times a Gaussian process's jobs beside PyTorch, JAX and GPyTorch, in double precision."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # it shares the GPU with PyTorch

import torch
from torch import Tensor, linalg

import tilesolve

Job = Callable[[], Any]
# Its name and order, our way, and the peer's ways. Each gives an array, and all must agree.
Contest = tuple[str, int, Job, list[Job]]


def points(n: int) -> tuple[Tensor, Tensor]:
    x = torch.rand(n, 3, dtype=torch.float64, device="cuda")
    return x, torch.sin(6 * x.sum(1)) + 0.3 * torch.randn_like(x[:, 0])


def kernel(x: Tensor) -> Tensor:
    k = torch.cdist(x, x, compute_mode="donot_use_mm_for_euclid_dist").square_().mul_(-8).exp_()
    k.diagonal().add_(0.1)
    return k


def our_loss(k: Any, y: Any) -> Any:
    f = tilesolve.cholesky(k)
    return y @ f.solve(y) + f.logdet()


def likelihood_in_torch(n: int) -> Contest:
    x, y = points(n)
    k = kernel(x).requires_grad_()

    def by_solve(k: Tensor, y: Tensor) -> Tensor:
        f = linalg.cholesky(k)
        return y @ torch.cholesky_solve(y[:, None], f)[:, 0] + 2 * f.diagonal().log().sum()

    def by_whitening(k: Tensor, y: Tensor) -> Tensor:
        f = linalg.cholesky(k)
        z = linalg.solve_triangular(f, y[:, None], upper=False)
        return z.square().sum() + 2 * f.diagonal().log().sum()

    def job(loss: Callable[[Tensor, Tensor], Tensor]) -> Job:
        return lambda: torch.autograd.grad(loss(k, y), k)[0]

    return "likelihood-torch", n, job(our_loss), [job(by_solve), job(by_whitening)]


def likelihood_in_jax(n: int) -> Contest:
    import jax
    from jax.scipy import linalg

    jax.config.update("jax_enable_x64", True)
    x, targets = points(n)
    k, y = (jax.numpy.from_dlpack(one) for one in (kernel(x), targets))

    def by_solve(k: Any, y: Any) -> Any:
        f = jax.numpy.linalg.cholesky(k)
        return y @ linalg.cho_solve((f, True), y) + 2 * jax.numpy.log(f.diagonal()).sum()

    def job(loss: Callable[[Any, Any], Any]) -> Job:
        compiled = jax.jit(jax.value_and_grad(loss))
        return lambda: jax.block_until_ready(compiled(k, y))[1]

    return "likelihood-jax", n, job(our_loss), [job(by_solve)]


def variances(n: int) -> Contest:
    k = kernel(points(n + 2000)[0])
    cross = k[n:, :n].contiguous().mT  # a point's column is contiguous, as GPyTorch has it
    ours, theirs = tilesolve.cholesky(k[:n, :n]), linalg.cholesky(k[:n, :n])
    return (
        "variances",
        n,
        lambda: 1 - ours.whiten(cross).square().sum(0),
        [lambda: 1 - linalg.solve_triangular(theirs, cross, upper=False).square().sum(0)],
    )


def extension(n: int) -> Contest:
    k = kernel(points(n + 16)[0])
    cross, corner = k[:n, n:].contiguous(), k[n:, n:].contiguous()
    ours, theirs = tilesolve.cholesky(k[:n, :n]), linalg.cholesky(k[:n, :n])

    def block_update() -> Tensor:
        w = linalg.solve_triangular(theirs, cross, upper=False)
        u = k.new_empty(k.shape)
        u[:n, :n], u[:n, n:], u[n:, :n] = theirs.mT, w, 0
        u[n:, n:] = linalg.cholesky(corner - w.mT @ w).mT
        return u

    return "extend", n, lambda: ours.extend(cross, corner).factor, [block_update]


def training_step(n: int) -> Contest:
    import gpytorch

    x, y = points(n)
    covariance = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel()).to(x)
    likelihood = gpytorch.likelihoods.GaussianLikelihood().to(x)
    parameters = [*covariance.parameters(), *likelihood.parameters()]

    def job(wrap: Callable[[Any], Any]) -> Job:
        def step() -> Tensor:
            with gpytorch.settings.max_cholesky_size(n):
                prior = gpytorch.distributions.MultivariateNormal(0 * y, wrap(covariance(x)))
                gradients = torch.autograd.grad(likelihood(prior).log_prob(y), parameters)
            return torch.cat([one.flatten() for one in gradients])

        return step

    return "gpytorch-step", n, job(tilesolve.as_linear_operator), [job(lambda k: k)]


def contests(names: list[str]) -> Iterator[Contest]:
    makers = {
        "torch": (likelihood_in_torch, [1024, 4096, 16384]),
        "variances": (variances, [12000]),
        "extend": (extension, [12000]),
        "gpytorch": (training_step, [12000]),
        "jax": (likelihood_in_jax, [1024, 4096, 16384]),
    }
    for name in names or makers:
        make, orders = makers[name]
        yield from map(make, orders)


def outside_pytorch() -> int:
    free, total = torch.cuda.mem_get_info()
    return int(total - free - torch.cuda.memory_reserved())


def measured(job: Job, calls: int, expected: Tensor) -> tuple[float, float]:
    """The median time after a warm-up, and the most memory that PyTorch had to find."""
    runs, peak = [], 0
    for _ in range(1 + calls):
        torch.cuda.synchronize()
        torch.cuda.reset_peak_memory_stats()
        before, start = torch.cuda.memory_allocated(), time.perf_counter()
        result = job()
        torch.cuda.synchronize()
        runs.append(time.perf_counter() - start)
        peak = torch.cuda.max_memory_allocated() - before
        if not (torch.from_dlpack(result) - expected).abs().max() <= 1e-8 * expected.abs().max():
            sys.exit("a result differs from the peer's")
        del result
    return statistics.median(runs[1:]), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="torch, variances, extend, gpytorch or jax")
    names = parser.parse_args().jobs
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU, and a PyTorch that can use it")
    print(f"# {torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("job,n,milliseconds,peer_milliseconds,speed_up,mib,own_mib,peer_mib")
    torch.manual_seed(1)
    for name, n, ours, peers in contests(names):
        calls = 30 if n <= 4096 else 4
        expected = torch.from_dlpack(peers[0]())
        peer_seconds, peer_bytes = map(
            min, zip(*[measured(peer, calls, expected) for peer in peers], strict=True)
        )
        before = outside_pytorch()
        seconds, peak = measured(ours, calls, expected)
        sizes = ",".join(
            f"{size / 2**20:.0f}" for size in (peak, outside_pytorch() - before, peer_bytes)
        )
        figures = f"{seconds * 1e3:.3f},{peer_seconds * 1e3:.3f},{peer_seconds / seconds:.2f}"
        print(f"{name},{n},{figures},{sizes}", flush=True)
        del expected, ours, peers
        tilesolve.clear_cache()
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
