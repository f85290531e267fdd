shape(Pt) { x: f64, mass: f32 }
shape(Atom) { pos: f64[3], at: Pt, id: u8, }

fn heavier(p: Pt, factor: f32) -> Pt { return { x: p.x, mass: p.mass * factor } }

var p: Pt = { mass: 2.0, x: 1.0 }
const q = p
p.x += 4.0
p = heavier(p, 1.5)
print.ln("{{ p.x }} {{ p.mass }} {{ q.x }}")

kernel make(count: i64) -> Atom[count] {
    init(Atom, i in 0..count) { pos: [1.0, 2.0, 3.0] * i, at: { x: i, mass: 0.5 }, id: u8(i + 254) }
    | computed c |> return c
}

kernel edit(atoms: mut Atom[n]) {
    atoms[0].at.x = 9.0
    atoms[1].pos[2] = -1.0
    atoms[2].at = atoms[0].at
    atoms.at.mass *= 4.0
    atoms.id += 1
}

var atoms = make(3)
const untouched = atoms
edit(atoms)
print.ln("{{ atoms.len }} {{ atoms.pos }} {{ atoms.at.x }} {{ atoms.at.mass }} {{ atoms.id }}")
print.ln("{{ untouched.at.x }} {{ untouched[1].pos }} {{ sum(untouched.pos) }}")

atoms[0] = atoms[1]
print.ln("{{ atoms[0].pos }} {{ atoms.id }}")
