// Its manifest has a plan, nested records, a type variable and named results.
shape(At) { x: f32[2] }
shape(Pt) { mass: f64, at: At }

kernel weigh(pts: fixed Pt[n], scale: f64) -> (total: f64, each: f64[n]) {
    return sum(pts.mass), pts.mass * scale
}

kernel twice<T: f32 | f64>(x: T) -> T { return x + x }
