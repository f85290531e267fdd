shape(Empty) { }
shape(Twice) { x: f64, x: f64 }
shape(Ring) { next: Ring }
shape(Flat) { x: f64[0] }
shape(Open) { x: f64[...] }
shape(Typo) { x: double }
