shape(Cell) { v: f64 }
shape(Atom) { pos: f64[3], vel: f64[3], cell: Cell }

// `cells.v[j]` is the value from before the op.
kernel rotate(cells: mut Cell[n], steps: i64) {
    init(cells) | kernel k |> step(0..steps) { self { k.v = cells.v[(index(k) - 1) % n] } }
}

init(Cell, i in 0..11) { v: i }
| computed c |> {
    var cells = c
    rotate(cells, 3)
    print.ln("{{ cells.v }}")
}

fn speed(a: Atom) -> f64 { return sqrt(sum(a.vel * a.vel)) }

const table = [10.0, 20.0, 30.0]
init(Atom, i in 0..3) { pos: [0.0, 1.0, 2.0], vel: [3.0, 4.0, 0.0] * i, cell: { v: 0.0 } }
| kernel k |> self {
    k.pos += k.vel * 0.5
    for axis in 0..index(k) + 1 { k.cell.v += k.pos[axis] }
    k.cell.v += speed(k) + table[clip(index(k) + 1, 0, 2)]
}
| computed c |> print.ln("{{ c.pos }} {{ c.cell.v }}")
