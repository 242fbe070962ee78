"""Draws the benchmark's tables."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Rows = list[dict[str, str]]

LABELS = {
    "tilesolve": "tilesolve",
    "tilesolve-native": "tilesolve, native arithmetic",
    "tilesolve-host": "tilesolve",
    "cusolver": "cuSOLVER potrf + potri",
    "cusolver-potrs": "cuSOLVER potrf + potrs on I",
    "pytorch": "PyTorch cholesky + cholesky_inverse",
    "openblas": "OpenBLAS potrf + potri",
}


def label_axes(axes: Axes, name: str, ticks: list[int], quantity: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set(xlabel=name, ylabel=quantity)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def save(figure: Figure, path: Path) -> None:
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tilesolve"}):
        figure.savefig(path, metadata={"Date": None})


def speed(rows: Rows, caption: str, path: Path) -> None:
    rows = [row for row in rows if row["precision"] == "d" and int(row["n"]).bit_count() == 1]
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for method, label in LABELS.items():
        rates = {int(row["n"]): float(row["tflops"]) for row in rows if row["method"] == method}
        if rates:
            axes.plot(list(rates), list(rates.values()), marker="o", label=label)
    if ceilings := [float(row["tflops"]) for row in rows if "dgemm" in row["method"]]:
        axes.axhline(max(ceilings), color="grey", linestyle="--", label="sustained DGEMM")
    label_axes(axes, "N", sorted({int(row["n"]) for row in rows}), "TFLOP/s (N³ flops)")
    axes.set_title(f"Factor and invert in double precision: {caption.split(', ')[1]}")
    axes.legend(loc="center left")
    save(figure, path)


def shapes(rows: Rows, caption: str, path: Path) -> None:
    rows = [row for row in rows if row["routine"] == "inv" and row["precision"] == "d"]
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for is_batch, style, how_many in ((False, "-", "one matrix"), (True, "--", "a batch")):
        own = [row for row in rows if (int(row["count"]) > 1) == is_batch]
        for column, color, name in (
            ("milliseconds", "C0", "tilesolve"),
            ("pytorch_milliseconds", "C1", "PyTorch"),
        ):
            each = [float(row[column]) / 1e3 / int(row["count"]) for row in own]
            sizes = [int(row["n"]) for row in own]
            axes.plot(sizes, each, style, color=color, marker=".", label=f"{name}, {how_many}")
    axes.set_yscale("log")
    label_axes(axes, "N", [2**k for k in range(3, 17)], "seconds for each matrix")
    axes.set_title(f"The inverse in double precision, from Python\n{caption}")
    axes.legend()
    save(figure, path)


def scaling(rows: Rows, caption: str, path: Path) -> None:
    panels = [
        ("milliseconds", 1e3, "time (s)"),
        ("peer_bytes", 1e9, "traffic between GPUs (GB)"),
        ("peak_device_bytes", 1e9, "memory on one GPU (GB)"),
    ]
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    for axes, (column, unit, quantity) in zip(figure.subplots(1, 3), panels, strict=True):
        for n in dict.fromkeys(row["n"] for row in rows):
            values = {int(row["gpus"]): float(row[column]) / unit for row in rows if row["n"] == n}
            axes.plot(list(values), list(values.values()), marker="o", label=f"N = {n}")
        axes.set_yscale("log", nonpositive="mask")
        label_axes(axes, "GPUs", sorted({int(row["gpus"]) for row in rows}), quantity)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(f"Factor and invert: {caption}")
    save(figure, path)
