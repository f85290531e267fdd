init(pts) |> self { k.x += 1.0 }
init(pts) | kernel k |> self { k.x += 1.0 } | self { k.x += 1.0 }
init(pts) | kernel k |> step(10) { self { k.x += 1.0 } }
