shape(Pt) { x: f64 }
kernel a(x: f64) -> f32 { return x }
kernel b(x: u64, y: i64) -> f64 { return x + y }
kernel c(x: u8) -> u8 { return x + 256 }
kernel d() -> i64 { return 2 ** 64 }
kernel e(x: f64) -> f64 { return x << 1 }
kernel f(x: i64) -> i64 { return x ** -1 }
kernel g(x: i64) -> bool { return x and true }
kernel h(x: i64) { if (x) { } }
kernel i(x: f64[n]) { if (x > 0.0) { } }
kernel j(pts: Pt[n]) -> f64 { return sum(pts) }
kernel k(x: f64[n]) -> Pt[n] { return x }
kernel l() -> f64 { return "one" }
kernel m() { var count = 0  count += 0.5 }
kernel n(x: i32) -> i32 { var y = x  y /= 2  return y }
