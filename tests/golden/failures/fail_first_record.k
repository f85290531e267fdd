// The first op to fail gives the message, and within it the first record.
shape(Link) { near: i64, far: i64, value: f64 }
const table = [1.0, 2.0]
init(Link) { { near: 0, far: 9, value: 0 }, { near: 7, far: 0, value: 0 }, { near: 8, far: 0, value: 0 } }
| kernel k |> self { k.value = table[k.near] }
    |> self { k.value += table[k.far] }
| computed c |> print.ln("{{ c.value }}")
