// The length of a range may not fit in an i64.
const top = 9223372036854775807

kernel up(first: i64, end: i64) -> i64 {
    var count = 0
    for _ in first..end by 4611686018427387904 { count += 1 }
    return count
}

kernel down(first: i64, end: i64) -> i64 {
    var count = 0
    for _ in first..end by -4611686018427387904 { count += 1 }
    return count
}

print.ln("{{ up(-top, top) }} {{ up(top, -5) }} {{ up(top - 1, top) }}")
print.ln("{{ down(top, -top) }} {{ down(-top, 5) }} {{ down(-top, -top - 1) }}")
