const limit = 3
fn pair() -> (f64, f64) { return 1.0, 2.0 }
fn nothing() { }
kernel a(x: f64) { x = 1.0 }
kernel b(x: f64[n]) { x[0] = 1.0 }
kernel c() { const y = 1  y = 2 }
kernel d() { limit = 4 }
kernel e() { for i in 0..3 { i += 1 } }
kernel f(stride: i64) { for i in 0..3 by stride { } }
kernel g() { break }
kernel h(x: f64) -> f64 { if (x > 0.0) { return x } }
kernel i(x: f64) -> f64 { return x, x }
kernel j() { const p, q, r = pair() }
kernel k() { const y = nothing() }
kernel l(x: f64) { sqrt(x) }
kernel m(x: f64) { print.ln("{{ x }}") }
kernel n(x: f64) { require(x > 0.0, x) }
return 1
