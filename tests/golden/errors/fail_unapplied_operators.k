kernel unused(x: f64[n]) {
    const A = matfree(n, n, fn(v) { return v * missing }, fn(v) { return v })
}

kernel absorbed(x: f64[n]) -> f64[n] {
    return 0 * matfree(n, n, fn(v) { return v }, fn(v) { return v[1:] }) @ x
}
