shape(Pt) { x: f64, mass: f64 }

init(Pt) { x: 0, mass: 1 } | computed c |> print.ln("{{ c.len }} {{ c[0].mass }}")

// With no branch, nothing happens.
init(Pt) { x: 0, mass: 1 }

init(Pt, i in 3..6) { x: f64(i), mass: 1.0 }
| kernel k |> self { k.mass += index(k) }
| computed c |> { const last = c[-1]  print.ln("{{ c.x }} {{ c.mass }} {{ last.x }}") }

init(Pt, i in 4..2) { x: f64(i), mass: 1.0 }
| kernel k |> reduce { count[i64]  count += 1 }
| reduce r |> print("empty: ") |> print.ln("{{ r.count }}")

kernel line(count: i64) -> Pt[count] {
    init(Pt, i in 0..count) { x: i, mass: 1 } | computed c |> return c
}

// A constant is copied, and a `var` is written in place.
const fixed_points = line(3)
init(fixed_points) | kernel k |> self { k.x += 10.0 } | computed c |> print.ln("{{ c.x }} {{ fixed_points.x }}")

var moving = line(3)
for round in 1..4 {
    if (round != 2) {
        init(moving) | kernel k |> self { k.x += round }
    }
}
print.ln("{{ moving.x }}")
