shape(Pt) { x: f64 }
kernel a(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64]  s = s * 0.5 + k.x } }
kernel b(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64]  s += k.x  s *= 2.0 } }
kernel c(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64]  if (s < 9.0) { s += k.x } } }
kernel d(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64] } |> reduce { s[f64] } }
kernel e(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[i32]  s += k.x } }
kernel f(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64]  s /= k.x } }
kernel g(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64] } |> self { const s = 1.0 } }
kernel h(pts: Pt[n]) -> f64 { init(pts) | kernel k |> reduce { total[f64] } | reduce r |> return r.totl }
kernel i(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64] } |> reduce { t[f64] = s } }
fn mix(s: mut f64, x: f64) { s = s * 2.0 + x }
kernel j(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { s[f64]  mix(s, k.x) } }
kernel k(pts: mut Pt[n]) { init(pts) | kernel k |> reduce(pairs) { s[f64]  k.other.x = 1.0 } }
kernel l(pts: mut Pt[n]) { init(pts) | kernel k |> reduce { h[f64[64]]  h[0] += h[1] } }
