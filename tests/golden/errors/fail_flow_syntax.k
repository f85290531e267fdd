shape(Pt) { x: f64 }
fn a(pts: mut Pt[n]) { init(pts) | kernel k |> step(0..3) }
fn b(pts: mut Pt[n]) { init(pts) | kernel k |> self { total[f64] } }
fn c(pts: mut Pt[n]) { init(pts) | computed c |> return | computed d |> return }
fn d(pts: mut Pt[n]) { init(pts) | kernel k |> map { k.x = 1.0 } }
fn e(pts: mut Pt[n]) { init(pts) | each k |> self { k.x = 1.0 } }
