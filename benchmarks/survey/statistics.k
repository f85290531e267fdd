// Statistics along either axis of a table.

kernel column_scores(x: f64[m, n]) -> f64[m, n] {
    const centred = x - mean(x, axis=0)
    return centred / sqrt(mean(centred ** 2, axis=0))
}

kernel row_summary(x: f32[m, n]) -> (low: f32[m], high: f32[m], centre: f32[m], variance: f32[m]) {
    const centre = mean(x, axis=1)
    return min(x, axis=1), max(x, axis=1), centre, mean((x - centre[:, None]) ** 2, axis=1)
}

// Of each column with `y`.
kernel correlations(x: f64[m, n], y: f64[m]) -> f64[n] {
    const dx = x - mean(x, axis=0)
    const dy = y - mean(y)
    return sum(dx * dy[:, None], axis=0) / sqrt(sum(dx ** 2, axis=0) * sum(dy ** 2))
}

// Pearson's test of whether the rows and the columns of a table are independent.
kernel chi_square(observed: f64[m, n]) -> f64 {
    const rows = sum(observed, axis=1)
    const expected = rows[:, None] * sum(observed, axis=0) / sum(rows)
    return sum((observed - expected) ** 2 / expected)
}
