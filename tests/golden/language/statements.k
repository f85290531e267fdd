kernel collatz(start: i64) -> i64 {
    var value = start
    var steps = 0
    for _ in 0..1000 {
        if (value == 1) { break }
        if (value % 2 == 0) { value = div(value, 2) } else { value = 3 * value + 1 }
        steps += 1
    }
    return steps
}

kernel find(x: i64[m, n], wanted: i64) -> (row: i64, column: i64) {
    for i in 0..m {
        for j in 0..n {
            if (x[i, j] == wanted) { return i, j }
        }
    }
    return -1, -1
}

kernel sort(x: mut f64[n]) {
    for i in 1..n {
        for j in i..0 by -1 {
            if (x[j - 1] <= x[j]) { break }
            const lower = x[j]
            x[j] = x[j - 1]
            x[j - 1] = lower
        }
    }
}

kernel primes(limit: i64) -> i64 {
    require(limit >= 2, "there are no primes below 2")
    var is_prime = full(true, [limit])
    is_prime[0] = false; is_prime[1] = false
    for p in 2..limit {
        if (is_prime[p]) {
            for k in p..div(limit - 1, p) + 1 { is_prime[k * p] = false }
        }
    }
    return sum(is_prime)
}

print.ln("{{ collatz(27) }} {{ primes(1000) }}")

const grid = [[1, 2, 3], [4, 5, 6]]
const row, column = find(grid, 6)
const missing = find(grid, 7)
print.ln("{{ row }} {{ column }} {{ missing.row }} {{ missing[1] }}")

var numbers = [3.0, -1.0, 2.0, 0.5]
sort(numbers)
print.ln("{{ numbers }}")

for i in 10..0 by -4 { print("{{ i }} ") }
for i in 0..7 by 3 { print("{{ i }} ") }
for i in 5..5 { print("never") }
for i in 0..4 {
    if (i == 0) { print("a") } else if (i == 1) { print("b") } else { print("c") }
}
print.ln("")

var level: f32 = 1
level += 2; level *= 5; level -= 3; level /= 8
print.ln("{{ level }}")
