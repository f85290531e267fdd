// The subscripts of a place are evaluated once, and no change that a call makes is lost.
shape(Pt) { x: i64 }

fn next(c: mut i64) -> i64 {
    c += 1
    return c - 1
}
fn both(i: mut i64, v: mut f64) {
    i += 1
    v = 7.0
}
fn bump(v: mut f64) { v += 1.0 }
fn clear(a: mut f64[n]) -> i64 {
    a = 0.0
    return 1
}
fn add(total: mut i64, term: i64) { total += term }

var x = [0.0, 10.0, 20.0, 30.0]
var c = 0
x[next(c)] += 1.0
print.ln("{{ x }} {{ c }}")
bump(x[next(c)])
print.ln("{{ x }} {{ c }}")
both(c, x[c])
print.ln("{{ x }} {{ c }}")
x[next(c):] *= 2.0
print.ln("{{ x }} {{ c }}")
x[clear(x)] = 5.0
print.ln("{{ x }}")
add(c, next(c))
print.ln("{{ c }}")

init(Pt, i in 0..3) { x: i }
| kernel k |> reduce {
    bins[i64[10]]
    var at = k.x
    bins[next(at)] += at
}
| reduce r |> print.ln("{{ r.bins }}")

var pts: Pt[3] = [{ x: 1 }, { x: 10 }, { x: 20 }]
init(pts[pts[0].x - 1:pts[0].x]) | kernel k |> self { k.x += 1 } |> self { k.x += 1 }
print.ln("{{ pts.x }}")

// A literal is a right side like any other, so it comes before its target.
fn clear_matrix(a: mut f64[2, 2]) -> f64 {
    a = 0.0
    return 1.0
}
fn clear_points(p: mut Pt[n]) -> i64 {
    p.x = 0
    return 7
}
var m = [[1.0, 2.0], [3.0, 4.0]]
m[0] = [clear_matrix(m), 2.0]
pts[1] = { x: clear_points(pts) }
print.ln("{{ m }} {{ pts.x }}")
c = 0
m[next(c) - 1] = [f64(next(c)), 5.0]
pts[:2] = [{ x: clear_points(pts) }, { x: c }]
print.ln("{{ m }} {{ pts.x }}")
