kernel a(x: f64[m, n]) -> f64[n] { return sum(x, axis = 0) }
kernel b(x: f64[n, n]) -> f64[n, n] { return x @ x }
kernel c(x: f64[n], at: i64[m]) -> f64[m] { return x[at] }
kernel d(x: f64[m, n], y: f64[n]) -> f64[m, n] { return x + y }
kernel e(x: mut f64[m, n], y: f64[n]) { x[0] = y }
