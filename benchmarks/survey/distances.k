// Distances between two sets of points.

kernel all_distances(a: f64[m, d], b: f64[n, d]) -> f64[m, n] {
    return sqrt(sum((a[:, None] - b) ** 2, axis=-1))
}

kernel nearest_site(points: f32[m, 3], sites: f32[n, 3]) -> i64[m] {
    return argmin(sum((points[:, None] - sites) ** 2, axis=-1), axis=1)
}

kernel cosines(vectors: f32[m, n], query: f32[n]) -> f32[m] {
    return vectors @ query / sqrt(sum(vectors ** 2, axis=1) * sum(query ** 2))
}

// The output of a network of Gaussian radial basis functions.
kernel rbf(points: f32[m, d], centres: f32[n, d], weights: f32[n], gamma: f32) -> f32[m] {
    return exp(-gamma * sum((points[:, None] - centres) ** 2, axis=-1)) @ weights
}
