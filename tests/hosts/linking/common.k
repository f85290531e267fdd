shape(Pt) { x: f64, mass: f64 }
