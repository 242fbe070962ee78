"""Holds every #include line to the table of folders in docs/architecture.md."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SOURCE_FOLDERS = ["apps", "bench", "bindings", "examples", "include", "kernels", "tiles"]
SUFFIXES = {".c", ".cpp", ".cu", ".cuh", ".h", ".hpp"}
# Any folder may include these. Every other library's header must be a vendor's that its row names.
COMMON_HEADERS = (
    r"\w+$|(CLI|fmt|nanobind|nlohmann|sys|xla)/|"
    r"(dlfcn|fcntl|link|malloc|omp|sched|spawn|stdint|unistd|zlib)\.h"
)
VENDOR_HEADERS = {
    "CUDA": r"cub/|cuda|cublas|cusolver|cooperative_groups|nvtx",
    "BLAS": r"cblas|lapacke",
    "MPI": r"mpi\.h",
    "StarPU": r"starpu",
}


class Row(NamedTuple):
    folder: str
    implements: list
    may_include: list


def rows_of(root):
    """The table's rows, with the longest folders first."""
    text = (root / "docs/architecture.md").read_text()
    table = text[text.index("| Folder |") :].split("\n\n")[0]
    rows = []
    for line in table.splitlines()[2:]:
        folders, _, implements, may_include = (
            re.findall("`(.+?)`", cell) for cell in line.strip("|").split("|")
        )
        rows += [Row(folder, implements, may_include) for folder in folders]
    return sorted(rows, key=lambda row: -len(row.folder))


def row_for(path, rows):
    return next((row for row in rows if path.startswith(row.folder)), None)


def allows(row, header, rows):
    def is_listed(path):
        owner = row_for(path, rows)
        if owner and (owner == row or owner.folder + "*" in row.may_include):
            return True
        return any(path.startswith((name, "tiles/" + name)) for name in row.may_include)

    for vendor, pattern in VENDOR_HEADERS.items():
        if re.match(pattern, header):
            return vendor in row.may_include
    if re.match(COMMON_HEADERS, header):
        return True
    # Ours are spelled in full, so that each has one spelling.
    if "./" in header:
        return False
    if header.startswith("tilesolve/"):
        owners = [other.folder for other in rows if Path(header).name in other.implements]
        return is_listed("include/" + header) or all(map(is_listed, owners))
    return header.split("/")[0] in SOURCE_FOLDERS and is_listed(header)


def breaches_in(root):
    rows = rows_of(root)
    breaches = []
    for source in (path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*")):
        if source.suffix not in SUFFIXES:
            continue
        name = source.relative_to(root).as_posix()
        row = row_for(name, rows)
        if row is None:
            breaches.append(f"{name} is in no folder of the table")
            continue
        headers = re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', source.read_text(), re.MULTILINE)
        breaches += [f"{name} includes {h}" for h in headers if not allows(row, h, rows)]
    return breaches


class Layers(unittest.TestCase):
    maxDiff = None

    def breaches_after_planting(self, name, header):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "docs").mkdir()
            shutil.copy(ROOT / "docs/architecture.md", root / "docs")
            (root / name).parent.mkdir(parents=True)
            (root / name).write_text(f'#include <vector>\n#include "{header}"\n')
            return breaches_in(root)

    def test_the_sources_keep_to_the_table(self):
        self.assertEqual(breaches_in(ROOT), [])

    def test_the_table_names_only_what_exists(self):
        for row in rows_of(ROOT):
            headers = ["include/tilesolve/" + header for header in row.implements]
            for name in {row.folder, *headers, *row.may_include} - set(VENDOR_HEADERS):
                paths = [folder / name.rstrip("*") for folder in (ROOT, ROOT / "tiles")]
                self.assertTrue(any(path.exists() for path in paths), name)

    def test_a_planted_breach_is_found(self):
        for name, header in [
            ("tiles/core/x.hpp", "tiles/placement/split.hpp"),
            ("tiles/core/x.hpp", "../placement/split.hpp"),
            ("tiles/core/x.hpp", "./tiles/solvers/pivots.hpp"),
            ("tiles/core/x.hpp", "tilesolve/../../tiles/solvers/pivots.hpp"),
            ("tiles/core/x.hpp", "tilesolve/matrix.hpp"),
            ("tiles/algorithms/x.cpp", "cublas_v2.h"),
            ("tiles/algorithms/x.cpp", "nccl.h"),
            ("tiles/runtime/x.cpp", "tiles/executors/starpu/ranks.hpp"),
            ("tiles/runtime/x.cpp", "tiles/algorithms/algorithms.hpp"),
            ("tiles/runtime/x.cpp", "tilesolve/cholesky.hpp"),
            ("tiles/runtime/x.cpp", "tilesolve/tilesolve.hpp"),
            ("tiles/routines/x.cpp", "tiles/solvers/pivots.hpp"),
            ("tiles/solvers/x.cpp", "tiles/checks/residuals.hpp"),
            ("tiles/executors/starpu/x.cpp", "tiles/placement/submitter.hpp"),
            ("kernels/host/x.cpp", "kernels/cuda/stream.hpp"),
            ("kernels/x.hpp", "kernels/host/blas.hpp"),
            ("kernels/x.hpp", "host/blas.hpp"),
            ("bindings/c/x.cpp", "tiles/runtime/engine.hpp"),
            ("include/tilesolve/x.hpp", "mpi.h"),
        ]:
            with self.subTest(name=name, header=header):
                found = self.breaches_after_planting(name, header)
                self.assertEqual(found, [f"{name} includes {header}"])

    def test_a_new_folder_needs_a_row(self):
        found = self.breaches_after_planting("tiles/new/x.cpp", "tiles/core/call.hpp")
        self.assertEqual(found, ["tiles/new/x.cpp is in no folder of the table"])


if __name__ == "__main__":
    unittest.main()
