// Masks from comparisons of every width meet each other, and are carried through loops.
shape(Row) { wide: f64, whole: u64, byte: i8, kept: bool }

init(Row, i in 0..5) { wide: i - 2, whole: u64(i), byte: i8(3 - i), kept: false }
| kernel k |> self {
    k.kept = k.wide > 0.0 and k.whole != 4 or k.byte == 3
    for _ in 0..index(k) { k.kept = k.kept != (k.whole < 3) }
}
| computed c |> print.ln("{{ c.kept }}")
