#!/usr/bin/env python3
"""Measures tilesolve beside its peers, or simulates several GPUs. Writes CSV and a chart."""

import argparse
import csv
import importlib.util
import itertools
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Groups for bench_measure: METHODS/SIZES[/PRECISIONS[/TILE SIZES]].
SIZES = [256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
GEMM_VARIANTS = [f"gemm-{a}{b}" for a in "NT" for b in "NT"]
TRSM_VARIANTS = ["trsm-" + "".join(flags) for flags in itertools.product("LR", "LU", "NT", "NU")]
GPU_SUITES = {
    "speed": [
        "tilesolve,cusolver,cusolver-potrs/" + ",".join(map(str, SIZES)),
        "tilesolve-native/8192,16384,32768",
        "tilesolve,tilesolve-native/65536",
        "dgemm,dgemm-large-tiles/16384,32768",
        "tilesolve-potrf,cusolver-potrf/8192",
        "tilesolve-upper/4096,16384",
        "tilesolve,tilesolve-triangle/16383,16385",
        "tilesolve-triangle/16384/d/0,512",
        "tilesolve-memory/32768",
    ],
    "arithmetic": [
        "tilesolve-residues,tilesolve-native,cusolver/16384/s,d,c,z",
        "tilesolve-residues,tilesolve-native,cusolver/32768/s,d",
        "tilesolve-potrf-residues,tilesolve-potrf-native,cusolver-potrf/16384,32768/s,d",
        "tilesolve-inverse-factor-residues,tilesolve-inverse-factor-native/16384,32768/s,d",
    ],
    "memory": [
        "tilesolve,tilesolve-triangle,tilesolve-host/32768",
        "tilesolve-triangle,tilesolve-2x2,tilesolve-16G,tilesolve-8G/65536",
    ],
    "toolkit": [
        "tilesolve-solve,cusolver-solve/256,1024,4096,16384,32768",
        "tilesolve-mixed,tilesolve-posv,cusolver-posv/8192,16384,32768,65536",
        "tilesolve-inverse-factor/16384/s",
    ],
    "general": [
        f"tilesolve-{name},cusolver-{name}/{sizes}"
        for sizes in ("256,1024,4096,8192,16384,32768", "16384/s,z")
        for name in ("lu", "general-inverse", "qr")
    ]
    + ["tilesolve-lu-half,tilesolve-general-inverse-half,tilesolve-qr-half/16384,32768"],
    "blas": [f"tilesolve-{name},cublas-{name}/16384" for name in GEMM_VARIANTS + TRSM_VARIANTS],
}
PYTORCH_SUITES = {
    "speed": ["pytorch", *map(str, SIZES)],
    "toolkit": ["pytorch-inverse-factor", "16384"],
}
CPU_SUITE = ["tilesolve-host,openblas/1024,2048,4096"]


def output_of(program: Path, arguments: list[str]) -> str:
    """Shows the program's lines as they come, and returns them."""
    lines = []
    with subprocess.Popen([program, *arguments], stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode != 0:
        sys.exit(f"{program.name} failed with status {process.returncode}")
    return "".join(lines)


def measure(programs: Path, suite: str) -> str:
    program = programs / "bench_measure"
    banner = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    if not banner.startswith("# cuda"):
        if suite != "speed":
            sys.exit(f"the {suite} benchmark needs a GPU")
        return output_of(program, CPU_SUITE)
    table = output_of(program, GPU_SUITES[suite])
    if suite in PYTORCH_SUITES and importlib.util.find_spec("torch"):
        peer = ROOT / "bench" / "pytorch_peer.py"
        table += output_of(Path(sys.executable), [str(peer), *PYTORCH_SUITES[suite]])
    return table


def draw(table: str, suite: str, path: Path) -> None:
    if not importlib.util.find_spec("matplotlib"):
        print("no chart: matplotlib is not installed", file=sys.stderr)
        return
    import charts

    caption, *lines = table.splitlines()
    chart = charts.scaling if suite == "scaling" else charts.speed
    chart(list(csv.DictReader(lines)), caption.removeprefix("# "), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", default="speed", choices=[*GPU_SUITES, "scaling"])
    parser.add_argument("--programs", type=Path, help="folder of built programs (default: build)")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "results", help="folder")
    parser.add_argument("--kernels", type=Path, default=ROOT / "bench" / "h200_kernels.csv")
    options = parser.parse_args()

    programs = options.programs or ROOT / "build" / "bin"
    if not options.programs:
        subprocess.run([ROOT / "scripts" / "build", "bench_measure", "bench_simulate"], check=True)
    if options.suite == "scaling":
        table = output_of(programs / "bench_simulate", ["predict", str(options.kernels)])
    else:
        table = measure(programs, options.suite)

    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / f"{options.suite}.csv").write_text(table)
    if options.suite in ("speed", "scaling"):
        draw(table, options.suite, options.output / f"{options.suite}.svg")
    print(f"results are in {options.output}", file=sys.stderr)


if __name__ == "__main__":
    main()
