shape(Pt) { x: f64, mass: f64 }
kernel grow(pts: mut Pt[n], steps: i64) -> f64 {
    init(pts)
    | kernel k |> step(0..steps) {
        self { k.mass += k.mass * 1.0e-12 }
        |> reduce { pts[f64]  pts += k.mass }
    }
    | reduce r |> return r.total
}
