// Gaussian-process regression. The observations are `fixed`, so a plan builds their covariance,
// factors it and solves for the weights once. A prediction then takes one triangular solve.

fn covariance(a: f64[n, d], b: f64[m, d], scale: f64) -> f64[n, m] {
    const distances = sum((a[:, None] - b[None]) ** 2, axis=-1)
    return exp(distances / (-2.0 * scale * scale))
}

fn with_noise(x: f64[n, d], scale: f64, noise: f64) -> f64[n, n] {
    return covariance(x, x, scale) + where(arange(n)[:, None] == arange(n), noise * noise, 0.0)
}

kernel predict(
    x: fixed f64[n, d], y: fixed f64[n], scale: fixed f64, noise: fixed f64, at: f64[m, d],
) -> (mean: f64[m], variance: f64[m]) {
    const f = cholesky(with_noise(x, scale, noise))
    const weights = solve(f, y)
    const between = covariance(x, at, scale)
    const explained = solve(f.l, between)
    return weights @ between, 1.0 - sum(explained * explained, axis=0)
}

// How well a scale and a level of noise explain the observations.
kernel log_likelihood(x: f64[n, d], y: f64[n], scale: f64, noise: f64) -> f64 {
    const f = cholesky(with_noise(x, scale, noise))
    const z = solve(f.l, y)
    return -0.5 * sum(z * z) - sum(log(f.l[arange(n), arange(n)])) - 0.5 * n * log(2.0 * pi)
}
