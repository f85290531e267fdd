"""The package as users install it: as a wheel that is built from a git URL, in a new environment.

It takes the compiler from the build under test, unless KILN_TEST_FULL_WHEEL=1 has it compile that.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from volume import only_if_long

ROOT = Path(__file__).resolve().parent.parent

PROGRAM = """
import importlib.metadata, pathlib, sys, kiln
package = pathlib.Path(kiln.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert importlib.metadata.version("kiln-kernels") == kiln.__version__
print(kiln.load("arrays.k").normalize([3, 4]))
"""
APP = """
#include "arrays.h"
#include <cstdio>
int main() { std::printf("%g", arrays::normalize({3.0, 4.0})[0]); }
"""


def run(*command, cwd=None, **variables):
    environment = {k: v for k, v in os.environ.items() if k not in ("KILN_BIN", "PYTHONPATH")}
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def settings(kiln_bin):
    if os.environ.get("KILN_TEST_FULL_WHEEL") == "1":
        return []
    settings = [
        f"define.KILN_PREBUILT={kiln_bin.parent.parent}",
        "build-type=MinSizeRel",
        "define.CMAKE_CXX_FLAGS_MINSIZEREL=-O0 -DNDEBUG",  # only the packaging is under test
    ]
    return [f"--config-settings=cmake.{setting}" for setting in settings]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree as it is, with whatever is not committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "build", "build-*", "dist", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    shutil.copy(ROOT / ".gitignore", folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All", cwd=folder)
    return folder


def install(folder, *arguments):
    """Returns the `bin` of a new environment."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "an environment")
    python = folder / "an environment/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *arguments)
    return python.parent


def use(scripts, folder):
    folder.mkdir()
    shutil.copy(ROOT / "examples/kernels/arrays.k", folder)
    cache = str(folder / "cache")
    assert run(scripts / "python", "-c", PROGRAM, cwd=folder, KILN_CACHE_DIR=cache) == "[0.6 0.8]\n"
    call = ["run", "arrays.k", "--kernel", "normalize", "x=[3, 4]"]
    for command in ([scripts / "kiln"], [scripts / "python", "-m", "kiln"]):
        assert run(*command, *call, cwd=folder) == '{"result": [0.6, 0.8]}\n'


def test_a_wheel_from_a_git_url(repository, settings, tmp_path):
    url = f"git+{repository.as_uri()}"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, *settings, url)
    (wheel,) = tmp_path.glob("kiln_kernels-*.whl")
    scripts = install(tmp_path, wheel)
    work = tmp_path / "work"
    use(scripts, work)

    (work / "app.cpp").write_text(APP)
    script = """
        kiln build arrays.k -o arrays.o --header arrays.h
        eval "c++ -std=c++23 $(kiln config --cflags) app.cpp arrays.o $(kiln config --libs)"
        ./a.out
    """
    assert run("sh", "-ec", script, cwd=work, PATH=f"{scripts}:{os.environ['PATH']}") == "0.6"


@only_if_long
def test_an_install_straight_from_a_folder(repository, settings, tmp_path):
    use(install(tmp_path, *settings, repository), tmp_path / "work")
