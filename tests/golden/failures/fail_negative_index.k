kernel before(x: f64[n], i: i64) -> f64 { return x[i - 1] }
print.ln("{{ before([1.0, 2.0, 3.0], 0) }}")
