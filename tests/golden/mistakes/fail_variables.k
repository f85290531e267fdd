shape(Pt) { x: f64, mass: f64 }

kernel f(x: f64[n], pts: Pt[n]) -> f64 {
    y = 2.0 * x
    x[0] = 1.0
    var count = 0
    cuont = 1
    count += x[0]
    const first = x(0)
    const weight = sum(pts.mas)
    const column = pts["x"]
    const p = Pt(1.0, 2.0)
}
