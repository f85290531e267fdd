import "common.k"

fn f(x: f64) -> f64 { return x + 1.0 }

kernel move(pts: mut Pt[n]) { pts.x = f(pts.x) }

kernel wave(x: f64[...]) -> f64[...] { return sin(x) / sum(x * x) }
