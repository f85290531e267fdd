// Products of tall and skinny matrices.

kernel cross_products(a: f64[n, p], b: f64[n, q]) -> f64[p, q] {
    return a.T @ b
}

kernel project(points: f32[n, d], basis: f32[d, k]) -> f32[n, k] {
    return points @ basis
}
