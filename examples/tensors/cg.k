// Conjugate gradients for A x = b, where A is symmetric, positive definite and in CSR form:
// starts, columns and values are SciPy's indptr, indices and data.

// Row i of A times x. Called with arange(n) for i, it gives all of A @ x.
fn row(i: i64, starts: i32[n + 1], columns: i32[nnz], values: f64[nnz], x: f64[n]) -> f64 {
    var total = 0.0
    for j in starts[i]..starts[i + 1] {
        total += values[j] * x[columns[j]]
    }
    return total
}

// Stops after `limit` steps, or once the residual is within `tolerance` of b's length.
kernel cg(
    starts: i32[n + 1], columns: i32[nnz], values: f64[nnz], b: f64[n], tolerance: f64, limit: i64,
) -> (solution: f64[n], steps: i64) {
    var x = zeros(f64, [n])
    var r = b
    var p = b
    var rr = sum(b * b)
    var taken = 0
    const enough = tolerance * tolerance * rr
    for t in 0..limit {
        if (rr <= enough) { break }
        const ap = row(arange(n), starts, columns, values, p)
        const alpha = rr / sum(p * ap)
        x += alpha * p
        r -= alpha * ap
        const next = sum(r * r)
        p = r + next / rr * p
        rr = next
        taken += 1
    }
    return x, taken
}
