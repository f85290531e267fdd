// Computations that NPBench and PolyBench also time.

kernel atax(a: f64[m, n], x: f64[n]) -> f64[n] {
    return (a @ x) @ a
}

kernel gemver(a: mut f64[n, n], u: f64[2, n], v: f64[2, n], y: f64[n], z: f64[n]) -> f64[n] {
    a += u[0, :, None] * v[0] + u[1, :, None] * v[1]
    const x = 1.2 * (y @ a) + z
    return 1.5 * (a @ x)
}

kernel covariance(data: f64[m, n]) -> f64[n, n] {
    const centred = data - mean(data, axis=0)
    return centred.T @ centred / (m - 1)
}

kernel floyd_warshall(edges: i32[n, n]) -> i32[n, n] {
    var path = edges
    for k in 0..n {
        path = min(path, path[:, k, None] + path[k])
    }
    return path
}

kernel arc_distance(theta1: f64[n], phi1: f64[n], theta2: f64[n], phi2: f64[n]) -> f64[n] {
    const t = sin((theta2 - theta1) / 2.0) ** 2
        + cos(theta1) * cos(theta2) * sin((phi2 - phi1) / 2.0) ** 2
    return 2.0 * atan2(sqrt(t), sqrt(1.0 - t))
}

kernel go_fast(a: f64[n, n]) -> f64[n, n] {
    return a + sum(tanh(a[arange(n), arange(n)]))
}

kernel gesummv(a: f64[m, n], b: f64[m, n], x: f64[n]) -> f64[m] {
    return 1.5 * (a @ x) + 1.2 * (b @ x)
}

kernel bicg(a: f64[m, n], p: f64[n], r: f64[m]) -> (s: f64[n], q: f64[m]) {
    return r @ a, a @ p
}

kernel compute(x: i64[m, n], y: i64[m, n], a: i64, b: i64, c: i64) -> i64[m, n] {
    return clip(x, 2, 10) * a + y * b + c
}
