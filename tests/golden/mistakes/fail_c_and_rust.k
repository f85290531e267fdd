#include "particle.h"
struct Pt { x: f64 }
kernel f(x: f64): f64 { }
kernel g(mut x: f64[n]) { }
kernel h(x: f64[m][n]) { }
kernel k(x: [f64]) { }

kernel body(x: f64[n], s: f64) -> f64 {
    let a = 1.0
    double b = 2.0
    const c = s > 0.0 && s < 1.0
    const d = s > 0.0 ? s : -s
    if (s = 0.0) { }
    i++
    i %= 2
    const p = Pt { x: 1.0 }
    const q: Pt = { x = 1.0 }
    s * 2.0
}
