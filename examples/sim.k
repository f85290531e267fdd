// examples/sim.k
shape(Pt) { x: f64, mass: f64 }

kernel drift(pts: mut Pt[n], dx: f64) -> f64 {
    init(pts)
    | kernel k |> self { k.x += dx }
        |> reduce { moment[f64]  moment += k.mass * k.x }    // one loop with the line above
    | reduce r |> return r.moment
}

kernel normalize(x: f64[...]) -> f64[...] {
    return x / sqrt(sum(x * x))    // two loops, no temporary
}

kernel layer(x: f32[m, k], w: fixed f32[k, n], bias: fixed f32[n]) -> f32[m, n] {
    return max(x @ w + bias, 0.0)    // one tiled product
}
