// A binding never sees a later write, and a right side is read before the write.
var a = [1, 2, 3]
const before = a
var b = a
a[0] = 10
b[-1] *= 7
print.ln("{{ before }} {{ a }} {{ b }}")

a = a - a[0]
print.ln("{{ a }}")
a += sum(a)
print.ln("{{ a }}")
a = 4
print.ln("{{ a }} {{ a.len }}")

kernel fibonacci(first: i64[n], steps: i64) -> (i64[n], i64[n]) {
    var older = first
    var newer = first
    for _ in 0..steps {
        const next = older + newer
        older = newer
        newer = next
    }
    return older, newer
}
const older, newer = fibonacci([1, 10], 5)
print.ln("{{ older }} {{ newer }}")

kernel swap(x: mut f64[n], y: mut f64[n], times: i64) {
    for _ in 0..times {
        const held = x
        x = y
        y = held
    }
}
var left = [1.0, 2.0]
var right = [3.0, 4.0]
swap(left, right, 3)
print.ln("{{ left }} {{ right }}")

fn from_end(i: i64, x: f64[n]) -> f64 { return x[n - 1 - i] }
kernel reverse(x: mut f64[n]) -> f64[n] {
    const old = x
    x = from_end(arange(n), x)
    return old
}
var ramp = f64(arange(20))
const old = reverse(ramp)
print.ln("{{ old[0] }} {{ old[-1] }} {{ ramp[0] }} {{ ramp[9] }} {{ ramp[-1] }}")

var matrix = [[1.0, 2.0], [3.0, 4.0]]
const first_row = matrix[0]
matrix[0, 1] = matrix[1][0] + matrix[-1, -1]
print.ln("{{ first_row }} {{ matrix }} {{ matrix[1].len }}")
