kernel lowest(x: f64[n]) -> f64 { return min(x) }
print.ln("{{ lowest(zeros(f64, [0])) }}")
