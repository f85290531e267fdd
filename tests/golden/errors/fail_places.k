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
