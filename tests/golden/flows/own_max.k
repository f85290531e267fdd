// A fold is known by what its names mean, and not by how they are spelled.
shape(Pt) { x: f64 }

fn max(a: f64, b: f64) -> f64 { return if (abs(a) > abs(b) and a > -inf) a else b }

init(Pt) { { x: 1.0 }, { x: -5.0 }, { x: 2.0 } }
| kernel k |> reduce { farthest[f64]  farthest = max(farthest, k.x) }
| reduce r |> print.ln("{{ r.farthest }}")
