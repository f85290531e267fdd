"""Flows over pairs, and array slots, against plain loops: bit for bit, in both layouts."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from random_programs import model
from random_programs.paths import ROOT, assert_same_bits, build, each_path

NBODY = ROOT / "examples/kernels/nbody.k"
BODY = ["x", "y", "z", "vx", "vy", "vz", "mass"]

SOURCE = """
shape(Pt) { x: f64, v: f64 }
shape(Atom) { pos: f64[3], force: f64[3], nearest: f32, neighbours: i32 }

kernel collide(pts: mut Pt[n], steps: i64) {
    init(pts) | kernel k |> step(0..steps) {
        pairwise {
            const push = (k.v - k.other.v) * 0.01
            if (k.x < k.other.x) { k.v -= push  k.other.v += push }
        }
    }
}

kernel repel(atoms: mut Atom[n], cutoff: f64) -> (pairs: i64, work: f64) {
    init(atoms) | kernel k |> pairwise {
        const d = k.pos - k.other.pos
        const r2 = sum(d * d)
        k.nearest = min(k.nearest, f32(r2))
        k.other.nearest = min(k.other.nearest, f32(r2))
        if (r2 < cutoff) {
            k.force += d / r2
            k.other.force -= d / r2
            k.neighbours += 1
            k.other.neighbours += 1
            pairs += 1
            work += r2
        }
    } |> reduce { pairs[i64]  work[f64] }
    | reduce r |> return r.pairs, r.work
}

kernel springs(pts: mut Pt[n], stiffness: f64[m]) {
    init(pts) | kernel k |> pairwise {
        const pull = (k.x - k.other.x) * stiffness[index(k.other) - index(k)]
        k.v -= pull
        k.other.v += pull
    }
}

kernel few_bins(pts: Pt[n]) -> f64[8] {
    init(pts) | kernel k |> reduce { bins[f64[8]]  bins[i64(k.x * 8)] += k.v }
    | reduce r |> return r.bins
}

kernel many_bins(pts: Pt[n]) -> f64[64] {
    init(pts) | kernel k |> reduce {
        bins[f64[64]] = 0.1
        bins[i64(k.x * 64)] += k.v
        bins[63 - i64(k.x * 64)] -= k.x
    }
    | reduce r |> return r.bins
}

kernel any_bins(pts: Pt[n], count: i64) -> f64[count] {
    init(pts) | kernel k |> reduce { bins[f64[count]]  bins[i64(k.x * count)] += k.v }
    | reduce r |> return r.bins
}
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("flows"))


@pytest.fixture(scope="module", params=["f64", "f32"])
def nbody(request, tmp_path_factory):
    text = NBODY.read_text().replace("f64", request.param)
    return build(text, tmp_path_factory.mktemp("nbody")), model.DTYPES[request.param]


def uniform(count, fields):
    rng, records = np.random.default_rng(count), np.zeros(count, np.dtype(fields, align=True))
    for name in records.dtype.names:
        records[name] = rng.random(records[name].shape)
    return records


def points(count):
    return uniform(count, [("x", "f8"), ("v", "f8")])


def each_call(records):
    """Gives fresh copies as structs and as columns, on every path."""
    for path in each_path():
        yield records.copy(), f"{path} as structs"
        yield {name: records[name].copy() for name in records.dtype.names}, f"{path} as columns"


def assert_same_records(actual, expected, what):
    for name in expected.dtype.names:
        assert_same_bits(actual[name], expected[name], f"{name}, {what}")


def in_order(start, terms):
    return np.cumsum(np.insert(terms, 0, start))[-1]


def offsets(bodies, i):
    """From body `i` to each later one, and their squares."""
    dx, dy, dz = (bodies[axis][i] - bodies[axis][i + 1 :] for axis in "xyz")
    return (dx, dy, dz), dx * dx + dy * dy + dz * dz


def advanced(bodies, dt, steps):
    """The double loop. A later body takes one term for each `i`, so the inner loop is a slice."""
    bodies, mass = bodies.copy(), bodies["mass"]
    for _ in range(steps):
        for i in range(len(bodies)):
            deltas, r2 = offsets(bodies, i)
            pull = dt / (r2 * np.sqrt(r2))
            for name, d in zip(["vx", "vy", "vz"], deltas, strict=True):
                bodies[name][i] = in_order(bodies[name][i], -(d * mass[i + 1 :] * pull))
                bodies[name][i + 1 :] += d * mass[i] * pull
        for axis in "xyz":
            bodies[axis] += dt * bodies["v" + axis]
    return bodies


def energy_of(bodies):
    vx, vy, vz, mass = (bodies[name] for name in BODY[3:])
    kinetic = 0.5 * mass * (vx * vx + vy * vy + vz * vz)
    potential = np.empty_like(kinetic)
    for i in range(len(bodies)):
        potential[i] = in_order(-0.0, -(mass[i] * mass[i + 1 :] / np.sqrt(offsets(bodies, i)[1])))
    return (0 + model.blocked("+", kinetic)) + (0 + model.blocked("+", potential))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 67, 129, 701, 1500])
def test_nbody_equals_the_double_loop(nbody, count):
    module, dtype = nbody
    bodies = uniform(count, [(name, dtype) for name in BODY])
    steps = 20 if count < 100 else 2
    expected = advanced(bodies, 0.001, steps)
    energy = energy_of(expected)
    for given, what in each_call(bodies):
        module.advance(given, 0.001, steps)
        assert_same_records(given, expected, what)
        assert_same_bits(module.energy(given), energy, what)


@pytest.mark.parametrize("count", [0, 1, 5, 9, 67, 300])
def test_a_body_that_reads_what_it_writes_keeps_the_order(m, count):
    pts = points(count)
    x, v = pts["x"].tolist(), pts["v"].tolist()
    for _ in range(2):
        for i in range(count):
            for j in range(i + 1, count):
                push = (v[i] - v[j]) * 0.01
                if x[i] < x[j]:
                    v[i], v[j] = v[i] - push, v[j] + push
    for given, what in each_call(pts):
        m.collide(given, 2)
        assert_same_bits(given["v"], np.array(v), what)


@pytest.mark.parametrize("count", [0, 1, 5, 9, 67, 400])
def test_a_cutoff_with_array_fields_mixed_types_and_slots(m, count):
    fields = [("pos", "f8", 3), ("force", "f8", 3), ("nearest", "f4"), ("neighbours", "i4")]
    atoms = uniform(count, fields)
    atoms["force"][::2] = -0.0  # a pair that is skipped must not add a zero
    expected, pairs, work = atoms.copy(), 0, 0.0
    pos, force, nearest, neighbours = (expected[field[0]] for field in fields)
    for i in range(count):
        d = pos[i] - pos[i + 1 :]
        r2 = np.sum(d * d, axis=1)
        nearest[i] = np.min(r2, initial=nearest[i])
        nearest[i + 1 :] = np.minimum(nearest[i + 1 :], r2)
        for later in np.flatnonzero(r2 < 0.05):
            force[i] += d[later] / r2[later]
            force[i + 1 + later] -= d[later] / r2[later]
            neighbours[[i, i + 1 + later]] += 1
            pairs, work = pairs + 1, work + r2[later]
    for given, what in each_call(atoms):
        assert tuple(m.repel(given, 0.05)) == (pairs, work), what
        assert_same_records(given, expected, what)


@pytest.mark.parametrize("count", [5, 67, 701])
def test_a_pair_that_fails_its_check_leaves_the_records_alone(m, count):
    pts, size = points(count), count - 2
    for given, what in each_call(pts):
        with pytest.raises(IndexError, match=f"index {size} is out of range for {size} elements"):
            m.springs(given, np.ones(size))
        assert_same_records(given, pts, what)


def binned(at, values, count):
    """In index order within a block of 1,024, and along the tree over blocks."""
    if len(at) > 1024:
        half = 1 << ((len(at) - 1).bit_length() - 1)
        return binned(at[:half], values[:half], count) + binned(at[half:], values[half:], count)
    return np.bincount(at, values, count).astype(float)


@pytest.mark.parametrize("count", [0, 1, 100, 1025, 50_001])
def test_array_slots_take_their_documented_orders(m, count):
    pts = points(count)
    x, v = pts["x"], pts["v"]
    few = 0.0 + model.blocked(
        "+", np.where(np.c_[x * 8].astype(int) == np.arange(8), np.c_[v], -0.0)
    )
    at = (x * 64).astype(int)
    many = 0.1 + binned(at, v, 64) + binned(63 - at, -x, 64)
    for given, what in each_call(pts):
        assert_same_bits(m.few_bins(given), few, what)
        assert_same_bits(m.many_bins(given), many, what)
        assert_same_bits(m.any_bins(given, 64), np.bincount(at, v, 64).astype(float), what)


def test_a_bin_out_of_range_fails_the_call(m):
    pts = points(50_001)
    pts["x"][[20_000, 40_000, 45_000]] = 2.0, 3.0, 1e12
    for given, _ in each_call(pts):
        with pytest.raises(IndexError, match="index 16 is out of range for 8 elements"):
            m.few_bins(given)
        with pytest.raises(IndexError, match="index 128 is out of range for 64 elements"):
            m.many_bins(given)


def test_many_updates_of_many_bins_fit_a_small_stack(tmp_path):
    updates = "".join(f"bins[(index(k) + {j}) % 1000] += k.x\n" for j in range(12))
    source = f"""shape(P) {{ x: f64 }}
        kernel spread(pts: P[n]) -> f64[1000] {{
            init(pts) | kernel k |> reduce {{ bins[f64[1000]] {updates} }}
            | reduce r |> return r.bins
        }}"""
    spread = build(source, tmp_path).spread
    pts = {"x": np.ones(100_000)}
    threading.stack_size(512 << 10)
    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(lambda: [spread(pts) for _ in each_path()]).result()
    threading.stack_size(0)
    assert np.all(np.array(results) == 1200)
