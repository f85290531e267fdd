// Types and ranges, which several kinds of declaration share.
#include "frontend/syntax/grammar.h"

namespace kiln::frontend {

// type = name [ "[" [ "..." "," ] { expression "," } "]" ]
ast::Type parse_type(TokenStream& in) {
    ast::Type type{in.expect_name("a type"), false, {}};
    if (!in.accept("["))
        return type;
    if (in.at("]"))
        in.fail_expecting("an extent",
                          "name it, as in `f64[n]`, or write `f64[...]` for any shape");
    in.comma_list("]", [&] {
        if (!in.at("..."))
            type.extents.push_back(parse_expression(in));
        else if (type.batched || !type.extents.empty())
            in.fail(in.location(), "syntax", "`...` can only stand for the leading axes");
        else
            type.batched = in.accept("...");
    });
    return type;
}

// range = [ name "in" ] expression ".." expression
ast::Range parse_range(TokenStream& in) {
    ast::Range range{{"", in.location()}, nullptr, nullptr};
    if (in.at_name() && in.peek(1).is("in")) {
        range.counter = in.expect_field();
        in.take();
    }
    range.begin = parse_expression(in);
    in.expect("..", "a range is written `0..n`");
    range.end = parse_expression(in);
    return range;
}

} // namespace kiln::frontend
