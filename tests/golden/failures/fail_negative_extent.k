kernel total(count: i64) -> i64 { return sum(arange(count - 5)) }
for count in 8..0 by -2 { print.ln("{{ total(count) }}") }
