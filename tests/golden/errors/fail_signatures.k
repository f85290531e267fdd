shape(Pt) { x: f64 }
kernel a(p: Pt) -> f64 { return p.x }
kernel b(x: mut f64) { x = 1.0 }
kernel c(x: f64, x: f64) { }
kernel d(x: f64[n]) -> f64[...] { return x }
kernel e(x: f64[n], t: f64) -> f64[i64(t)] { return x }
kernel f(x: f64[-1]) { }
kernel g<T: f32 | Pt>(x: T) { }
kernel h(x: Point[n]) { }
kernel i(x: f64[n]) -> f64[m] { return x }
