kernel root(x: f64) -> f64 {
    require(x >= 0.0, "x must not be negative (100% \"sure\")")
    return sqrt(x)
}
print.ln("{{ root(4.0) }}")
print.ln("{{ root(-4.0) }}")
