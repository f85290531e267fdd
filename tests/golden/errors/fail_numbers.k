const a = 1.
const b = 1.0f
const c = 1_000
const d = 18446744073709551616
const e = 1.0e999
