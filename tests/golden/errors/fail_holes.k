print.ln("{{ 1")
print.ln("{{ 1:x }}")
print.ln("{{ 1.0:.9999f }}")
print.ln("\q")
print.ln("{{ }}")
print.blk { never closed
