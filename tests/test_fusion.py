"""What the fast path is made of, as `kiln explain --json` reports it."""

import json

import pytest

SHAPES = "shape(Pt) { x: f64, v: f64, mass: f64 }  shape(Atom) { pos: f64[3], vel: f64[3] }\n"
TOTAL = "reduce { total[f64]  total += k.x }"
PULL = "pairwise { const d = k.x - k.other.x  k.v -= d  k.other.v += d }"


@pytest.fixture
def explain(kiln, tmp_path):
    def last_kernel(source):
        (tmp_path / "p.k").write_text(SHAPES + source)
        return json.loads(kiln("explain", "--json", "--isa=v3", "p.k").stdout)["kernels"][-1]

    return last_kernel


def arrays(result, body, helpers=""):
    return (
        f"{helpers} kernel f(x: f64[n], y: f64[n], z: mut f64[n], t: i64) -> {result} {{ {body} }}"
    )


def flow(ops, result="0.0"):
    exit_ = "| reduce r |>" if "r." in result else ""
    signature = "kernel f(pts: mut Pt[n], table: f64[64], steps: i64) -> f64"
    return f"{signature} {{ init(pts) | kernel k |> {ops} {exit_} return {result} }}"


def is_parallel(loop):
    return loop["vectorized"] and loop["threaded"]


ESCAPE = """fn escape(c: f64) -> f64 {
    var z = c
    for i in 0..50 { if (z > 2.0) { return i }  z = z * z + c }
    return z
}"""
# Each has this many loops, all of them vectorised and threaded, and no temporary.
FULLY_FUSED = {
    "a chain of elementwise operations": (
        1,
        arrays("f64[n]", "const a = x + y  return a * a - exp(a)"),
    ),
    "a map into a fold": (1, arrays("f64", "return sum((x - y) ** 2)")),
    "sibling sums": (1, arrays("f64", "return sum(x * y) / sum(y * y)")),
    "sibling folds of different kinds": (1, arrays("f64", "return max(x) - min(y) + sum(x)")),
    "sibling maps": (1, arrays("(f64[n], f64[n])", "return x + y, x - y")),
    "a map and a fold of it": (1, arrays("(f64[n], f64)", "const a = x * y  return a, sum(a)")),
    "a variance": (2, arrays("f64", "return mean((x - mean(x)) ** 2)")),
    "updates in place": (1, arrays("f64", "z += x  z *= y  return 0.0")),
    "an update and its total": (1, arrays("f64", "z -= x * 0.5  return sum(z * z)")),
    "a called kernel": (
        1,
        arrays("f64", "return sum(g(x) + y)", "kernel g(a: f64[m]) -> f64[m] { return a * a }"),
    ),
    "a fn applied per element": (1, arrays("f64", "return sum(escape(x + y))", ESCAPE)),
    "arange and full": (1, arrays("f64", "return sum(arange(n) * full(2.0, [n]) * x)")),
    "an unused array": (1, arrays("f64", "const unused = exp(y)  return sum(x)")),
    "self, self and reduce": (
        1,
        flow(f"self {{ k.v += 1.0 }} |> self {{ k.x += k.v }} |> {TOTAL}", "r.total"),
    ),
    "a branch": (1, flow("self { if (k.x > 1.0) { k.v = -k.v } else { k.x += k.v } }")),
    "a step": (1, flow(f"step(0..steps) {{ self {{ k.x += k.v }} |> {TOTAL} }}", "r.total")),
    "nested steps": (1, flow("step(0..steps) { step(t in 0..3) { self { k.x *= t } } }")),
    "a slot that is read": (
        2,
        flow(f"self {{ k.x += k.v }} |> {TOTAL} |> self {{ k.x /= total }}"),
    ),
    "an integer slot in self": (
        1,
        flow("self { k.x += 1.0  seen += 1 } |> reduce { seen[i64] }", "r.seen"),
    ),
    "an index that clip proves": (1, flow("self { k.x = table[clip(i64(k.x), 0, 63)] }")),
    "array fields": (
        1,
        "kernel f(atoms: mut Atom[n]) { init(atoms) | kernel k |> self { k.pos += k.vel * 0.1 } }",
    ),
    "generated records": (
        1,
        "kernel f(n: i64) -> f64 { init(Pt, i in 0..n) { x: i, v: 0, mass: 1 }"
        f"| kernel k |> {TOTAL} | reduce r |> return r.total }}",
    ),
    "a private copy": (
        1,
        "kernel f(pts: Pt[n]) -> f64 { init(pts) | kernel k |> self { k.x *= k.mass }"
        f"|> {TOTAL} | reduce r |> return r.total }}",
    ),
    "a histogram": (
        1,
        flow("reduce { bins[i64[64]]  bins[clip(i64(k.x), 0, 63)] += 1 }", "r.bins[3]"),
    ),
}


@pytest.mark.parametrize("case", FULLY_FUSED)
def test_loops_fuse_and_store_nothing(explain, case):
    count, source = FULLY_FUSED[case]
    kernel = explain(source)
    assert [is_parallel(loop) for loop in kernel["loops"]] == [True] * count, kernel
    assert kernel["temporaries"] == []


def test_a_loop_names_its_ops(explain):
    (loop,) = explain(flow(f"self {{ k.x += k.v }} |> {TOTAL}", "r.total"))["loops"]
    assert loop["ops"] == ["self", "reduce"]


def test_a_note_says_why_loops_stay_apart(explain):
    kernel = explain(arrays("f64[n]", "const scale = sum(x)\n return x / scale"))
    (note,) = kernel["notes"]
    assert "line 3 does not fuse with sum on line 2" in note


def test_a_costly_array_that_two_loops_need_is_computed_once(explain):
    kernel = explain(arrays("f64", "const e = exp(sin(x))  return max(e / sum(e))"))
    assert (len(kernel["loops"]), len(kernel["temporaries"])) == (2, 1)


@pytest.mark.parametrize(
    "ops",
    [
        "reduce(exact) { s[f64]  s = s * 0.5 + k.x }",
        "scan { s[f64]  s += k.x  k.x = s }",
        "self { s += k.x } |> reduce { s[f64] }",
    ],
)
def test_ordered_ops_run_on_one_lane_and_say_so(explain, ops):
    kernel = explain(flow(ops, "r.s"))
    assert [(loop["vectorized"], loop["threaded"]) for loop in kernel["loops"]] == [(False, False)]
    assert any("order" in note for note in kernel["notes"]), kernel


def test_a_body_that_indexes_the_field_it_writes_needs_one_copy(explain):
    kernel = explain(flow("self { k.x = pts.x[(index(k) + 1) % n] }"))
    assert len(kernel["temporaries"]) == 1


def test_an_unproved_index_is_checked_by_a_loop_of_its_own(explain):
    kernel = explain(flow("self { k.x = table[i64(k.x)] }"))
    assert [is_parallel(loop) for loop in kernel["loops"]] == [True, True]
    assert kernel["temporaries"] == []


def test_a_check_that_cannot_move_ahead_of_a_write_costs_a_copy(explain):
    kernel = explain(arrays("f64", "for i in 0..t { z[i64(z[0])] += 1.0 }  return 0.0"))
    assert len(kernel["temporaries"]) == 1


def test_a_pairwise_that_accumulates_is_parallel_and_a_barrier(explain):
    before, after = "self { k.v *= 0.9 }", "self { k.x += k.v }"
    kernel = explain(flow(f"{before} |> {before} |> {PULL} |> {after} |> {TOTAL}", "r.total"))
    ops = [loop["ops"][-1] for loop in kernel["loops"]]
    assert [op for op in ops if op not in ("columns", "copy")] == ["self", "pairwise", "reduce"]
    assert all(map(is_parallel, kernel["loops"]))


def test_a_pairwise_that_reads_what_it_writes_names_the_field_and_the_line(explain):
    kernel = explain(flow("pairwise {\n const d = k.v - k.other.v\n k.v -= d }"))
    assert not any(loop["vectorized"] or loop["threaded"] for loop in kernel["loops"])
    assert any("v`" in note and "line 3" in note for note in kernel["notes"]), kernel
