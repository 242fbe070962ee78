"""pip installs the last commit from a git URL, and the package works away from the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Unoptimized, for speed. It is the one build in which each source file has to compile by itself.
QUICK = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "CMAKE_ARGS": "-DTILESOLVE_CUDA=OFF"}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_pip_install_from_a_git_url(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | QUICK
    programs = tmp_path / "env/bin"

    def run(*command, status=0):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "venv", "--without-pip", "env")
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}")
    assert re.findall(r"(\w+)==", run(*pip, "list", "--format=freeze")) == ["numpy", "tilesolve"]

    code = "import tilesolve as t; print(t.__file__, t.__version__, t.inv([[4]]), sep='\\n')"
    location, version, inverse = run(programs / "python", "-c", code).splitlines()
    package = Path(location).parent
    assert inverse == "[[0.25]]"
    assert package.is_relative_to(tmp_path)
    assert (package.parent / f"tilesolve-{version}.dist-info").is_dir()
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.iterdir()}
    assert str(package / "lib") in run("ldd", *package.glob("_native.*.so"))

    assert json.loads(run(programs / "potri", "100", "--json"))["n"] == 100
    assert json.loads(run(programs / "tilesolve", "factor", "100", "--json"))["n"] == 100
    run(programs / "potri", "--no-such-option", status=2)
