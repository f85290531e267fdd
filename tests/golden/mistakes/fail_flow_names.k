shape(Pt) { x: f64, mass: f64 }

kernel undeclared(pts: Pt[n]) -> f64 {
    init(pts)
    | kernel k |> reduce { total += k.x }
    | reduce r |> return r.total
}

kernel unqualified(pts: mut Pt[n]) -> f64 {
    init(pts)
    | kernel k |> self { self.x += 1.0  x = 1.0 }
        |> reduce { total[f64]  total += mass }
    | reduce r |> return total
}

kernel near_misses(pts: mut Pt[n]) -> f64 {
    init(pts)
    | kernel k |> self { pts.x += 1.0  k.x += k.index  k.x += i }
        |> reduce { total[f64]  totl += k.x }
    init(Pt) | kernel k |> self { k.x += 1.0 }
    return total
}
