kernel a(x: f64[m], y: f64[n]) -> f64[m] { return x + y }
kernel b(x: f64[3]) -> f64 { return x[3] }
kernel c(x: f64[n]) -> f64 { return x[0, 0] }
kernel d(x: f64[n]) -> f64 { return x[n / 2] }
kernel e(x: f64[...]) -> f64 { return x[0] }
kernel f() -> f64 { return sum([]) }
kernel g() -> f64 { return sum([[1.0], [1.0, 2.0]]) }
kernel h(x: f64[n]) -> f64 { return x }
kernel i(x: f64[n]) -> f64 { return x.size }
kernel j() -> f64 { return sum(zeros(3, [3])) + sum(full([1.0], [3])) }
kernel k(x: f64[m], y: f64[n], c: bool) -> f64 { return sum(if (c) x else y) }
