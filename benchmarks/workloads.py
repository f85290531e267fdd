"""What a workload is, and the core ones: the kernels that Kiln was first tuned on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from factorizations import badly_scaled, definite, symmetric
from ways import Arguments, Array

BODY_FIELDS = ("x", "y", "z", "vx", "vy", "vz", "mass")
ATOM = np.dtype([("pos", "f8", 3), ("vel", "f8", 3), ("force", "f8", 3), ("energy", "f8")])
LARGE = 8_000_000
#: Spot, strike, rate, volatility and years.
OPTION = (100.0, 100.0, 0.05, 0.2, 1.0)


@dataclass(frozen=True)
class Workload:
    name: str
    kernel: str
    #: Takes a cap on the steps, which it ignores unless `is_capped`.
    arguments: Callable[[int], Arguments]
    #: Its place in the table.
    row: str = ""
    case: str = ""
    group: str = "core"
    family: str = ""
    is_capped: bool = False
    #: How many of the first arguments are updated in place.
    updates: int = 0
    #: Whether the first argument must be read again once all of it has been seen.
    rereads: bool = False
    #: The operations in one call, where the FMA rate may set the limit, and their type.
    flops: int = 0
    flops_type: str = "f8"
    #: How far, relatively, a result may be off. With none, its type decides, and must match.
    tolerance: float | None = 1e-3
    #: How far it may be off beyond that.
    slack: int = 0


def uniform(count: int, dtype: str = "f8", seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(-3, 3, count).astype(dtype)


def records(count: int, fields: tuple[str, ...], dtype: str = "f8") -> Array:
    values = np.random.default_rng(0).uniform(0.5, 1.5, (count, len(fields))).astype(dtype)
    return values.view([(field, dtype) for field in fields]).reshape(count)


def bodies(count: int, dtype: str) -> Array:
    cloud = records(count, BODY_FIELDS, dtype)
    for axis in "xyz":
        cloud[axis] *= 10 * count ** (1 / 3)
    return cloud


def liquid(side: int) -> Arguments:
    spacing = 1.08
    rng = np.random.default_rng(0)
    atoms = np.zeros(side**3, ATOM)
    lattice = np.indices((side,) * 3).reshape(3, -1).T
    atoms["pos"] = rng.permutation(lattice + rng.uniform(0.4, 0.6, lattice.shape)) * spacing
    return atoms, side * spacing


def two(count: int, dtype: str = "f8") -> Arguments:
    return uniform(count, dtype), uniform(count, dtype, seed=1)


def poisson(side: int) -> Arguments:
    """The five-point Laplacian on a square grid in CSR form, and a right-hand side."""
    grid = np.pad(np.arange(side * side, dtype="i4").reshape(side, side), 1, constant_values=-1)
    around = [grid[:-2, 1:-1], grid[1:-1, :-2], grid[1:-1, 1:-1], grid[1:-1, 2:], grid[2:, 1:-1]]
    columns = np.stack(around, axis=-1).reshape(-1, 5)
    inside = columns >= 0
    starts = np.cumulative_sum(inside.sum(axis=1), dtype="i4", include_initial=True)
    values = np.broadcast_to([-1.0, -1.0, 4.0, -1.0, -1.0], columns.shape)
    return starts, columns[inside], values[inside], uniform(side * side)


def picture(width: int, height: int, limit: int) -> Arguments:
    return np.linspace(-2.2, 0.8, width), np.linspace(-1.2, 1.2, height), limit


def row(title: str, kernel: str, **cases: Workload) -> list[Workload]:
    """Each case is named by its size alone, until it gets its place here."""
    sizes = "; ".join(case.name for case in cases.values() if case.name)
    label = f"{title}, {sizes}" if sizes else title
    return [
        replace(sized, name=f"{title} {sized.name}".strip(), kernel=kernel, row=label, case=case)
        for case, sized in cases.items()
    ]


def family(name: str, *rows: list[Workload]) -> list[Workload]:
    return [replace(workload, family=name) for cases in rows for workload in cases]


def made(size: str, make: Callable[[], Arguments], **facts: Any) -> Workload:
    return Workload(size, "", lambda _: make(), **facts)


def stepped(size: str, make: Callable[[], Arguments], steps: int, updates: int = 1) -> Workload:
    return Workload(
        size, "", lambda cap: (*make(), min(steps, cap)), is_capped=True, updates=updates
    )


def vector(size: str, count: int, dtype: str = "f8", **facts: Any) -> Workload:
    return made(size, lambda: (uniform(count, dtype),), **facts)


def tensors(dtype: str, *shapes: tuple[int, ...], **facts: Any) -> Workload:
    def make() -> Arguments:
        return tuple(uniform(math.prod(s), dtype, seed).reshape(s) for seed, s in enumerate(shapes))

    return made(" x ".join(f"{extent:,}" for extent in shapes[0]), make, **facts)


def grow(size: str, count: int, steps: int) -> Workload:
    return stepped(size, lambda: (records(count, ("x", "mass")),), steps)


def advance(count: int, steps: int, dtype: str = "f8") -> Workload:
    return stepped(f"{count:,} x {steps:,}", lambda: (bodies(count, dtype), 0.01), steps)


def diffuse(side: int, steps: int) -> Workload:
    size = f"{side:,} x {side:,} x {steps:,}"
    return stepped(size, lambda: (uniform(side * side).reshape(side, side),), steps)


def product(dtype: str, m: int, k: int, n: int, *bias: tuple[int]) -> Workload:
    sized = tensors(dtype, (m, k), (k, n), *bias, flops=2 * m * k * n, flops_type=dtype)
    return replace(sized, name=f"{n:,}" if m == k == n else f"{m:,} x {k:,} x {n:,}")


def gemm(n: int) -> Workload:
    return product("f4", n, n, n)


def factored(
    title: str, kernel: str, make: Callable[[int], Array], **orders: int
) -> list[Workload]:
    def sized(n: int) -> Workload:
        return made(f"{n:,}", lambda: (make(n),), flops=n**3 // 3)

    return row(title, kernel, **{case: sized(n) for case, n in orders.items()})


ARRAYS = family(
    "arrays",
    row("empty call", "empty", tiny=made("", tuple)),
    row(
        "normalize",
        "normalize",
        tiny=vector("1,024", 1024),
        cached=vector("100,003", 100_003),
        large=vector("8M", LARGE, rereads=True),
        view=made("8M transposed", lambda: (uniform(LARGE).reshape(2000, -1).T,)),
    ),
    row(
        "normalize",
        "normalize",
        view=made("every other of 16M", lambda: (uniform(2 * LARGE)[::2],)),
    ),
    row("normalize", "normalize", view=vector("8M from f32", LARGE, "f4")),
    row(
        "blend",
        "blend",
        tiny=made("1,001", lambda: two(1001)),
        large=made("8M", lambda: two(LARGE)),
    ),
    row("blend fastmath", "blend_fastmath", large=made("8M", lambda: two(LARGE))),
    row("axpy f32", "axpy", large=made("8M", lambda: (np.float32(0.5), *two(LARGE, "f4")))),
    row("standardize f32", "standardize", cached=vector("1M", 1_000_003, "f4")),
    row("logistic f32", "logistic", cached=vector("1M", 1_000_003, "f4")),
    row("peak", "peak", cached=vector("1M", 1_000_003)),
    row(
        "histogram",
        "histogram",
        large=made("8M", lambda: (np.random.default_rng(0).random(LARGE),)),
    ),
)

FLOWS = family(
    "flows",
    row("grow", "grow", tiny=grow("64 x 1M", 64, 1_000_000), large=grow("16M x 1", 2 * LARGE, 1)),
    row("grow", "grow", large=grow("16M x 8", 2 * LARGE, 8)),
    row(
        "advance",
        "advance",
        tiny=advance(5, 2_000_000),
        cached=advance(100, 2000),
        large=advance(4096, 1),
    ),
    row(
        "advance f32", "advance_f32", cached=advance(100, 2000, "f4"), large=advance(4096, 1, "f4")
    ),
    row(
        "Lennard-Jones",
        "forces",
        cached=made("216", lambda: liquid(6)),
        large=made("4,096", lambda: liquid(16)),
    ),
)

IMAGES, FILTERS, TABLE = (32, 16, 64, 64), (64, 16, 3, 3), (4000, 3001)

TENSORS = family(
    "tensors",
    row("softmax f32", "softmax", cached=tensors("f4", (2048, 1024))),
    row("softmax f32", "softmax", cached=tensors("f4", (100_003, 10))),
    row("conv3 f32", "conv3", large=tensors("f4", (4_000_000,), (3,))),
    row("conv1d f32 of 9 taps", "conv1d", large=tensors("f4", (4_000_000,), (9,))),
    row("gemm f32", "gemm", tiny=gemm(8), cached=gemm(64)),
    row("gemm f32", "gemm", tiny=gemm(16), cached=gemm(256), large=gemm(1024)),
    row("matmul", "matmul", large=product("f8", 1000, 1000, 1000)),
    row("matmul f32", "matmul", cached=product("f4", 301, 1023, 517)),
    row("dense layer f32", "layer", large=product("f4", 512, 768, 1024, (1024,))),
    row("layer norm f32", "layer_norm", large=tensors("f4", (4096, 768), (768,), (768,))),
    row("column sums", "column_sums", large=tensors("f8", TABLE)),
    row("row sums", "row_sums", large=tensors("f8", TABLE)),
    row("matvec", "matvec", large=tensors("f8", TABLE, TABLE[1:])),
    row("diffuse", "diffuse", cached=diffuse(100, 1000), large=diffuse(2048, 50)),
    row("conv2d f32", "conv2d", large=tensors("f4", IMAGES, FILTERS)),
    row("CNN f32", "cnn", large=tensors("f4", IMAGES, FILTERS, (64,), (64 * 15 * 15, 10), (10,))),
    row("attention f32", "attention", cached=tensors("f4", *[(8, 512, 64)] * 3)),
    row("k-means of 32 centres", "kmeans", large=tensors("f8", (100_000, 16), (32, 16))),
    row("CG", "cg", cached=stepped("90,000 x 100", lambda: (*poisson(300), 1e-12), 100, updates=0)),
    # Each peer draws its own f64 normals. Two prices may differ by five standard errors.
    row("European", "european", large=made("1M", lambda: (*OPTION, 1_000_000, 1), tolerance=0.01)),
    row(
        "Asian",
        "asian",
        large=made("100,000 x 12", lambda: (*OPTION, 100_000, 12, 1), tolerance=0.03),
    ),
    row(
        "Mandelbrot", "mandelbrot", large=made("1,024 x 768 x 200", lambda: picture(1024, 768, 200))
    ),
)

CHAIN = tensors("f8", (16, 384, 384), (384,))
BLOCKS = tensors("f8", (24, 48, 48), (24 * 48,))

#: Every peer may work on the first argument ahead of the timing, as a plan does.
PLANS = family(
    "plans",
    row("chain plan", "chain", cached=CHAIN),
    row("lazy chain plan", "lazy_chain", cached=CHAIN),
    row("blocks plan", "blocks", cached=BLOCKS),
    row("adjoint blocks plan", "blocks_adjoint", cached=BLOCKS),
)

ORDERS = ({"cached": 128, "large": 2000}, {"cached": 512, "large": 4000}, {"cached": 1000})

FACTORIZATIONS = family(
    "factorizations",
    *(factored("cholesky", "factor", definite, **orders) for orders in ORDERS),
    row("cholesky", "factor", large=made("100,000 x 8 x 8", lambda: (definite(8, (100_000,)),))),
    *(factored("ldlt", "factor_symmetric", symmetric, **orders) for orders in ORDERS),
    factored("ldlt badly scaled", "factor_symmetric", badly_scaled, cached=1000),
)

WORKLOADS = [*ARRAYS, *FLOWS, *TENSORS, *PLANS, *FACTORIZATIONS]
