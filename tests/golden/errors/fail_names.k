const chicken = egg
const egg = chicken
var level = 1.0
fn forever(x: f64) -> f64 { return forever(x) }
kernel a(velocity: f64) -> f64 { return velocty }
kernel b(x: f64) -> f64 { return sqr(x) }
kernel c(x: f64) -> f64 { return a }
kernel d(x: f64) -> f64 { return x * level }
kernel e(x: f64) -> f64 { const y = x  const y = x  return y }
kernel f(x: f64[n]) -> i64 { return n // 2
}
