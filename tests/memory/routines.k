// What the runtime computes, and the loads and stores that come nearest to the ends of an array.

kernel product<T: f32 | f64>(a: T[m, k], b: fixed T[k, n]) -> T[m, n] { return a @ b }
kernel transposed(a: f64[k, m], b: f64[n, k]) -> f64[m, n] { return a.T @ b.T }
kernel filled(a: f32[c, m, k], b: f32[k, n], total: mut f32[c, m, n]) {
    total += max(abs(a) @ (b * 2.0), 0.0)
}
kernel vectors(a: f64[m, n], x: f64[n], y: f64[m]) -> (f64[m], f64[n]) { return a @ x, y @ a }

kernel definite<T: f32 | f64>(a: fixed T[c, n, n], b: mut T[c, n, k]) -> T[c, n, n] {
    const f = cholesky(a)
    b = solve(f, b)
    return f.l
}
kernel pivoted<T: f32 | f64>(a: fixed T[n, n], b: mut T[n, k], v: T[n]) -> (T[n], i64[n], i64[3]) {
    b *= 2.0
    const f = ldlt(a, u=0.5)
    b = solve(f, b)
    return solve(f, v), f.perm, inertia(f)
}

kernel pieces(x: f64[...], y: mut u8[...], z: i16[...]) -> f32[...] {
    y += u8(z)
    return f32(x)
}
kernel strides(x: f32[n]) -> (f32, f32, f32[n]) { return sum(x[::3]), max(x[1::2] + 1.0), x[::-1] }
kernel gather(x: f64[n], at: i32[m]) -> f64[m] { return x[at % i32(n)] }
kernel smooth(u: mut f32[h, w], steps: i64) {
    for _ in 0..steps { u[1:-1, 1:-1] = 0.5 * (u[:-2, 1:-1] + u[1:-1, 2:]) }
}
