print("no line break; ")
print.ln("tab\tquote\" backslash\\ braces\{\{\}\} percent %d // not a comment")
print.ln("{{ 6.0 }} {{ 6.0:f }} {{ 6.5:d }} {{ 1.4 + 0.2 }} {{ f32(0.1) }} {{ 1.0e21 }} {{ 1.5e-7 }}")
print.ln("{{ 2.0 / 3.0:.9f }} {{ 2.5:.0f }} {{ 7:.2f }} {{ 1234.5:.3e }} {{ 0.00025:e }} {{ -0.0 }}")
print.ln("{{ inf }} {{ -inf:.2f }} {{ nan:e }} {{ -nan }} {{ true }} {{ i8(-5) }} {{ u8(65) }}")
print.ln("{{ [1, 2, 3] }} {{ [0.5, 2.0]:.1f }} {{ [[1, 2], [3, 4]] }} {{[true, false]}}")
print.ln("a { single brace } and größe")

const width = 3
print.blk {
    table {
      width: {{ width * 2 }} "raw\n"

    }
}
print.blk { one line }
