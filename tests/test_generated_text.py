"""Text and names from the user stay text and names in all that Kiln generates."""

import json

import pytest
from random_programs.paths import build, output_of

AWKWARD = r"""100% %s %n {0} "a" 'b' \n \u0041 ??/ */ /* // )" R"( ü """ + "\\"


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def test_text_stays_text_in_prints_and_messages(kiln, tmp_path):
    text = quoted(AWKWARD)
    source = f"print.ln({text})\nprint.blk {{\n{AWKWARD}\n}}\nrequire(false, {text})"
    (tmp_path / "p.k").write_text(source)
    done = kiln("run", "p.k", status=3)
    assert done.stdout == f"{AWKWARD}\n" * 2
    assert done.stderr.endswith(f": {AWKWARD}\n")


@pytest.mark.parametrize("toolchain", [None, "gcc", "clang"])
def test_comments_and_file_names_stay_text_in_generated_code(kiln, tmp_path, toolchain):
    source = tmp_path / 'a "b" 100%s *\\.k'
    source.write_text(
        f"// {AWKWARD}\nkernel at(x: f64[n], i: i64) -> f64 {{ return sum(x) + x[i] }}"
    )
    module = build(source, tmp_path, toolchain)
    assert AWKWARD in module.at.__doc__
    with pytest.raises(IndexError) as failure:
        module.at([1.0], 1)
    assert f"{source.name}:2: index 1" in str(failure.value)
    kiln("build", source, "--emit=header", "-o", "p.h")
    flags = kiln("config", "--cflags").stdout.split()
    output_of("gcc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", *flags, tmp_path / "p.h")


FILE_NAMES = ['a\n#error "b" %s ??', "*\\", "\udcff\u202e", "class"]


@pytest.mark.parametrize("stem", FILE_NAMES, ids=ascii)
@pytest.mark.parametrize("suffix", [".k", ".uir"])
def test_a_file_may_have_any_name(kiln, tmp_path, stem, suffix):
    """A .uir file gives its name to its kernel too."""
    source = tmp_path / (stem + suffix)
    source.write_text(
        f"// {AWKWARD}\nkernel at(x: f64[n], i: i64) {{ require(x[i] > 0, {quoted(AWKWARD)}) }}"
        if suffix == ".k"
        else '%x = buffer 2 dtype=i32 slot=0\n%i = index %x 0\n%"*/??/\\ = assert %i 1'
    )
    for kind in ("cpp", "cuda", "header", "manifest"):
        kiln("build", source, f"--emit={kind}", "-o", kind)
    flags = [*kiln("config", "--cflags").stdout.split(), "-fsyntax-only", "-Werror", "-trigraphs"]
    output_of("clang++-22", "-std=c++20", *flags, "-xc++", tmp_path / "cpp", tmp_path / "header")
    output_of("gcc", "-std=c11", "-Wall", *flags, "-xc", tmp_path / "header")
    assert "\n#error" not in (tmp_path / "cuda").read_text()
    name = stem.encode(errors="surrogateescape").decode(errors="replace")
    assert json.loads((tmp_path / "manifest").read_text())["module"] == name
    assert json.loads(kiln("explain", "--json", source).stdout)


@pytest.mark.parametrize("name", ["a\nb.h", 'a">b.h'])
def test_a_header_that_no_include_can_name_is_refused(kiln, tmp_path, name):
    (tmp_path / name).write_text("struct P { double x; };")
    spelled = quoted(name).replace("\n", "\\n")
    (tmp_path / "p.k").write_text(f"import {spelled}\nkernel f(p: P[n]) {{ }}")
    assert (
        "no #include can name" in kiln("build", "p.k", "--emit=header", "-o", "-", status=2).stderr
    )


# Keywords and macros of C++, and names that generated code uses for itself.
NAMES = [
    *("new", "class", "int", "auto", "template", "this", "errno", "NULL", "linux", "EOF"),
    *("INFINITY", "std", "kiln", "rt", "main", "frame", "at", "result", "size", "walk", "load"),
    *("store", "select", "splat", "convert", "slot", "Span", "Order", "Sum", "Frame", "active"),
    *("t", "i", "i_2", "sum_terms", "KILN_OK", "KILN_BODY", "_Reserved", "__x", "kernels", "v3"),
    *("é", "u00e9"),
]


@pytest.mark.parametrize("toolchain", [None, "gcc"])
def test_names_do_not_clash_with_generated_code(tmp_path, toolchain):
    fields = ", ".join(f"{name}: f64" for name in NAMES)
    locals_ = "".join(f"const {name} = k.{name} * k.{name}\n" for name in NAMES)
    squares = " + ".join(f"{name} * {name}" for name in NAMES)
    kernels = "".join(f"kernel {name}(x: f64) -> ({name}: f64) {{ return x }}\n" for name in NAMES)
    module = build(
        f"""shape(Names) {{ {fields} }}
        kernel parameters(x: f64[n], {fields}) -> f64 {{ return sum(x * x + ({squares})) }}
        kernel locals(rows: Names[n]) -> f64 {{
            init(rows) | kernel k |> reduce {{ s[f64]  {locals_}  s += {squares} }}
            | reduce r |> return r.s
        }}
        {kernels}""",
        tmp_path,
        toolchain,
    )
    values = range(len(NAMES))
    assert module.parameters([1.0], *values) == 1 + sum(value**2 for value in values)
    assert module.locals([tuple(values)]) == sum(value**4 for value in values)
    assert module.frame(2.0) == 2.0
