"""Times PyTorch's cholesky + cholesky_inverse at the given sizes, as rows of the benchmark."""

import statistics
import sys
import time

import torch


def check_ratio(a: torch.Tensor, x: torch.Tensor) -> float:
    """The same ratio as potri_ratio."""
    n = len(a)
    v = torch.randint(2, (n, 4), device=a.device).to(a.dtype) * 2 - 1
    a_norm, x_norm = (torch.linalg.matrix_norm(m, torch.inf) for m in (a, x))
    return float((v - a @ (x @ v)).abs().max() / (n**0.5 * a_norm * x_norm * 2.0**-53))


def measure(n: int) -> bool:
    a = torch.rand(n, n, dtype=torch.float64, device="cuda").sub_(0.5).tril_()
    a = a + a.T
    a.diagonal().add_(n)
    times: list[float] = []
    ratios: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < 0.5 and len(times) < 26):
        torch.cuda.synchronize()
        start = time.perf_counter()
        x = torch.cholesky_inverse(torch.linalg.cholesky(a))
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        ratios.append(check_ratio(a, x))
        del x
    seconds = statistics.median(times[1:])
    ratio = max(ratios)
    print(f"pytorch,d,{n},0,{seconds * 1e3:.4f},{n**3 / seconds / 1e12:.2f},{ratio:.3g},0")
    return all(each < 30 for each in ratios)


if __name__ == "__main__" and torch.cuda.is_available():
    torch.manual_seed(1)
    passed = [measure(int(size)) for size in sys.argv[1:]]
    sys.exit(0 if all(passed) else 1)
