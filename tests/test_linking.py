"""Modules inside a host program: linking, threads, fork, and names that C++ has taken."""

import itertools
import os
import re

import pytest
from volume import volume

pytest_plugins = ["projects"]

FORMS = {"obj": "{}.o", "static": "lib{}.a", "shared": "./lib{}.so"}


@pytest.fixture(scope="module")
def built(new_project):
    """Has one program for each of FORMS."""
    project = new_project()
    project.copy("tests/hosts")
    for form, pattern in FORMS.items():
        for stem in ("first", "second"):
            project.build(f"linking/{stem}", pattern.format(stem), f"--emit={form}")
    project.compile("g++", "-c", "linking/app.cpp")
    for form, pattern in FORMS.items():
        project.compile("g++", "app.o", *map(pattern.format, ("first", "second")), "-o", form)
    return project


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", ["modules", "fork", "host-threads", "executor", "dlpack"])
def test_a_host_program(built, form, case):
    assert built.run(f"./{form}", case) == ""


def test_no_more_threads_than_allowed(built):
    cpus = os.sched_getaffinity(0)
    assert built.run("./obj", "threads", env={"KILN_THREADS": "1"}) == "1\n"
    assert built.run("./obj", "threads", env={"KILN_THREADS": "3"}) == "3\n"
    assert built.run("taskset", "-c", str(min(cpus)), "./obj", "threads") == "1\n"
    assert int(built.run("./shared", "threads")) <= len(cpus)


def test_a_host_that_flushes_subnormals_gets_the_same_bits(built):
    built.run("kiln", "build", "linking/second.k", "--emit=cpp", "-o", "second.cpp")
    flags = ("-O2", "-ffast-math", "-fno-finite-math-only")
    for second in ("second.o", "second.cpp"):
        built.compile("g++", *flags, "app.o", "first.o", second, "-o", "fast")
        assert built.run("./fast", "float-environment") == ""


# Between them, its lines use most of what generated code is written in.
BUSY = """
shape(own_Pt) {{ own_x: f64, own_m: f32, own_v: f64[2] }}
kernel own_busy(own_p: mut own_Pt[own_n], own_a: f64[own_n], own_0: f64) -> (f64, f64[own_n]) {{
    {locals}
    require(own_n > 1, "too few")
    init(own_p)
    | kernel own_k |> step(0..2) {{
        pairwise {{ own_k.own_x += own_k.other.own_m  own_k.other.own_x -= own_k.own_m }}
        |> self {{ if (own_k.own_x > 0.0) {{ own_k.own_v[1] = own_a[i64(own_k.own_m)] }} }}
    }}
    |> reduce {{ own_h[i64[16]]  own_h[@clip(i64(own_k.own_x), 0, 15)] += 1 }}
    | reduce own_r |> return {last} + f64(own_r.own_h[1] + @argmax(own_a)) + @min(own_a),
        @sin(own_a) / @sum(@abs(own_a)) + @max(own_a, 1.0)
}}
"""
TAKEN = """new delete class template this typeid xor NULL EOF errno stdin assert linux unix I M_PI
    INT_MAX offsetof __x _Bool size_t std main index time y1 signal call options result é u00e9"""
KILN_WORDS = re.compile(
    r"own_.*|[iuf](8|16|32|64)|bool|and|or|if|else|for|break|const|var|fn|import|return|true|false"
)


def check_is_valid(project, stem):
    project.build(stem, "module.cpp", "--emit=cpp", "--isa=v3")
    system = "".join(f"#include <{name}.h>\n" for name in ("errno", "limits", "math", "stdio"))
    project.write(dict.fromkeys(("use.c", "use.cpp"), f'{system}#include "{stem}.h"\n'))
    compilers = [("gcc", "g++"), ("clang-22", "clang++-22")]
    standards = [("c23", "c++23"), ("c11", "c++20")]
    pairings = volume(zip, itertools.product)(compilers, standards)
    for (c, cpp), (c_standard, cpp_standard) in pairings:
        project.compile(cpp, f"-std={cpp_standard}", "-fsyntax-only", "module.cpp", "use.cpp")
        project.compile(c, f"-std={c_standard}", "-fsyntax-only", "use.c")


def test_any_name_gives_valid_code(project):
    project.write({"busy.k": BUSY.format(locals="", last="own_0")})
    project.build("busy", "busy.cpp", "--emit=cpp")
    generated = "".join((project.folder / name).read_text() for name in ("busy.cpp", "busy.h"))
    words = re.findall(r"\b[^\W\d]\w*", re.sub(r'//.*|".*"', "", generated) + TAKEN)
    names = sorted({word for word in words if not KILN_WORDS.fullmatch(word)})
    assert {"load", "at", "frame", "min", "v3", "kernels", "Span", "Options"} <= set(names)

    chain = [f"const {b} = {a} * {a}" for a, b in itertools.pairwise(["own_0", *names])]
    source = [BUSY.format(locals="\n".join(chain), last=names[-1])]
    for start in range(0, len(names), 24):
        some = names[start : start + 24]
        typed = ", ".join(f"{name}: f64" for name in some)
        returned = ", ".join(reversed(some))
        source += [
            f"shape(own_S{start}) {{ {typed} }}",
            f"kernel own_{start}(own_s: own_S{start}[1], {typed}) -> ({typed})",
            f"{{ return {returned} }}",
        ]
    kernels = [f"kernel {name}() {{}}" for name in names]
    shapes = [f"shape({name}) {{ {name}: u8 }}" for name in names]
    fields = ", ".join(f"{name}: {name}" for name in names)
    shapes += [f"shape(own_All) {{ {fields} }}", "kernel own_all(own_s: own_All[1]) {}"]
    for stem, lines in (("locals", source), ("kernels", kernels), ("shapes", shapes)):
        project.write({f"{stem}.k": "\n".join(lines)})
        check_is_valid(project, stem)


def test_any_file_name_gives_a_module(project):
    spaces = {
        "new": "new_",
        "std": "std_",
        "kiln": "kiln_",
        "random": "random_",
        "v3": "v3",
        "2d sim-é": "k2d_sim_u00e9",
        "a'b$c*": "a_b_c_",
    }
    for stem in spaces:
        project.write({f"{stem}.k": f"kernel size() -> i64 {{ return {len(stem)} }}"})
        project.build(stem, f"{stem}.o")
    includes = "".join(f'#include "{stem}.h"\n' for stem in spaces)
    checks = " || ".join(f"{space}::size() != {len(stem)}" for stem, space in spaces.items())
    project.write({"app.cpp": f"#include <cstdlib>\n{includes}int main() {{ return {checks}; }}\n"})
    for compiler in ("g++", "clang++-22"):
        project.compile(compiler, "app.cpp", *(f"{stem}.o" for stem in spaces))
        project.run("./a.out")
