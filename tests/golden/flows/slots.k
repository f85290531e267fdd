shape(Cell) { v: f64 }

kernel cells(v: f64[n]) -> Cell[n] { init(Cell, i in 0..n) { v: v[i] } | computed c |> return c }
const data = cells([2.0, -1.0, 4.0, 3.0])

// Each slot starts at the identity of its fold, unless it has a start.
init(data)
| kernel k |> reduce {
    total[f64] = 100.0  product[f64]  low[f64]  high[i8]  every[bool]  some[bool]  balance[i64]
    total += k.v
    product *= k.v
    low = min(low, k.v)
    high = max(high, i8(k.v) - 10)
    every = every and k.v > -5.0
    some = some or k.v > 5.0
    if (k.v > 0.0) { balance += 1 } else { balance -= 1 }
}
| reduce r |> print.ln("{{ r.total }} {{ r.product }} {{ r.low }} {{ r.high }} {{ r.every }} {{ r.some }} {{ r.balance }}")

// A later op reads a slot.
init(data)
| kernel k |> reduce { total[f64]  total += k.v } |> self { k.v /= total }
| computed c |> print.ln("{{ c.v }}")

// Slots accumulate across steps.
init(data)
| kernel k |> step(t in 1..4) { self { k.v += t } |> reduce { total[f64]  total += k.v } }
| reduce r |> print.ln("{{ r.total }}")

// Each step sees the total so far.
init(data)
| kernel k |> step(0..2) { reduce { total[f64]  total += k.v } |> self { k.v += total } }
| computed c |> print.ln("{{ c.v }}")

init(data)
| kernel k |> reduce(exact) { horner[f64]  horner = horner * 10.0 + k.v }
| reduce r |> print.ln("{{ r.horner }}")

// A scan's slots restart on every pass.
init(data)
| kernel k |> step(0..2) { scan { running[f64]  running += k.v  k.v = running } }
| computed c |> print.ln("{{ c.v }}")

// `self` updates a slot that a later op declares.
init(data)
| kernel k |> self { if (k.v < 0.0) { k.v = 0.0  clamped += 1 } }
    |> reduce { clamped[i64]  total[f64]  total += k.v }
| reduce r |> print.ln("{{ r.clamped }} {{ r.total }}")
