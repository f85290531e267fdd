kernel at(x: f64[n], i: i64) -> f64 { return x[i] }
print.ln("{{ at([1.0, 2.0, 3.0], 2) }}")
print.ln("{{ at([1.0, 2.0, 3.0], 3) }}")
print.ln("not reached")
