"""Times PyTorch as rows of the benchmark: pytorch_peer.py METHOD SIZE..."""

import statistics
import sys
import time

import torch


def inverse(a: torch.Tensor) -> torch.Tensor:
    return torch.cholesky_inverse(torch.linalg.cholesky(a))


def factor_of_inverse(a: torch.Tensor) -> torch.Tensor:
    u: torch.Tensor = torch.linalg.cholesky(inverse(a), upper=True)
    return u


def check_ratio(a: torch.Tensor, x: torch.Tensor) -> float:
    """The same ratio as potri_ratio."""
    n = len(a)
    v = torch.randint(2, (n, 4), device=a.device).to(a.dtype) * 2 - 1
    a_norm, x_norm = (torch.linalg.matrix_norm(m, torch.inf) for m in (a, x))
    roundoff = torch.finfo(a.dtype).eps / 2
    return float((v - a @ (x @ v)).abs().max() / (n**0.5 * a_norm * x_norm * roundoff))


def measure(method: str, n: int) -> bool:
    factors = {"pytorch": False, "pytorch-inverse-factor": True}[method]
    dtype, letter = (torch.float32, "s") if factors else (torch.float64, "d")
    a = torch.rand(n, n, dtype=dtype, device="cuda").sub_(0.5).tril_()
    a = a + a.T
    a.diagonal().add_(n)
    times: list[float] = []
    ratios: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < 0.5 and len(times) < 26):
        torch.cuda.synchronize()
        start = time.perf_counter()
        x = factor_of_inverse(a) if factors else inverse(a)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        ratios.append(check_ratio(a, x.T @ x if factors else x))
        del x
    seconds = statistics.median(times[1:])
    rate = n**3 * (2 / 3 if factors else 1) / seconds / 1e12
    print(f"{method},{letter},{n},0,{seconds * 1e3:.4f},{rate:.2f},{max(ratios):.3g},0")
    return all(each < 30 for each in ratios)


if __name__ == "__main__" and torch.cuda.is_available():
    torch.manual_seed(1)
    passed = [measure(sys.argv[1], int(size)) for size in sys.argv[2:]]
    sys.exit(0 if all(passed) else 1)
