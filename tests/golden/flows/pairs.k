shape(Cell) { v: i64, seen: i64 }

kernel cells(v: i64[n]) -> Cell[n] {
    init(Cell, i in 0..n) { v: v[i], seen: 0 } | computed c |> return c
}
const data = cells([3, 1, 4, 2])

// Each record lists the others, in the order in which it meets them.
init(data)
| kernel k |> pairwise {
    k.seen = k.seen * 10 + k.other.v
    k.other.seen = k.other.seen * 10 + k.v
}
| computed c |> print.ln("{{ c.seen }}")

// Both records are written in place, so this sorts.
init(data)
| kernel k |> pairwise {
    if (k.other.v < k.v) { const lower = k.other.v  k.other.v = k.v  k.v = lower }
}
| computed c |> print.ln("{{ c.v }}")

// Ranks, by accumulation.
init(data)
| kernel k |> pairwise { if (k.v > k.other.v) { k.seen += 1 } else { k.other.seen += 1 } }
| computed c |> print.ln("{{ c.seen }}")

init(data)
| kernel k |> reduce(pairs) {
    inversions[i64]  gaps[i64[4]]  reach[i64]
    if (k.v > k.other.v) { inversions += 1 }
    gaps[abs(k.v - k.other.v)] += 1
    reach += index(k.other) - index(k)
}
| reduce r |> print.ln("{{ r.inversions }} {{ r.gaps }} {{ r.reach }}")

// A later op reads a histogram.
init(data)
| kernel k |> reduce { counts[i64[64]]  counts[div(k.v, 2)] += 1 }
    |> self { k.seen = counts[div(k.v, 2)] }
| computed c |> print.ln("{{ c.seen }}")
