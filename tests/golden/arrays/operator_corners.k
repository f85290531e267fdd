// Integers serve as weights, and one array of them is the same weights wherever it is named.
fn adjoint(w: i64[n], x: f64[n]) -> f64[n] {
    const A = weighted(identity(n), domain=w)
    return (A + weighted(diag(x), domain=w)).H @ x
}
var w = [2, 4]
print.ln("{{ adjoint(w, [1.0, 3.0]) }}")

// An operator that nothing applies needs fns that suit only one type.
fn narrow(v: f32[n]) -> f32[n] { return 2.0 * v }
fn wide(v: f64[n]) -> f64[n] { return 2.0 * v }
const Narrow = matfree(2, 2, narrow, narrow)
const Wide = matfree(2, 2, wide, wide)
