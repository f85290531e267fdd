// Histograms, and other tables that the data index.

kernel byte_counts(image: u8[h, w]) -> i64[256] {
    return scatter_add(zeros(i64, [256]), image, 1)
}

// The weight in each cell of a grid over the unit square.
kernel density(x: f64[n], y: f64[n], weights: f64[n], bins: i64) -> f64[bins, bins] {
    const row = clip(i64(x * f64(bins)), 0, bins - 1)
    const column = clip(i64(y * f64(bins)), 0, bins - 1)
    const cells = scatter_add(zeros(f64, [bins * bins]), row * bins + column, weights)
    return reshape(cells, [bins, bins])
}

// Between the points of a table over the unit interval.
kernel interpolate(x: f64[n], table: f64[m]) -> f64[n] {
    const at = x * (m - 1)
    const i = clip(i64(at), 0, m - 2)
    return table[i] + (at - f64(i)) * (table[i + 1] - table[i])
}

// A histogram of each column over the unit interval.
kernel feature_counts(x: f32[m, n], bins: i64) -> i64[n, bins] {
    const bin = clip(i64(x * f32(bins)), 0, bins - 1)
    return reshape(scatter_add(zeros(i64, [n * bins]), arange(n) * bins + bin, 1), [n, bins])
}
