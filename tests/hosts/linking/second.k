import "common.k"

fn f(x: f64) -> f64 { return x * 10.0 }

kernel move(pts: mut Pt[n]) { pts.x = f(pts.x) }

// Subnormal arguments and results, in every worker.
kernel shrink(x: f64[n]) -> f64[n] { return x * 0.25 / 3.0 }
