"""CUDA kernels give the bits of the reference path. cuda_modules.py says where they run."""

import ctypes
import re

import kiln
import numpy as np
import pytest
from cuda_modules import IS_FOR_GPU, ON_GPU, build_both
from random_programs import compare, programs
from random_programs.expressions import BINARY_MATH, UNARY_MATH
from random_programs.paths import REFERENCE, ROOT, assert_same_bits
from random_programs.tensors import patterns
from test_tensors import CALLS, normal, outcome
from volume import seeds, volume

on_the_shim = pytest.mark.skipif(ON_GPU, reason="only the shim counts and fails CUDA's calls")
# Around the leaves of both trees, a block's share, and more blocks than one can join.
SIZES = [0, 1, 7, 8, 9, 127, 129, 143, 1023, 1025, 4097, 33_001, 70_000]
SIZES += [300_007, 5_000_011, 80_000_003] if ON_GPU else [300_007]
# For a thread, a warp and a block to a row, and for more leaves than each has threads.
ROWS = [(0, 3), (3, 0), (70, 5), (70, 16), (9, 17), (5, 1000), (3, 1025), (2, 40_000), (1, 300_000)]
ROWS += [(6000, 5000), (100_000, 33)] if ON_GPU else [(200, 2500)]


def agree(modules, name, *arguments):
    """Also in the message of a failure, and in what that leaves of the arguments."""

    def result_of(module):
        try:
            return outcome(getattr(module, name), arguments)
        except (IndexError, ValueError) as error:
            return str(error)

    with kiln.options(**REFERENCE):
        expected = result_of(modules[0])
    actual = result_of(modules[1])
    if isinstance(expected, str) or isinstance(actual, str):
        assert actual == expected
        return expected
    for pair in zip(actual, expected, strict=True):
        for field in np.asarray(pair[0]).dtype.names or [None]:
            assert_same_bits(*(each[field] if field else each for each in pair), name)
    return actual[0]


def records(count, **fields):
    rng = np.random.default_rng(count)
    made = np.zeros(count, np.dtype(list(fields.items()), align=True))
    for name in fields:
        made[name] = rng.random(count) * (1000 if made[name].dtype.kind == "i" else 1)
    return made


def positive_definite(*shape):
    (a,) = normal(shape, dtype="f8")
    return a @ a.mT + shape[-1] * np.eye(shape[-1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("schedules")


@pytest.fixture(scope="module")
def both(folder):
    return build_both(ROOT / "tests/cuda/schedules.k", folder)


@pytest.fixture(scope="module")
def shim(both, folder):
    return ctypes.CDLL(folder / "mirror.so")


@pytest.mark.parametrize("size", SIZES)
def test_folds_and_maps(both, size):
    x, y = normal(size, size)
    assert_same_bits(both[1].total(x), np.sum(x))
    assert_same_bits(both[1].total(x.astype("f8") / 3), np.sum(x.astype("f8") / 3))
    agree(both, "dot", x, y)
    agree(both, "unfused", x, y)
    agree(both, "own_math", x * 30)
    agree(both, "scaled", x.astype("f8"))
    agree(both, "product", x[:5000].astype("f8"))
    agree(both, "extremes", np.round(x))
    x[size // 2 :: 1000] = np.nan
    agree(both, "extremes", x)
    agree(both, "extremes", np.full(size, -np.inf, "f4"))


def test_subnormal_numbers_are_kept(both):
    tiny = np.arange(1, 99, dtype="u4").view("f4")
    assert_same_bits(both[1].unfused(tiny, tiny), tiny / 2)


@pytest.mark.parametrize("shape", ROWS, ids=str)
def test_rows_and_columns(both, shape):
    (x,) = normal(shape)
    assert_same_bits(both[1].row_sums(x), np.sum(x, axis=1))
    for name in ("row_dots", "running", "scratch"):
        agree(both, name, x)
    for name in ("column_dots", "column_trees", "column_sums"):
        agree(both, name, np.ascontiguousarray(x.T))
    agree(both, "scattered", x[:300], np.arange(len(x[:300])) % 3)


@pytest.mark.parametrize("size", [0, 1, 2, 127, 129, 513, 1100, *[20_001] * ON_GPU])
def test_flows(both, size):
    points = records(size, x="f8", v="f4", tag="i4")
    for name in ("repel", "scanned"):
        agree(both, name, points)
    agree(both, "bins", records(9 * size, x="f8", v="f4", tag="i4"))


def test_users_names_may_be_those_of_the_runtime(both):
    agree(both, "device", *normal((3, 40), dtype="f8"), 2.0, 3.0)


def test_loops_on_the_host(both):
    agree(both, "smoothed", *normal(999, dtype="f8"), 5)
    agree(both, "roots", positive_definite(3, 9, 9))


def test_a_failed_check_names_its_line_and_numbers(both):
    x = np.arange(5000.0)
    assert "-70" in agree(both, "gathered", x, np.array([1] * 3000 + [-70, 5000]))
    assert "12345" in agree(both, "chased", np.array([1, 2, 12345]), 9)
    assert agree(both, "chased", np.array([1, 2, 0]), 8) == 2
    assert "not positive definite" in agree(both, "roots", -positive_definite(2, 4, 4))


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "u4", "i8", "u8", "f2", ">f4", ">f8"])
def test_other_types_and_layouts_are_staged(both, dtype):
    x = (normal(600, dtype="f8")[0] * 50).astype("i8").astype(dtype)
    misaligned = np.frombuffer(b"?" + x.tobytes(), dtype, offset=1)
    for view in (x, x[::-3], misaligned):
        assert_same_bits(both[1].gathered(view, np.arange(len(view))), view.astype("f8"))
        assert kiln.last_call().path == "staged"


def test_an_output_may_be_strided_or_overlap_an_input(both):
    (x,) = normal((40, 30))
    expected = np.cumsum(x, axis=1)
    assert_same_bits(both[1].running(x, out=np.empty((30, 40), "f4").T), expected)
    assert_same_bits(both[1].running(x, out=x[::-1]), expected)


def test_there_is_no_reference_path_to_ask_for(both):
    with kiln.options(dispatch="verify"), pytest.raises(ValueError, match="no reference path"):
        both[1].total(np.ones(3))


@on_the_shim
def test_the_host_waits_only_for_what_it_needs(both, shim):
    def waits(kernel, *arguments):
        before = shim.kiln_shim_waits()
        kernel(*arguments)
        return shim.kiln_shim_waits() - before

    x = np.ones(9)
    both[1].total(x)
    assert waits(both[1].smoothed, x, 20) == waits(both[1].smoothed, x, 0)
    assert waits(both[1].scaled, x) == waits(both[1].smoothed, x, 0)


def other_examples():
    bodies = records(150, **dict.fromkeys(["x", "y", "z", "vx", "vy", "vz", "mass"], "f8"))
    points = records(3001, x="f8", mass="f8")
    a, (x, b, at) = positive_definite(70, 70), normal((70, 3), 70, (9, 3), dtype="f8")
    return {
        "kernels/arrays.k": {"normalize": [x], "blend": [x, x * 3]},
        "kernels/nbody.k": {"advance": (bodies, 0.01, 3), "energy": [bodies]},
        "kernels/particles.k": {"drift": (points, 0.1, 7), "grow": (points, 7)},
        "kernels/operators.k": {
            "chain": normal((3, 70, 70), 70, dtype="f8"),
            "blocks": normal((9, 20, 20), 180, dtype="f8"),
        },
        "linear_algebra/factor.k": {
            "factor": [positive_definite(5, 7, 7)],
            "factor_symmetric": [a - 100 * np.eye(70)],
            "solve_spd": (a, b),
            "solve_symmetric": (a - 100 * np.eye(70), b),
        },
        "linear_algebra/gaussian_process.k": {
            "predict": (x, b, 1.0, 0.5, at),
            "log_likelihood": (x, b, 1.0, 0.5),
        },
    }


EXAMPLES = CALLS | other_examples()
# Products, stencils, pairs, steps, plans and random numbers.
SOME_EXAMPLES = ["kernels/tensors.k", "kernels/nbody.k", "tensors/monte_carlo.k"]
USE_CUDAS_MATH = {"blend", "european", "asian", "predict", "log_likelihood"}
PLANS = {"layer": [1, 2], "chain": [0], "blocks": [0], "solve_spd": [0], "solve_symmetric": [0]}


@pytest.mark.parametrize("name", EXAMPLES if IS_FOR_GPU else volume(SOME_EXAMPLES, EXAMPLES))
def test_examples(name, tmp_path):
    cpu, gpu = build_both(ROOT / "examples" / name, tmp_path)
    for kernel, given in EXAMPLES[name].items():
        if kernel in USE_CUDAS_MATH:
            results = [getattr(module, kernel)(*given) for module in (gpu, cpu)]
            np.testing.assert_allclose(*results, rtol=1e-10, atol=1e-12)
            continue
        direct = agree((cpu, gpu), kernel, *given)
        if fixed := PLANS.get(kernel):
            plan = getattr(gpu, kernel).prepare(*(given[i] for i in fixed))
            assert_same_bits(plan(*(a for i, a in enumerate(given) if i not in fixed)), direct)


# The most units in the last place by which each may differ from the CPU, as docs/cuda.md has them.
MATH_BOUNDS = dict.fromkeys([*UNARY_MATH, *BINARY_MATH, "erf", "erfc"], 4)
MATH_BOUNDS |= dict.fromkeys(["tan", "pow", "erfc"], 7)


def test_math_functions_keep_their_bounds(tmp_path):
    source = "".join(
        f"kernel its_{name}<T: f32 | f64>(x: T[n], y: T[n]) -> T[n] "
        f"{{ return {name}(x{', y' * (name in BINARY_MATH)}) }}\n"
        for name in MATH_BOUNDS
    )
    modules = build_both(source, tmp_path)
    x, y = normal(*[2_000_000 if ON_GPU else 2000] * 2, dtype="f8")
    x = np.concatenate([x[7:] * 10 ** y[7:], [0, -0.0, np.inf, -np.inf, np.nan, 1, -1]])
    for dtype, name in ((dtype, name) for dtype in ("f4", "f8") for name in MATH_BOUNDS):
        cpu, gpu = (getattr(m, f"its_{name}")(x.astype(dtype), y.astype(dtype)) for m in modules)
        assert np.array_equal(np.isnan(cpu), np.isnan(gpu)), name
        apart = np.abs(cpu.view(dtype.replace("f", "i")) - gpu.view(dtype.replace("f", "i")))
        print(name, dtype, apart[cpu == cpu].max())
        assert apart[cpu == cpu].max() <= MATH_BOUNDS[name], (name, dtype)


SEEDS = seeds(2, 24)
CALLS_MATH = re.compile(rf"\b({'|'.join(MATH_BOUNDS)}|normal)\(|\*\*")


@pytest.mark.parametrize(
    "generate", [programs.generate, patterns.generate], ids=["flows", "tensors"]
)
@pytest.mark.parametrize("first", SEEDS[::8])
def test_random_programs(generate, first, tmp_path):
    generated = [generate(seed) for seed in range(first, min(first + 8, SEEDS.stop))]
    cpu, gpu = build_both("".join(program.source for program in generated), tmp_path)
    for program in generated:
        if program.twin is None and CALLS_MATH.search(program.source):
            continue
        print("seed", program.seed, flush=True)  # in case the kernel crashes the process
        layouts = ["columns", "structs", "strided"]
        for sizes, columns, _ in program.calls(np.random.default_rng(program.seed)):
            expected = compare.call(
                getattr(cpu, program.name), program, columns, "columns", REFERENCE
            )
            for layout in layouts:
                actual = compare.call(getattr(gpu, program.name), program, columns, layout, {})
                compare.assert_agrees(actual, expected, f"{program.source}{sizes} as {layout}")
