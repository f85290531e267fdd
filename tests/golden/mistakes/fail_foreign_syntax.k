import random
shape(Pt) { x, y: f64 }
kernel reference(x: &mut f64[n]) { }
kernel pointer(x: *f64) { }

kernel statements(x: f64[n], a: f64[m, n]) {
    const t = a.T()
    const narrow = x as f32
    const cast = (f32) x
    const part = x[1..3]
    const matrix = [1, 2; 3, 4]
    for i in 0..=n { }
    for i in 0..n step 2 { }
    p, q = q, p
    x[0], x[1] = x[1], x[0]
}

kernel slot(pts: Pt[n]) {
    init(pts) | kernel k |> reduce { total: f64 }
}
kernel exit(pts: Pt[n]) -> f64 {
    init(pts) | kernel k |> reduce { total[f64] } |> return total
}
kernel bare(pts: mut Pt[n]) {
    init(pts) | kernel k |> step(0..3) { k.x += 1.0 }
}
