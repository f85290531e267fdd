import std/kernel
import std/io

const { rate: 0.5, steps: 3[i32] }

std/kernel:shape(Cell) { v: f64 }

// The first op runs before the steps and the last after them: (v + 1) * 2^3 - 1.
std/kernel:init(Cell) { { v: 0.0 }, { v: 3.0 } }
| kernel k |> std/kernel:self { k.v += 1.0 }
    |> std/kernel:step(0..steps)
    |> std/kernel:self { k.v -= 1.0 }
    | step |> std/kernel:self { k.v *= 4.0 } |> std/kernel:self { k.v *= rate }
| computed c |> std/io:print.ln("{{ c[0].v:f }} {{ c[1].v:f }}")
    |> std/io:print.ln("{{ @sqrt(c[0].v + 2.0):d:.9 }} {{ @as(f32, steps) / 2 }} {{ @max(1, 2) }}")
