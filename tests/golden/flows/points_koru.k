import std/kernel
import std/io

std/kernel:shape(Pt) { x: f64, mass: f64 }

std/kernel:init(Pt) {
    { x: 0.0, mass: 1.0 },
    { x: 1.0, mass: 2.0 },
}
| kernel k |> std/kernel:self { k.x += 1.0; }
    |> std/kernel:reduce {
        total[f64]
        count[i32]
        total += k.x;
        count += 1;
    }
| reduce r |> std/io:print.blk {
    total={{ r.total:f }} count={{ r.count:d }}
}
