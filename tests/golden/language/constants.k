// A constant that takes a whole array to compute can be used in per-element code.
const squares = arange(1000) ** 2
const total = sum(squares)

fn rest(i: i64) -> i64 { return total - squares[i] }
kernel rests(at: i64[n]) -> i64[n] { return rest(at) }
print.ln("{{ rests([0, 999]) }}")

shape(Cell) { v: i64 }
kernel look_up(cells: Cell[n]) -> i64[n] {
    init(cells) | kernel k |> self { k.v = squares[k.v] + total } | computed c |> return c.v
}
init(Cell, i in 2..4) { v: i } | computed c |> print.ln("{{ look_up(c) }}")
