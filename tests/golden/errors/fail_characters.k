const a = true && false
const b = true || false
# a comment from Python
/* a comment from C */
const c = 3 − 1
const d = 2 × 2
const e = 1 ? 2
print.ln('single')
print.ln(“curly”)
print.ln("never closed)
