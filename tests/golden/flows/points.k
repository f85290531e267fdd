shape(Pt) { x: f64, mass: f64 }

init(Pt) { { x: 0.0, mass: 1.0 }, { x: 1.0, mass: 2.0 } }
| kernel k |> self { k.x += 1.0 }
    |> reduce { total[f64]  count[i32]  total += k.x  count += 1 }
| reduce r |> print.ln("total={{ r.total:f }} count={{ r.count:d }}")
