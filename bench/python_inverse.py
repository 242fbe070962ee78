#!/usr/bin/env python3
"""Times tilesolve.inv beside PyTorch's cholesky + cholesky_inverse, on the same CUDA tensors."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

import torch
from pytorch_peer import check_ratio

import tilesolve

METHODS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "pytorch": lambda a: torch.cholesky_inverse(torch.linalg.cholesky(a)),
    "tilesolve": tilesolve.inv,
    "tilesolve-lower": lambda a: tilesolve.inv(a, lower=True),
}


def seconds_for(name: str, a: torch.Tensor) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    inverse = METHODS[name](a)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    if not (ratio := check_ratio(a, inverse)) < 30:
        sys.exit(f"{name} is wrong at N = {len(a)}: the residual's ratio is {ratio:.3g}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[256, 1024, 4096, 8192, 16384, 32768])
    sizes = parser.parse_args().sizes
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU, and a PyTorch that can use it")
    print(f"# {torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("method,n,milliseconds,speed_up")
    torch.manual_seed(1)
    for n in sizes:
        a = torch.rand(n, n, dtype=torch.float64, device="cuda")
        a = (a + a.T - 1) / 2
        a.diagonal().add_(n)
        # The methods take turns, so that the card is as warm for each. The first round is dropped.
        rounds = [[seconds_for(name, a) for name in METHODS] for _ in range(4 if n > 8192 else 12)]
        medians = [statistics.median(times[1:]) for times in zip(*rounds, strict=True)]
        for name, seconds in zip(METHODS, medians, strict=True):
            print(f"{name},{n},{seconds * 1e3:.3f},{medians[0] / seconds:.2f}", flush=True)


if __name__ == "__main__":
    main()
