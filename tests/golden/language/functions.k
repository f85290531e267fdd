// Declarations may come after their use.
print.ln("{{ twice(f32(0.1)) }} {{ twice(0.1) }} {{ twice(i16(3)) }} {{ twice(i32(16777217)) }}")
fn twice<T: f32 | f64>(x: T) -> T { return x + x }

const scale = 3
const offset: f32 = 0.5
kernel affine(x: f32[...]) -> f32[...] { return x * scale + offset }
print.ln("{{ affine([1.0, 2.0]) }} {{ affine([[1.0], [2.0]]) }} {{ affine(1.0) }}")

kernel halves(x: f64[2 * n], y: f64[n]) -> f64[n + 1] { return full(sum(x) - sum(y), [n + 1]) }
kernel ramp(count: i64) -> i64[div(count, 2)] { return arange(div(count, 2)) }
print.ln("{{ halves([1.0, 2.0, 3.0, 4.0], [1.0, 1.0]) }} {{ ramp(7) }}")

kernel weigh(x: f64[..., n], w: fixed f64[n]) -> f64 { return sum(x) * sum(w) / n }
print.ln("{{ weigh([[1.0, 2.0], [3.0, 4.0]], [0.5, 1.5]) }}")

fn bump(counter: mut i64, by_how_much: i64) { counter += by_how_much }
var counter = 1
bump(counter, 2)
bump(counter, by_how_much = 4)
print.ln("{{ counter }}")

// A fn replaces the builtin of its name.
fn sign(x: f64) -> f64 { return if (x < 0.0) -1.0 else 1.0 }
print.ln("{{ sign(0.0) }}")

// Given arrays for scalars, a fn runs once per element.
fn escape(re: f64, im: f64) -> i64 {
    var x = 0.0
    var y = 0.0
    for i in 0..50 {
        if (x * x + y * y > 4.0) { return i }
        const next = x * x - y * y + re
        y = 2.0 * x * y + im
        x = next
    }
    return 50
}
print.ln("{{ escape([0.0, 1.0, 3.0, -1.0, 0.5], 0.0) }}")

fn sparse_row(i: i64, starts: i64[m], columns: i64[k], values: f64[k], x: f64[n]) -> f64 {
    var total = 0.0
    for at in starts[i]..starts[i + 1] { total += values[at] * x[columns[at]] }
    return total
}
print.ln("{{ sparse_row(arange(3), [0, 2, 2, 3], [0, 2, 1], [1.0, 2.0, 3.0], [10.0, 20.0, 30.0]) }}")

fn split(x: i64) -> (tens: i64, ones: i64) { return div(x, 10), x % 10 }
const tens, ones = split([42, 7, 90],)
print.ln("{{ tens }} {{ ones }}")

fastmath kernel dot(a: f64[n], b: f64[n]) -> f64 { return sum(a * b) }
kernel length(a: f64[n]) -> f64 { return sqrt(dot(a, a)) }
print.ln("{{ length([3.0, 4.0]) }}")
