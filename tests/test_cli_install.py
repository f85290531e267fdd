"""An install that has been moved, used through CMake, Make and pkg-config, and the .deb."""

import os
import shlex

import pytest
from volume import only_if_long

pytest_plugins = ["projects"]

# point.k imports the user's point.h, and a header beside a .k file in another folder.
FILES = {
    "host/real.h": "#pragma once\ntypedef REAL Real;\n",
    "kernels/point.h": '#pragma once\n#include "real.h"\nstruct Point { char tag; Real x; };\n',
    "kernels/point.k": """
import "point.h"
import "my lib/scale.k"
kernel total(points: Point[n], by: Factor[1]) -> f64 { return SCALE * by.value[0] * sum(points.x) }
print.ln("not the main that the user wants")
""",
    "kernels/my lib/factor.h": "#pragma once\nstruct Factor { double value; };\n",
    "kernels/my lib/scale.k": 'import "factor.h"\nconst SCALE = 2.0\n',
    "kernels/features.k": "kernel one() -> f64 { return 1.0 }",  # the C library has a features.h
    "kernels/zero.k": "kernel get() -> f64 { return 0.0 }",
    "app.cpp": """
#include "features.k.h"
#include "point.h"
#include "point.k.h"
#include "zero.h"
#include <cstdio>
int main() {
    const Point points[] = {{'a', 1}, {'b', 2}};
    const Factor by[] = {{features::one()}};
    std::printf("%g", point::total(points, by) + zero::get());
}
""",
    "empty.cpp": "",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.20)
project(App CXX)
find_package(Kiln 0.1 REQUIRED)
add_library(host INTERFACE)
target_include_directories(host INTERFACE host)
kiln_add_library(points kernels/point.k kernels/features.k kernels/zero.k)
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
app: app.o kernels/point.k.o kernels/features.k.o kernels/zero.o
\t$(CXX) -o $@ $^ $(KILN_LIBS)
app.o: kernels/point.k.h kernels/features.k.h kernels/zero.h
""",
}


def check_builds(project, build, marker, app):
    def modules_built():
        return [project.run(*build).count(marker) for _ in range(2)]

    assert modules_built() == [3, 0]
    assert project.run(app) == "6"
    project.write({"kernels/my lib/scale.k": 'import "factor.h"\nconst SCALE = 3.0\n'})
    assert modules_built() == [1, 0]
    assert project.run(app) == "9"
    project.write({"kernels/my lib/factor.h": "#pragma once\nstruct Factor { double value, b; };"})
    assert modules_built() == [1, 0]
    assert project.run(app) == "9"
    assert (project.folder / "kernels/point.h").read_text() == FILES["kernels/point.h"]


@pytest.mark.parametrize(
    ("generator", "shared"),
    [("Ninja", "ON"), pytest.param("Unix Makefiles", "OFF", marks=only_if_long)],
)
def test_cmake(project, generator, shared):
    project.write(FILES)
    folder = project.run("kiln", "config", "--cmakedir").strip()
    options = [f"-DKiln_DIR={folder}", f"-DBUILD_SHARED_LIBS={shared}"]
    project.run("cmake", "-Bout", "-G", generator, *options)
    check_builds(project, ["cmake", "--build", "out", "-j8"], "Building Kiln module", "out/app")


def test_make(project):
    project.write(FILES)
    os.utime(project.folder / "kernels/point.h", (0, 0))  # older than point.k, as if out of date
    check_builds(project, ["make", "-j8"], "kiln build", "./app")


@pytest.mark.parametrize("folder", ["", "my lib.d/"])
def test_make_leaves_the_users_files_of_the_same_name(project, folder):
    files = {
        "Makefile": "include $(shell kiln config --makefile)\n",
        f"{folder}own.h": "int own(void);\n",
        f"{folder}own.k": "kernel one() -> f64 { return 1.0 }",
    }
    project.write(files)
    os.utime(project.folder / f"{folder}own.h", (0, 0))
    assert "Nothing to be done" in project.run("make", f"{folder}own.h")
    way_out = f"own.h is your own header, so use {folder}own.k.o and {folder}own.k.h"
    assert way_out in project.run("make", f"{folder}own.o", status=2)
    project.run("make", f"{folder}own.k.o")
    assert "Nothing to be done" in project.run("make", f"{folder}own.k")
    assert {name: (project.folder / name).read_text() for name in files} == files
    project.write({f"{folder}own.c": "int own(void) { return 1; }\n"})
    assert "own.c" in project.run("make", "-n", f"{folder}own.o")


def test_make_finds_sources_through_vpath_and_under_spaces(project):
    kernel = "kernel one() -> f64 { return 1.0 }"
    makefile = "include $(shell kiln config --makefile)\nVPATH = src\nall: a.h my\\ lib/b\\ c.o\n"
    project.write({"Makefile": makefile, "src/a.k": kernel, "my lib/b c.k": kernel})
    assert [project.run("make", "-j8").count("kiln build") for _ in range(2)] == [2, 0]
    project.write({"src/own.k": kernel, "own.h": "int own(void);"})
    assert "own.h is your own header" in project.run("make", "own.o", status=2)


@pytest.mark.parametrize("system", ["cmake", "make"])
def test_a_uir_file_is_built_like_a_source(project, system):
    files = {
        "twice.uir": "%x = buffer 2 dtype=i32 slot=0\n%y = add %x %x\n%done = store %x %y\n",
        "app.cpp": """
#include "twice.h"
int main() {
    int x[] = {1, 20};
    twice::twice(x);
    return x[0] + x[1];
}""",
        "CMakeLists.txt": """
cmake_minimum_required(VERSION 4.4)
project(App CXX)
find_package(Kiln REQUIRED)
kiln_add_library(kernels twice.uir)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE kernels)
""",
        "Makefile": """
include $(shell kiln config --makefile)
app: app.cpp twice.o twice.h
\t$(CXX) -std=c++20 $(KILN_CFLAGS) -o $@ app.cpp twice.o $(KILN_LIBS)
""",
    }
    project.write(files)
    if system == "cmake":
        folder = project.run("kiln", "config", "--cmakedir").strip()
        project.run("cmake", "-Bout", "-GNinja", f"-DKiln_DIR={folder}")
        project.run("cmake", "--build", "out")
        project.run("out/app", status=42)
    else:
        project.run("make", "app", "twice.cu", "twice.k.h")
        project.run("./app", status=42)
        assert "from twice.uir" in (project.folder / "twice.cu").read_text()


def test_pkg_config(project):
    project.copy("examples/c")
    project.build("fit", "fit.o")
    flags = shlex.split(project.run("pkg-config", "--cflags", "--libs", "kiln"))
    project.run("cc", "app.c", "fit.o", *flags)
    assert project.run("./a.out").startswith("y = 1.40 x + 3.50")


def test_add_subdirectory_builds_the_compiler_before_the_kernels(project):
    project.copy("examples/cmake")
    text = (project.folder / "CMakeLists.txt").read_text()
    nested = f"add_subdirectory([[{project.checkout}]] kiln)"
    project.write({"CMakeLists.txt": text.replace("find_package(Kiln REQUIRED)", nested)})
    project.run("cmake", "-Bout", "-GNinja")
    commands = project.run("ninja", "-Cout", "-t", "commands", "app")
    assert commands.index("-o kiln/bin/kiln ") < commands.index("motion.k.h")
    assert "libkiln_runtime.a" in commands.splitlines()[-1]
    assert "LLVM" not in commands.splitlines()[-1]
    assert "kiln_unit_tests" not in project.run("ninja", "-Cout", "-t", "targets", "all")


def test_the_built_command_loads_no_library_from_the_current_folder(project, kiln_bin):
    project.write({"libgomp.so.1": "not a library", "p.k": 'print.ln("1")'})
    assert project.run(kiln_bin, "run", "p.k") == "1\n"


def test_the_deb_holds_a_working_install(project, kiln_bin):
    # Under any other generator CPack would first run the build, which other tests are using.
    build = kiln_bin.parent.parent
    config = f"include([[{build}/CPackConfig.cmake]])\nset(CPACK_CMAKE_GENERATOR Ninja)\n"
    project.write({"config.cmake": config, "p.k": 'print.ln("{{ exp(0.0) }}")'})
    project.run("cpack", "--config", project.folder / "config.cmake")
    (package,) = project.folder.glob("kiln_*.deb")
    assert "libllvm22" in project.run("dpkg-deb", "--field", package, "Depends")
    project.run("dpkg-deb", "--extract", package, "root")
    project.run("root/usr/bin/kiln", "build", "p.k", "--emit=exe", "-o", "p")
    assert project.run("./p") == "1\n"
