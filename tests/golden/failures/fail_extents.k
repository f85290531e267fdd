kernel dot(a: f64[n], b: f64[n]) -> f64 { return sum(a * b) }
for count in 2..4 { print.ln("{{ dot([1.0, 2.0], full(1.0, [count])) }}") }
