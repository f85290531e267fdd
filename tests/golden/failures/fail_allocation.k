kernel huge(count: i64) -> f64 {
    var x = zeros(f64, [count])
    for i in 1..count { x[i] = x[div(i, 2)] + 1.0 }
    return x[-1]
}
for power in 2..62 by 56 { print.ln("{{ huge(1 << power) }}") }
