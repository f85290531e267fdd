shape(Pt) { x: f64, mass: f64 }
kernel a() { const p = { x: 0.0, mass: 1.0 } }
kernel b() { const p: Pt = { x: 0.0 } }
kernel c() { const p: Pt = { x: 0.0, x: 1.0, mass: 1.0 } }
kernel d() { const p: Pt = { x: 0.0, mas: 1.0 } }
kernel e(pts: Pt[n]) -> f64 { return sum(pts.velocity) }
kernel f(pts: mut Pt[n]) { pts.len = 3 }
