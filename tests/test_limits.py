"""Source at and past each limit, and source that could make the compiler's work explode."""

import json
import resource
import subprocess

import pytest
from volume import volume


def nested(depth):
    return f"kernel f(x: f64) -> f64 {{ return {'(' * (depth - 1)}x{')' * (depth - 1)} }}"


def blocks(depth):
    return f"kernel f(c: bool) {{ {'if (c) { ' * (depth - 1)}{'}' * depth}"


def long_sum(depth):
    return f"kernel f(x: f64) -> f64 {{ return x{' + x' * depth} }}"


def calls(depth, body="g{}(x)"):
    fns = "".join(
        f"fn g{i + 1}(x: f64) -> f64 {{ return {body.format(i, i)} }}\n" for i in range(depth)
    )
    fns += "fn g0(x: f64) -> f64 { return x }\n"
    return f"{fns}kernel f(x: f64) -> f64 {{ return g{depth}(x) }}"


def doubling_calls(depth):
    return calls(depth, "g{}(x) * g{}(x + 1.0)")


def doubling_calls_on_arrays(depth):
    return doubling_calls(depth).replace("f64", "f64[n]")


def unrolled_calls(depth):
    """Few expressions, but each stands for 128."""
    lifted = f"kernel lifted(x: f64[n]) -> f64[n] {{ return g{depth}(x) }}"
    leaf = "var a = full(x, [128])  a = a * a + x  return sum(a)"
    return doubling_calls(depth).replace("{ return x }", f"{{ {leaf} }}") + lifted


def chain(depth, step, start="x", result="a{}"):
    """Each `A` in a step stands for the step before."""
    steps = "".join(f"const a{i + 1} = {step.replace('A', f'a{i}')}\n" for i in range(depth))
    return f"""kernel f(x: f64[m, n], v: f64[n]) -> f64 {{
        const a0 = {start}\n{steps} return sum({result.format(depth)}) }}"""


def doubling_operators(depth):
    return chain(depth, "A @ A", "diag(v)", "a{} @ v")


def doubling_closures(depth):
    step = "matfree(n, n, fn(u) { return A @ (A @ u) }, fn(u) { return u })"
    return chain(depth, step, "diag(v)", "a{} @ v")


def doubling_extents(depth):
    return chain(depth, "concat(A, A)", "[1.0]")


def nested_lists(depth):
    return chain(depth, f"[{'A, ' * 40}]", "1.0")


def nested_shapes(depth, fields="a: S, b: S"):
    shapes = "".join(
        f"shape(S{i + 1}) {{ {fields.replace('S', f'S{i}')} }}\n" for i in range(depth)
    )
    return f"shape(S0) {{ x: u8 }}\n{shapes}kernel f(s: S{depth}[n]) {{ }}"


def axes_of_fields(depth):
    return nested_shapes(depth, "a: S[1]")


def square(side):
    return f"kernel f(x: f64[{side}, {side}]) -> f64 {{ return sum(x) }}"


def tokens(count):
    return ";" * count


def axes(count):
    return f"kernel f(x: f64[{', '.join('1' * count)}]) -> f64 {{ return sum(x) }}"


def wide_shape(count):
    return f"shape(S) {{ a: f64[{count - 1}], b: u8 }}  kernel f(s: S[n]) -> u8 {{ return s[0].b }}"


def instances(variables):
    names = [f"T{i}" for i in range(variables)]
    listed = ", ".join(f"{name}: f32 | f64" for name in names)
    return f"kernel f<{listed}>({', '.join(f'x{name}: {name}' for name in names)}) {{ }}"


def padded(size):
    return "//".ljust(size)


# The source, a size that is accepted, one that is refused, and the message for that.
LIMITS = [
    (padded, 16 << 20, (16 << 20) + 1, "larger than 16 MiB"),
    (nested, 200, 201, "nested more than 200 levels deep"),
    (nested, 1, 10**6, "nested more than 200 levels deep"),
    (blocks, 200, 202, "nested more than 200 levels deep"),
    (long_sum, 990, 1001, "more than 1000 operations deep"),
    (long_sum, 1, 10**6, "more than 1000 operations deep"),
    (calls, 300, 1001, "nested more than 1000 deep"),
    (doubling_calls, 10, 60, "larger than 300000 expressions"),
    (doubling_calls_on_arrays, 2, 60, "larger than 300000 expressions"),
    (unrolled_calls, 0, 12, "larger than 300000 expressions"),
    (doubling_closures, 2, 60, "larger than 300000 expressions"),
    (doubling_operators, 2, 60, "at most 512 parts"),
    (doubling_extents, 3, 70, "an extent is too large"),
    (square, 2**20, 2**32, "an extent is too large"),
    (nested_lists, 1, 8, "at most 2000000 elements"),
    (nested_shapes, 2, 60, "at most 1024 scalars"),
    (axes_of_fields, 7, 8, "at most 8 axes"),
    (tokens, 4_000_000, 4_000_001, "at most 4000000 tokens"),
    (axes, 8, 9, "at most 8 axes"),
    (wide_shape, 1024, 1025, "at most 1024 scalars"),
    (wide_shape, 2, 2**62, "at most 1024 scalars"),
    (instances, 6, 7, "at most 64 combinations"),
]


@pytest.fixture
def bounded(kiln_bin, tmp_path):
    """Gives the errors of a command that has 1 GB, and far more time than it needs."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    def run(*arguments, status=1):
        command = [kiln_bin, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[:1000]
        return done.stderr

    return run


@pytest.mark.parametrize(("source", "accepted", "refused", "message"), LIMITS)
def test_source_past_a_limit_is_refused(
    kiln, bounded, tmp_path, source, accepted, refused, message
):
    (tmp_path / "p.k").write_text(source(accepted))
    kiln("build", "p.k", "--emit=llvm", "--isa=v3", "--target=x86_64-linux-gnu", "-o", "p.ll")
    (tmp_path / "p.k").write_text(source(refused))
    assert message in bounded("check", "p.k")


@pytest.mark.parametrize("piece", ["-", "!", "2.0 ** ", "if (true) 1 else ", "[", "abs("])
def test_no_other_form_of_nesting_overflows_the_stack(kiln, tmp_path, piece):
    (tmp_path / "p.k").write_text(f"const x = {piece * 200_000}1")
    assert "deep" in kiln("check", "p.k", status=1).stderr


FLOODS = {
    "brackets": ("p.k", "const x = " + "(" * 16_000_000),
    "errors": ("p.k", "a\n" * 3_000_000),
    "errors on one line": ("p.k", "$ ".ljust(300) * 50_000),
    "unknown names": ("p.k", "".join(f"const a{i} = b{i}\n" for i in range(50_000))),
    "long names": ("p.k", f"const {'a' * 10**6} = 1  const b = {'c' * 10**6}"),
    "open holes": ("p.k", "print.blk {" + "{{ " * 3_000_000),
    "uir errors": ("p.uir", "a\n" * 8_000_000),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_of_mistakes_is_cut_short(bounded, tmp_path, flood):
    name, text = FLOODS[flood]
    (tmp_path / name).write_text(text)
    assert 0 < bounded("check", name).count("error:") <= 50


def test_a_source_without_an_end(bounded):
    assert "larger than 16 MiB" in bounded("check", "/dev/zero")


def test_a_chain_of_shuffles_compiles(bounded, tmp_path):
    (tmp_path / "p.k").write_text(chain(40, "reshape(A.T, [m, n])"))
    assert bounded("build", "p.k", "--emit=cpp", "-o", "p.cpp", status=0) == ""


def test_stacks_of_stacks_compile(bounded, tmp_path):
    (tmp_path / "p.k").write_text(chain(7, f"stack({'A, ' * 20})", "v"))
    assert bounded("check", "p.k", status=0) == ""


def test_a_file_is_read_once_however_many_paths_import_it(bounded, tmp_path):
    for i in range(60):
        for side in "ab":
            imports = f'import "a{i + 1}.k"  import "b{i + 1}.k"' if i < 59 else ""
            (tmp_path / f"{side}{i}.k").write_text(f"{imports}  const {side}{i} = 1")
    assert bounded("check", "a0.k", status=0) == ""


def test_depth_of_imports(kiln, tmp_path):
    for i in range(65):
        (tmp_path / f"f{i}.k").write_text(f'import "f{i + 1}.k"')
    (tmp_path / "f65.k").write_text("")
    kiln("check", "f1.k")
    assert "imports are nested more than 64 deep" in kiln("check", "f0.k", status=1).stderr


def test_a_missing_file(kiln):
    (error,) = json.loads(kiln("check", "--json", "missing.k", status=1).stdout)
    assert (error["name"], error["file"]) == ("unreadable", "missing.k")
    assert "No such file" in error["message"]


GROWING = """
var a# = x[# % 7]  if (a# > s) { s *= a#  a# = sqrt(s) }
for j in 0..n { a# += x[j] }
s += a# + sum(x[k + #:])
"""


@pytest.fixture
def instructions(kiln_bin, tmp_path):
    """Counts those of lowering a source."""

    def count(source, status=0):
        (tmp_path / "p.k").write_text(source)
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=count"]
        command = [*counter, kiln_bin, "dump", "p.k", "--after=unroll"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == status
        return int((tmp_path / "count").read_text().split()[-1])

    return count


def test_work_grows_only_with_the_number_of_variables(instructions):
    def growing(count):
        body = "".join(GROWING.replace("#", str(i)) for i in range(count))
        return f"kernel f(x: f64[n], k: i64) -> f64 {{ var s = 0.0 {body} return s }}"

    one, few, many = (instructions(growing(n)) for n in volume([1, 7, 61], [1, 16, 151]))
    assert many - one < 12 * (few - one)


def test_large_valid_functions_do_not_delay_a_refusal(instructions):
    assert instructions(unrolled_calls(13), status=1) < instructions(unrolled_calls(3))


def test_a_faulty_constant_is_evaluated_once(kiln, tmp_path):
    (tmp_path / "p.k").write_text("const A = matfree(1, 1, fn(v) { return A @ v }, 0)")
    errors = json.loads(kiln("check", "--json", "p.k", status=1).stdout)
    assert [error["name"] for error in errors] == ["bad-argument"]
