#!/usr/bin/env python3
"""Times the Python package beside the faster of PyTorch's ways, on the same matrices."""

import argparse
import csv
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, linalg

import tilesolve

BATCHES = "100000x8,20000x32,4096x64,1024x128,256x256,64x512,16x1024"
SHAPES = f"64,256,1024,4096,{BATCHES}"
CURVE = sorted({n + odd for k in range(3, 14) for n in (2**k, 3 * 2**k // 2) for odd in (0, 1)})
SUITES = {
    "inverse": [f"inv/{SHAPES}/s,d", "numpy-inv/6000,12000/s,d"],
    "others": [f"cholesky,solve/{SHAPES}/s,d,c,z"],
    "general": [f"general-inv,general-solve,slogdet/{SHAPES}/s,d"],
    "curve": [
        f"inv/{','.join(f'{2**24 // n**2}x{n}' for n in CURVE if n <= 2049)}/d",
        f"inv/{','.join(map(str, CURVE))},16384,32768,65536/d",
    ],
}
TYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}

# From here on, PyTorch's LU is far behind its Cholesky, and its copies would not fit the card.
LARGEST_FOR_LU = 16384


def norm(a: Tensor) -> Tensor:
    largest: Tensor = linalg.vector_norm(a, 1, -1).amax(-1)
    return largest


def residual_ratio(a: Tensor, residual: Tensor, size: Tensor | float) -> float:
    """The worst matrix's, in units of what rounding explains. `size` is that of what A met."""
    roundoff = torch.finfo(a.dtype).eps / 2
    return float((norm(residual) / (a.shape[-1] ** 0.5 * norm(a) * size * roundoff)).max())


def inverse_ratio(a: Tensor, b: Tensor, x: Any) -> float:
    return residual_ratio(a, b - a @ (torch.as_tensor(x, device=a.device) @ b), norm(b))


def factor_ratio(a: Tensor, b: Tensor, u: Tensor) -> float:
    return residual_ratio(a, a @ b - u.mH @ (u @ b), norm(b))


def solution_ratio(a: Tensor, b: Tensor, x: Tensor) -> float:
    return residual_ratio(a, b - a @ x, norm(x))


def determinant_ratio(a: Tensor, _b: Tensor, found: tuple[Tensor, Tensor]) -> float:
    sign, logarithm = linalg.slogdet(a.to(torch.promote_types(a.dtype, torch.float64)))
    error = (found[0] - sign).abs() + (found[1] - logarithm).abs() / (1 + logarithm.abs())
    return float(error.max() / (a.shape[-1] ** 0.5 * torch.finfo(a.dtype).eps))


Method = Callable[[Any, Tensor], Any]


@dataclass
class Routine:
    ours: Method
    peers: list[Method]
    """Any that uses LU where Cholesky would do comes last."""
    ratio: Callable[[Tensor, Tensor, Any], float]


def by_way_of_the_gpu(peer: Method) -> Method:
    return lambda a, b: peer(torch.from_numpy(a).cuda(), b).cpu().numpy()


INVERSES: list[Method] = [
    lambda a, _: torch.cholesky_inverse(linalg.cholesky(a)),
    lambda a, _: linalg.inv(a),
]
ROUTINES = {
    "inv": Routine(lambda a, _: tilesolve.inv(a), INVERSES, inverse_ratio),
    "numpy-inv": Routine(
        lambda a, _: tilesolve.inv(a), list(map(by_way_of_the_gpu, INVERSES)), inverse_ratio
    ),
    "cholesky": Routine(
        lambda a, _: tilesolve.cholesky(a).factor,
        [lambda a, _: linalg.cholesky(a).mH],
        factor_ratio,
    ),
    "solve": Routine(
        tilesolve.solve,
        [lambda a, b: torch.cholesky_solve(b, linalg.cholesky(a)), linalg.solve],
        solution_ratio,
    ),
    "general-inv": Routine(
        lambda a, _: tilesolve.inv(a, general=True), INVERSES[1:], inverse_ratio
    ),
    "general-solve": Routine(
        lambda a, b: tilesolve.solve(a, b, general=True), [linalg.solve], solution_ratio
    ),
    "slogdet": Routine(
        lambda a, _: tilesolve.slogdet(a), [lambda a, _: linalg.slogdet(a)], determinant_ratio
    ),
}


def problem(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """A has a norm of about 1, and a condition number under 10."""
    n = shape[-1]
    a = torch.randn((*shape, n), dtype=dtype, device="cuda").div_(4 * n**0.5).tril_(-1)
    a = a + a.mH
    a.diagonal(0, -2, -1).add_(1)
    return a, torch.randn((*shape, 1), dtype=dtype, device="cuda")


def seconds_for(routine: Routine, method: Method, a: Tensor, given: Any, b: Tensor) -> float:
    """The median of the rounds after the first. A round is checked only when its calls are over,
    since a check between small ones would empty the host's caches.
    """
    calls = max(1, min(8, 2**28 // a.nbytes))
    runs: list[float] = []
    for _ in range(4 if a.nbytes < 2**32 else 2):
        results = []
        for _ in range(calls):
            torch.cuda.synchronize()
            start = time.perf_counter()
            results.append(method(given, b))
            torch.cuda.synchronize()
            runs.append(time.perf_counter() - start)
        if not all(routine.ratio(a, b, result) < 30 for result in results):
            sys.exit(f"a result of shape {tuple(a.shape)} is wrong")
    return statistics.median(runs[calls:])


def measure(name: str, shape: str, precision: str) -> str:
    routine, sides = ROUTINES[name], tuple(map(int, shape.split("x")))
    a, b = problem(sides, TYPES[precision])
    given = a.cpu().numpy() if name.startswith("numpy") else a
    ours = seconds_for(routine, routine.ours, a, given, b)
    peers = routine.peers if sides[-1] <= LARGEST_FOR_LU else routine.peers[:1]
    try:
        theirs = min(seconds_for(routine, peer, a, given, b) for peer in peers)
    except torch.OutOfMemoryError:
        theirs = float("nan")
    count = sides[0] if len(sides) > 1 else 1
    figures = f"{ours * 1e3:.4f},{theirs * 1e3:.4f},{theirs / ours:.2f}"
    return f"{name},{precision},{count},{sides[-1]},{figures}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups",
        nargs="*",
        default=["inverse"],
        help=f"{', '.join(SUITES)}, or ROUTINES/SHAPES/PRECISIONS, as in inv,solve/64,256x32/s,d",
    )
    parser.add_argument("--chart", type=Path, help="an SVG file for the rows of inv in double")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU, and a PyTorch that can use it")

    caption = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    lines = ["routine,precision,count,n,milliseconds,pytorch_milliseconds,speed_up"]
    print(f"# {caption}\n{lines[0]}")
    torch.manual_seed(1)
    for group in itertools.chain(*(SUITES.get(name, [name]) for name in options.groups)):
        for case in itertools.product(*(part.split(",") for part in group.split("/"))):
            lines.append(measure(*case))
            print(lines[-1], flush=True)
    if options.chart:
        import charts

        charts.shapes(list(csv.DictReader(lines)), caption, options.chart)


if __name__ == "__main__":
    main()
