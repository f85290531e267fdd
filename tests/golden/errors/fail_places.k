fn clear(a: mut f64[2, 2]) -> f64 {
    a = 0.0
    return 1.0
}

var m = [[1.0, 2.0], [3.0, 4.0]]
m[0] = [clear(m), 2.0]

shape(Pt) { x: f64 }
shape(Atom) { at: Pt }
fn move(p: mut Pt, x: mut f64) { }
var atom: Atom = { at: { x: 0.0 } }
move(atom.at, atom.at.x)

init(Pt) { x: 0.0 }
| kernel k |> pairwise {
    var heavier = k
    if (k.x < k.other.x) { heavier = k.other }
    k.x += index(heavier)
    k.x += index(if (k.x > 0.0) k else k.other)
}
| computed c |> print("{{ c.x }}")
