"""An install that has been moved, used through CMake, Make and pkg-config."""

import os
import shlex
import subprocess

import pytest

FILES = {
    "host/point.h": "#pragma once\nstruct Point { char tag; REAL x; };\n",
    "kernels/scale.k": "const SCALE = 2.0\n",
    "kernels/points.k": """
import "point.h"
import "scale.k"
kernel total(points: Point[n]) -> f64 { return SCALE * sum(points.x) }
print.ln("not the main that the user wants")
""",
    "app.cpp": """
#include "points.h"
#include <cstdio>
int main() {
    const Point points[] = {{'a', 1}, {'b', 2}};
    std::printf("%g", points::total(points));
}
""",
    "empty.cpp": "",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.20)
project(App CXX)
find_package(Kiln 0.1 REQUIRED)
add_library(host INTERFACE)
target_include_directories(host INTERFACE host)
kiln_add_library(points kernels/points.k)
target_link_libraries(points PUBLIC host)
target_compile_definitions(points PUBLIC REAL=double)
# As with a test framework, `main` comes from a library that is searched after the kernels.
add_library(entry STATIC app.cpp)
target_link_libraries(entry PRIVATE points)
add_executable(app empty.cpp)
target_link_libraries(app PRIVATE points entry)
""",
    "Makefile": """
include $(shell kiln config --makefile)
CPPFLAGS = -I host -Ikernels -D REAL=double -MMD $(KILN_CFLAGS)
CXXFLAGS = -std=c++20
app: app.o kernels/points.o
\t$(CXX) -o $@ $^ $(KILN_LIBS)
app.o: kernels/points.h
""",
}


@pytest.fixture(scope="module")
def prefix(kiln_bin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    command = ["cmake", "--install", kiln_bin.parent.parent, "--prefix", folder / "first"]
    subprocess.run(command, check=True)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def run(prefix, tmp_path):
    project = tmp_path / "my project"
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    env = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
    }

    def run(*command):
        done = subprocess.run(command, cwd=project, env=env, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run.project = project
    return run


def check_builds(run, build, marker, app):
    assert [run(*build).count(marker), run(*build).count(marker)] == [1, 0]
    assert run(app) == "6"
    (run.project / "kernels/scale.k").write_text("const SCALE = 3.0\n")
    assert [run(*build).count(marker), run(*build).count(marker)] == [1, 0]
    assert run(app) == "9"


@pytest.mark.parametrize(("generator", "shared"), [("Ninja", "ON"), ("Unix Makefiles", "OFF")])
def test_cmake(run, generator, shared):
    folder = run("kiln", "config", "--cmakedir").strip()
    run("cmake", "-Bout", "-G", generator, f"-DKiln_DIR={folder}", f"-DBUILD_SHARED_LIBS={shared}")
    check_builds(run, ["cmake", "--build", "out", "-j2"], "Building Kiln module", "out/app")


def test_make(run):
    check_builds(run, ["make", "-j2"], "kiln build", "./app")


def test_pkg_config(run):
    imports = ["-Ihost", "-DREAL=double"]
    run("kiln", "build", "kernels/points.k", "-o", "points.o", "--header", "points.h", *imports)
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "kiln"))
    run("c++", "-std=c++20", *imports, "app.cpp", "points.o", *flags)
    assert run("./a.out") == "6"
