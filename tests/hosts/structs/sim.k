import "host.h"

shape(Spot) { u: f32, v: f64 }
shape(Cell) { flag: bool, corner: Spot[2], weights: f64[2, 3], centre: Spot }

kernel atoms(items: mut Particle[n]) -> i64 {
    init(items)
    | kernel k |> self {
        if (k.alive) {
            k.trail[1].x = k.trail[0].x
            k.trail[0].x = k.at.x
            k.at.x += f32(k.velocity[2]) * f32(k.sign)
            k.velocity *= 0.5
            k.grid[1, 0] += k.grid[0, 1]
        }
        k.alive = k.phase == 1
        k.phase = 2
    }
    |> reduce { left[i64]  if (k.alive) { left += 1 } }
    | reduce r |> return r.left
}

kernel handles(items: mut Handle[n]) {
    init(items) | kernel k |> step(0..3) { self { k.x += k.mass  k.mass *= 0.5 } }
}

kernel attract(items: mut Handle[n]) {
    init(items) | kernel k |> pairwise { k.x += k.other.mass  k.other.x -= k.mass }
}

kernel padded(items: mut Padded[n]) {
    items.y = items.x * 2.0
}

kernel packets(items: mut Packet[n]) {
    init(items) | kernel k |> self { k.value += f64(k.count)  k.count += 1 }
}

kernel derived(items: mut Derived[n]) {
    init(items) | kernel k |> self { k.weight *= f32(k.id) }
}

kernel cells(items: mut Cell[n]) -> f64 {
    init(items)
    | kernel k |> self {
        k.centre.v = k.corner[0].v + k.corner[1].v
        if (k.flag) { k.weights[1, 2] += k.centre.u }
    }
    return sum(items.weights)
}

kernel centres(items: Cell[n]) -> Spot[n] {
    init(Spot, i in 0..n) { u: items[i].centre.u, v: items.weights[i, 0, 1] }
    | computed c |> return c
}
