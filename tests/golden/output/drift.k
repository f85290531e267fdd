shape(Pt) { x: f64, mass: f64 }

// Moves every point, and gives the total of their positions.
kernel drift(pts: mut Pt[n], dx: f64) -> (total: f64) {
    init(pts)
    | kernel k |> self { k.x += dx } |> reduce { total[f64]  total += k.x }
    | reduce r |> return r.total
}
