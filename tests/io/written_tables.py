"""Tables as R and pandas write them, over their options: each is read right, or is refused with an
option that then makes it right. With all four options, each is read right.

Usage: written_tables.py TILESOLVE [COUNT [SEED]]
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "pipe"}
LABELS = {
    "default": lambda n: None,
    "words": lambda n: [f"v{chr(97 + i % 26)}{i}" for i in range(n)],
    "phrases": lambda n: [f"Line {i + 1}" for i in range(n)],
    "years": lambda n: list(range(2001, 2001 + n)),
    "ids": lambda n: [100 + 7 * i + i % 3 for i in range(n)],
    "dates": lambda n: [f"2024-{1 + i // 28:02}-{1 + i % 28:02}" for i in range(n)],
}
SKIPPED = 77


@dataclass
class Table:
    path: Path
    role: str  # square, design or rhs
    values: np.ndarray
    truth: dict  # the options that describe it
    rows: list | None
    cols: list | None
    quote: bool


def draw_table(rng, path):
    role = rng.choice(["square", "design", "rhs"])
    m = int(rng.choice([3, 4, 5, 8, 30]))
    n = m if role == "square" else int(rng.integers(1 if role == "rhs" else 2, 4))
    digits = int(rng.choice([0, 1, 3, 12] if m >= 5 or role == "square" else [1, 3, 12]))
    values = rng.normal(size=(m, n)) * 5
    values = values + values.T + 30 * m * np.eye(m) if role == "square" else values
    values = values.round(digits) + 0.0
    # Among whole values, nothing tells labels from a variable unless they count for a while.
    kinds = [kind for kind in LABELS if digits > 0 or kind != "ids"]
    rows = LABELS[rng.choice(kinds)](m)
    cols = rows if role == "square" else LABELS[rng.choice(kinds)](n)
    delimiter = str(rng.choice(list(DELIMITERS)))
    truth = {
        "header": rng.choice(["yes", "no"], p=[0.7, 0.3]),
        "row-names": rng.choice(["yes", "no"]),
        "delimiter": delimiter,
        "decimal": "comma" if delimiter != "," and rng.random() < 0.3 else "point",
    }
    if role == "design" and np.linalg.matrix_rank(values) < n:
        return draw_table(rng, path)
    return Table(path, role, values, truth, rows, cols, rng.random() < 0.5)


def write_with_pandas(rng, table):
    values = table.values
    is_whole = (values == values.round()).all() and rng.random() < 0.7
    pd.DataFrame(values.astype(int) if is_whole else values, table.rows, table.cols).to_csv(
        table.path,
        sep=table.truth["delimiter"],
        decimal="," if table.truth["decimal"] == "comma" else ".",
        header=table.truth["header"] == "yes",
        index=table.truth["row-names"] == "yes",
        index_label=[None, None, None, False, "id", "sample"][rng.integers(6)],
        quoting=[csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL][rng.integers(2)] if table.quote else 0,
        float_format=[None, None, "%.12f", "%.15e"][rng.integers(4)],
        lineterminator=rng.choice(["\n", "\r\n"]),
        encoding=rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]),
    )


def call_for_r(rng, table):
    def labels(names, count):
        return f"c({json.dumps([str(name) for name in names or range(1, count + 1)])[1:-1]})"

    m, n = table.values.shape
    truth = table.truth
    has_header, has_names = truth["header"] == "yes", truth["row-names"] == "yes"
    header = "NA" if has_header and has_names and rng.random() < 0.5 else str(has_header).upper()
    quote = table.quote or truth["delimiter"] == " "  # or names with blanks would fall apart
    cols = labels(table.cols, n) if table.cols else f"paste0('V', 1:{n})"
    return (
        f"write.table(matrix(c({str(table.values.T.ravel().tolist())[1:-1]}), {m},\n"
        f"dimnames = list({labels(table.rows, m)}, {cols})), {json.dumps(str(table.path))},\n"
        f"sep = {json.dumps(truth['delimiter'])}, quote = {str(quote).upper()},\n"
        f"dec = '{',' if truth['decimal'] == 'comma' else '.'}',\n"
        f"row.names = {str(has_names).upper()}, col.names = {header})\n"
    )


def run(command, table, options):
    """What the command has read, as its result shows, or else its message."""
    a = table.values
    other, output = table.path.with_suffix(".npy"), table.path.with_suffix(".out.npy")
    if table.role == "square":
        arguments, expected = ["invert", "--input", table.path], np.linalg.inv(a)
    elif table.role == "design":
        expected = np.arange(1.0, a.shape[1] + 1)
        np.save(other, a @ expected)
        arguments = ["lstsq", "--input", table.path, "--rhs", other]
    else:
        np.save(other, np.eye(len(a)))
        arguments, expected = ["solve", "--input", other, "--rhs", table.path], a
    done = subprocess.run(
        [command, *arguments, *chain(*options.items()), "--backend", "cpu", "--output", output],
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        return False, done.stderr if done.returncode == 2 else None
    found = np.load(output).ravel()
    return found.size == expected.size and np.allclose(found, expected.ravel(), 1e-8, 1e-11), None


def judge(command, table):
    prefix = "--rhs-" if table.role == "rhs" else "--"
    truth = {prefix + name: DELIMITERS.get(value, value) for name, value in table.truth.items()}
    if table.values.shape[1] == 1 and table.truth["row-names"] == "no":
        truth[prefix + "delimiter"] = "none"
    is_right, refusal = run(command, table, truth)
    if not is_right:
        return f"WRONG with {truth}: {refusal}"
    given = {}
    while True:
        is_right, refusal = run(command, table, given)
        if is_right:
            return "settled by an option" if given else "right"
        if refusal is None:
            return f"WRONG with {given}"
        offered = re.findall(r"(--[a-z-]+) (\w+)", refusal)
        true_ones = {name: value for name, value in offered if truth.get(name) == value}
        if true_ones.items() <= given.items():
            return f"UNSETTLED with {given}: {refusal}"
        given |= true_ones


def main(command, count=400, seed=1):
    if not shutil.which("Rscript"):
        print("R is not installed")
        return SKIPPED
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        tables = [draw_table(rng, Path(folder, f"{i}.txt")) for i in range(count)]
        for table in tables[::2]:
            write_with_pandas(rng, table)
        script = Path(folder, "write.R")
        script.write_text("".join(call_for_r(rng, table) for table in tables[1::2]))
        subprocess.run(["Rscript", script], check=True)
        verdicts = Counter()
        for table in tables:
            verdict = judge(command, table)
            verdicts[verdict.split(" with ")[0]] += 1
            if verdict[0].isupper():
                print(table.role, table.values.shape, table.path.read_bytes()[:150], verdict)
    print(dict(verdicts))
    # Refusing everything would be safe, and useless.
    return int(verdicts["WRONG"] + verdicts["UNSETTLED"] > 0 or verdicts["right"] < 0.8 * count)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
