"""The code samples of a Markdown page, and a reader who tries them in order, in one folder.

A sample's language says what the reader does with it. One whose first line is a comment with a
file's name is saved as that file instead, for a later command to use.
"""

import doctest
import re
import shlex
import sys
import tomllib
from dataclasses import dataclass

from projects import Project
from ranks import MPIRUN

ROOT = Project.checkout
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) ([\w/]+\.[a-z]+)(, continued)?[:\n]")
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
FIGURE = re.compile(r"\bv[34]\b|[\d.]+( [num]?s| [kMG]?B/s)?")

# What the samples that are only a part of a project take for granted, kept quick to build.
PROJECT = {
    "particles.k": "kernel one() -> f64 { return 1.0 }",
    "app.cpp": """#if !__has_include("particles.h")
#error the header is missing
#endif
extern "C" int particles_one(double* result, void* call);
int main() { double one = 0; return particles_one(&one, nullptr) != 0 || one != 1; }
""",
}
CMAKE = """cmake_minimum_required(VERSION 4.4)
project(App CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "")
find_package(Kiln REQUIRED)
add_executable(app app.cpp)
"""
HEADERS = {"c": ["assert.h", "stdio.h"], "cpp": ["cassert", "vector"]}

# The oldest standards that the headers are for, which are also the quickest to compile.
COMPILERS = {"c": ["cc", "-std=c11"], "cpp": ["c++", "-std=c++20"]}


@dataclass
class Sample:
    line: int
    language: str
    text: str

    @property
    def file(self):
        return found[1] if (found := FILE_NAME.match(self.text)) else None


def samples_of(page):
    """Each command of a console session is a sample of its own."""
    text = page.read_text()
    for block in FENCED.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        parts = re.split(r"(?m)^(?=\$ )", block[2]) if block[1] == "console" else [block[2]]
        yield from (Sample(line, block[1], part) for part in parts if part)


class Reader(Project):
    def __init__(self, kiln_bin, folder):
        super().__init__(kiln_bin.parent.parent, folder)
        self.env["PATH"] = f"{sys.prefix}/bin:{self.env['PATH']}"
        self.env |= {"KILN_CACHE_DIR": str(folder.parent / "cache"), "CMAKE_GENERATOR": "Ninja"}
        self.copy("examples", to="examples")
        self.write(PROJECT)
        (folder / "build/bin").mkdir(parents=True)
        (folder / "build/bin/kiln").symlink_to(kiln_bin)
        self.python_names = {}
        self.fragments = {"c": "", "cpp": ""}

    def follow(self, sample):
        if sample.file:
            self.save(sample)
        else:
            assert hasattr(self, f"try_{sample.language}"), "give it a language, or list it"
            getattr(self, f"try_{sample.language}")(sample.text)

    def finish(self):
        """The statements in C, and those in C++, are one program each."""
        for language, compiler in COMPILERS.items():
            if text := self.fragments[language]:
                headers = "".join(f"#include <{name}>\n" for name in HEADERS[language])
                includes, body = "".join(INCLUDE.findall(text)), INCLUDE.sub("", text)
                self.write({f"main.{language}": f"{headers}{includes}int main() {{\n{body}}}\n"})
                self.compile(*compiler, f"main.{language}", *self.modules_for(text))
                assert self.run("./a.out") == ""

    def save(self, sample):
        if (original := ROOT / sample.file).is_relative_to(ROOT / "examples"):
            assert sample.text == original.read_text()
        is_continued = FILE_NAME.match(sample.text)[2]
        before = (self.folder / sample.file).read_text() if is_continued else ""
        self.write({sample.file: before + sample.text})

    def modules_for(self, text):
        """Builds the examples whose headers it includes, and gives their objects."""
        stems = re.findall(r'#include "(\w+)\.h"', text)
        for stem in stems:
            (source,) = ROOT.glob(f"examples/**/{stem}.k")
            if not (self.folder / f"{stem}.o").exists():
                self.run("kiln", "build", source, "--isa=v3", f"-o{stem}.o", f"--header={stem}.h")
        return [f"{stem}.o" for stem in stems]

    def shell(self, script, status=0):
        mpirun = f'mpirun() {{ command mpirun {shlex.join(MPIRUN)} "$@"; }}\n'
        return self.run("sh", "-ec", mpirun + script, status=status)

    def try_kiln(self, text):
        self.write({"sample.k": text})
        promised = re.findall(r"// prints: (.*)", text)
        command = "run" if "print" in text else "check"
        printed = self.run("kiln", command, "sample.k", env={"KILN_DISPATCH": "verify"})
        assert printed.splitlines() == promised

    def try_sh(self, text):
        self.shell(text)

    def try_console(self, text):
        """`...` stands for any output."""
        command, shown = text.removeprefix("$ ").split("\n", 1)
        printed = self.shell(command, status=int("error: " in shown))
        if "figures will differ" in command:
            shown, printed = (" ".join(FIGURE.sub("0", x).split()) for x in (shown, printed))
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed

    def try_pycon(self, text):
        session = doctest.DocTestParser().get_doctest(text, self.python_names, "", None, 0)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        report = []
        outcome = runner.run(session, out=report.append, clear_globs=False)
        assert outcome.attempted and not outcome.failed, "".join(report)
        self.python_names = session.globs

    def try_c(self, text):
        self.fragments["c"] += text

    def try_cpp(self, text):
        self.fragments["cpp"] += text

    def try_cmake(self, text):
        self.write({"CMakeLists.txt": CMAKE + text})
        self.shell("cmake -B build && cmake --build build")

    def try_make(self, text):
        self.write({"Makefile": text})
        self.shell("make && ./app")

    def parse(self, sample):
        """Does what can be done with a sample that cannot run here."""
        text = sample.text.removeprefix("$ ")
        match sample.language:
            case "sh" | "console":
                self.run("sh", "-nc", text)
                for goal in re.findall(r"(?m)^make (\w+)", text):
                    self.run("make", "--dry-run", "-C", ROOT, goal)
            case "make":
                self.write({"Makefile": f"include $(shell kiln config --makefile)\n{text}"})
                self.run("make", "--dry-run")
            case "cmake":
                self.write({"sample.cmake": f"function(never_called)\n{text}endfunction()\n"})
                self.run("cmake", "-P", "sample.cmake")
            case "cuda":
                self.write({"sample.cpp": f"#include <cuda_runtime.h>\n{text}"})
                self.run("kiln", "build", "examples/sim.k", "--emit=header", "-o", "sim.h")
                shim = f"-I{ROOT}/tests/cuda/shim"
                self.compile(*COMPILERS["cpp"], "-fsyntax-only", shim, "sample.cpp")
            case "python":
                compile(text, "sample", "exec")
            case "toml":
                tomllib.loads(text)
