// Products of tall and skinny matrices.

kernel cross_products(a: f64[n, p], b: f64[n, q]) -> f64[p, q] {
    return a.T @ b
}

kernel project(points: f32[n, d], basis: f32[d, k]) -> f32[n, k] {
    return points @ basis
}

// The diagonal of a regression's hat matrix, given the inverse of `x.T @ x`.
kernel leverages(x: f64[n, d], inverse: f64[d, d]) -> f64[n] {
    return sum((x @ inverse) * x, axis=1)
}
