shape(Pt) { x: f64, v: f64 }

kernel centre(pts: mut Pt[n], steps: i64) {
    init(pts)
    | kernel k |> step(0..steps) { self { k.x += k.v } }
        |> reduce { total[f64]  total += k.x }
        |> self { k.x -= total / n }
}

kernel running(pts: mut Pt[n]) {
    init(pts)
    | kernel k |> scan { so_far[f64]  so_far += k.x  k.x = so_far }
}

kernel shift(pts: mut Pt[n]) {
    init(pts)
    | kernel k |> self { k.x = pts.x[(index(k) + 1) % n] }
}

kernel attract(pts: mut Pt[n]) {
    init(pts)
    | kernel k |> pairwise { const d = k.x - k.other.x  k.v -= d  k.other.v += d }
}

kernel collide(pts: mut Pt[n]) {
    init(pts)
    | kernel k |> pairwise { const d = k.v - k.other.v  k.v -= d  k.other.v += d }
}
