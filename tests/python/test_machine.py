"""A GPU that cannot be used is announced. Small libraries stand in for NVIDIA's driver."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import copy_of_installation, program, run_python

import tilesolve

DRIVER = """
    #include <string.h>
    int cuDriverGetVersion(int* version) { *version = CUDA; return 0; }
    int nvmlInit_v2(void) { return 0; }
    int nvmlSystemGetDriverVersion(char* text) { strcpy(text, "535.1"); return 0; }
    int nvmlDeviceGetCount_v2(unsigned* count) { *count = CARDS; return 0; }
    int nvmlDeviceGetHandleByIndex_v2(void) { return 0; }
    int nvmlDeviceGetName(void* card, char* text) { strcpy(text, "Made-up card"); return 0; }
"""
# A smaller matrix would stay on the CPU anyway.
TWO_CONTEXTS = """
import numpy, tilesolve
a = numpy.eye(300)
print(tilesolve.inv(4 * a)[:1, :1], tilesolve.inv(4 * a, arithmetic="native")[:1, :1])
"""


@pytest.fixture
def machine(tmp_path):
    """Gives the environment of a machine with that driver."""
    if not shutil.which("cc"):
        pytest.skip("no C compiler")

    def with_driver(cuda, cards=1):
        for name in "libcuda.so.1", "libnvidia-ml.so.1":
            options = f"-DCUDA={cuda}", f"-DCARDS={cards}", f"-Wl,-soname,{name}"
            command = "cc", "-shared", "-fPIC", "-xc", "-", *options, "-o", tmp_path / name
            subprocess.run(command, input=DRIVER, text=True, check=True)
        path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")]))
        return os.environ | {"LD_LIBRARY_PATH": path, "CUDA_VISIBLE_DEVICES": "0"}

    return with_driver


def output_of(*command, env=None):
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return done.stdout, done.stderr


def skip_without_gpu_module():
    if not (program("potri").parents[1] / "lib/libtilesolve_cuda.so").exists():
        pytest.skip("this build has no GPU module")


def test_an_unusable_gpu_is_announced_once(machine):
    out, err = output_of(sys.executable, "-c", TWO_CONTEXTS, env=machine(13000))
    assert out == "[[0.25]] [[0.25]]\n"
    assert re.fullmatch(r"tilesolve: warning: .*GPU is not used: .*GPU module.*install.*\n", err)


def test_an_old_driver_is_named_with_the_remedy(machine):
    skip_without_gpu_module()
    _, err = output_of(program("potri"), "8", env=machine(12020))
    assert re.search(
        r"warning: .*too old: it supports CUDA 12\.2.*update the driver to 5[78]0", err
    )


def test_a_missing_library_is_named_with_the_remedy(machine, tmp_path):
    environment = machine(13000)
    home = copy_of_installation(tmp_path / "copy")
    for name, needs in ("libcublas.so.99", []), ("lib/libtilesolve_cuda.so", ["libcublas.so.99"]):
        options = "-shared", "-Wl,--no-as-needed", *needs, "-xc", "/dev/null"
        subprocess.run(["cc", *options, "-o", name], cwd=home, check=True)
    (home / "libcublas.so.99").unlink()
    _, err = output_of(home / "bin/tilesolve", "invert", "8", env=environment)
    assert re.search(r"warning: .*libcublas.so.99: cannot open.*pip install 'tilesolve\[cuda", err)


def test_cuda_libraries_are_taken_from_nvidias_wheels_on_the_path(machine, tmp_path):
    skip_without_gpu_module()
    environment = machine(13000)
    environment.pop("TILESOLVE_CUDA_PATH", None)
    folder = tmp_path / "elsewhere/nvidia/cu13/lib"
    folder.mkdir(parents=True)
    for major in 12, 13:
        shutil.copy(tmp_path / "libcuda.so.1", folder / f"libcublasLt.so.{major}")
    code = f"""
        import sys
        sys.path.insert(0, "{folder.parents[2]}")
        import tilesolve
        tilesolve.show_config()
    """
    assert f"Library: {folder}/libcublasLt.so.1" in run_python(code, env=environment)


def test_it_is_quiet_where_no_gpu_was_meant_to_work(machine):
    hidden = machine(13000) | {"CUDA_VISIBLE_DEVICES": ""}
    assert output_of(sys.executable, "-c", TWO_CONTEXTS, env=hidden)[1] == ""
    on_cpu = "import tilesolve as t; t.inv([[4]], devices='cpu')"
    assert output_of(sys.executable, "-c", on_cpu, env=machine(13000))[1] == ""
    assert output_of(sys.executable, "-c", TWO_CONTEXTS, env=machine(13000, cards=0))[1] == ""


def test_info_says_what_is_there_and_why_not(machine):
    out, err = output_of(program("tilesolve"), "info", env=machine(12020))
    assert err == ""
    for line in (
        f"tilesolve {tilesolve.__version__}",
        r"Back end cpu, \d+ threads?",
        "Back end cuda is missing: .*(too old|no GPU module).*",
        "BLAS: OpenBLAS .*",
        "NVIDIA driver: 535.1, for CUDA 12.2",
        "Card: Made-up card",
        "Library: /.*/libtilesolve.so.*",
    ):
        assert re.search(f"^{line}$", out, re.M), out


def test_show_config_names_the_card_and_its_libraries(gpu):
    out = run_python("import tilesolve; tilesolve.show_config()")
    for line in "Back end cuda, .*device 0", "Card: NVIDIA", r"Library: .*libcublas\.so.* \(1\d\.":
        assert re.search(f"^{line}", out, re.M), out


def test_show_config_adds_what_python_knows():
    out = run_python("import tilesolve; tilesolve.show_config()")
    assert out.startswith(f"tilesolve {tilesolve.__version__}\n")
    assert f", {sys.executable}\nImported: numpy " in out


@pytest.mark.parametrize("framework", ["torch", "jax.numpy"])
@pytest.mark.parametrize("ours_first", [True, False])
def test_cublas_is_shared_with_the_frameworks(gpu, framework, ours_first):
    pytest.importorskip(framework)
    device = "device='cuda'" if framework == "torch" else ""
    theirs = f"import {framework} as f; a = f.eye(64, {device}); assert (a @ a).sum() == 64\n"
    ours = "import tilesolve; assert tilesolve.inv([[4]], devices=0) == 0.25\n"
    listing = "print(*{l.split()[-1] for l in open('/proc/self/maps') if 'libcublas.so' in l})"
    loaded = run_python((ours + theirs if ours_first else theirs + ours) + listing).split()
    assert len(loaded) == 1
