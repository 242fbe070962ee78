#!/usr/bin/env python3
"""Times the Python package on the CPU: batches beside NumPy, and one 8 x 8 matrix beside SciPy."""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

import tilesolve

SHAPES = [(8,), (20000, 8), (2000, 32), (100, 128), (20, 256), (4, 1024)]


def pairs(a: Any, b: Any) -> dict[str, tuple[Callable[[], Any], Callable[[], Any]]]:
    """Ours and the peer's, which give the same array."""
    peer = scipy.linalg if a.ndim == 2 else np.linalg
    definite = {"assume_a": "pos"} if a.ndim == 2 else {}
    upper = {} if a.ndim == 2 else {"upper": True}
    inv, solve = partial(tilesolve.inv, devices="cpu"), partial(tilesolve.solve, devices="cpu")
    return {
        "inv": (lambda: inv(a), lambda: peer.inv(a)),
        "cholesky": (
            lambda: tilesolve.cholesky(a, devices="cpu").factor,
            lambda: peer.cholesky(a, **upper),
        ),
        "solve": (lambda: solve(a, b), lambda: peer.solve(a, b, **definite)),
        "general-inv": (lambda: inv(a, general=True), lambda: peer.inv(a)),
        "general-solve": (lambda: solve(a, b, general=True), lambda: peer.solve(a, b)),
    }


def timed(call: Callable[[], Any], calls: int) -> tuple[float, list[Any]]:
    """The best of five rounds, and all their results."""
    results: list[Any] = []
    seconds = min(timeit.repeat(lambda: results.append(call()), number=calls, repeat=5))
    return seconds / calls, results


def main() -> None:
    print("routine,count,n,milliseconds,peer_milliseconds,speed_up")
    random = np.random.default_rng(1)
    for shape in SHAPES:
        n, count = shape[-1], shape[0] if len(shape) > 1 else 1
        noise = random.standard_normal((*shape, n)) / (8 * n**0.5)
        a, b = noise + noise.swapaxes(-1, -2) + np.eye(n), random.standard_normal((*shape, 1))
        for name, calls in pairs(a, b).items():
            (ours, found), (theirs, right) = (
                timed(call, 1 if count > 1 else 200) for call in calls
            )
            if not all(np.allclose(each, right[0], rtol=0, atol=1e-13) for each in found):
                sys.exit(f"{name} is wrong for the shape {a.shape}")
            print(f"{name},{count},{n},{ours * 1e3:.4f},{theirs * 1e3:.4f},{theirs / ours:.2f}")


if __name__ == "__main__":
    main()
