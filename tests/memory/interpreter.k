shape(Pt) { x: f64, y: f64 }

kernel f(a: fixed f64[n], pts: Pt[n], s: f64) -> (scaled: f64[n], total: f32, same: Pt[n]) {
    return a * s, f32(sum(a)), pts
}
