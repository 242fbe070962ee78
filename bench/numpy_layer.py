#!/usr/bin/env python3
"""Times NumPy and SciPy on host arrays. Run it plainly, and then under `tilesolve run`."""

import argparse
import sys
import time
from collections.abc import Callable

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Each gives what it times, and how to solve A x = b with that.
METHODS: dict[str, tuple[Callable[[Array], Array], Callable[[Array, Array], Array]]] = {
    "numpy.linalg.inv": (lambda a: np.linalg.inv(a).astype(float, copy=False), lambda x, b: x @ b),
    "scipy.linalg.cho_factor": (
        lambda a: scipy.linalg.cho_factor(a)[0],
        lambda u, b: scipy.linalg.solve_triangular(u, scipy.linalg.solve_triangular(u, b, "T")),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", nargs="?", type=int, default=8192)
    n = parser.parse_args().n
    a = np.random.default_rng(0).random((n, n))
    a = a + a.T + 2 * n * np.eye(n)
    print("method,n,best of three in seconds")
    for name, (method, solve) in METHODS.items():
        times = []
        for _ in range(3):
            start = time.perf_counter()
            result = method(a)
            times.append(time.perf_counter() - start)
            if not np.allclose(solve(result, a.sum(axis=1)), 1, rtol=0, atol=1e-11):
                sys.exit(f"{name} is wrong")
        print(f"{name},{n},{min(times):.3f}")


if __name__ == "__main__":
    main()
