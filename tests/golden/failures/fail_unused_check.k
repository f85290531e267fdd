// A check runs even if nothing uses the value.
kernel first(x: f64[n], i: i64) -> f64 {
    const unused = x[i]
    return where(true, x[0], x[i + 1])
}
print.ln("{{ first([1.0, 2.0], 1) }}")
