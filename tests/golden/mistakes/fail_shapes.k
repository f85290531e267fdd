kernel two_names(a: f64[m], b: f64[n]) -> f64[m] { return a + b }
kernel shifted(x: f64[n]) -> f64[n] { return x[1:] - x }
kernel rows(a: f64[m, n]) -> f64[m, n] { return a / sum(a, axis=1) }
kernel crossed(a: f64[m, n], b: f64[n, m]) -> f64[m, n] { return a + b }
kernel to_scalar(x: f64[n]) -> f64 { return x * x }
kernel to_array(x: f64[n]) -> f64[n] { return sum(x) }
kernel fewer(a: f64[m, n]) -> f64[n] { return a }
kernel more(a: f64[m, n], x: f64[n]) -> f64[m, n] { return x }
kernel shorter(x: f64[n]) -> f64[n] { return x[1:] }
