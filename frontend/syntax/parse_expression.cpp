// Expressions, with Python's precedence.
#include "frontend/limits.h"
#include "frontend/syntax/grammar.h"
#include "frontend/syntax/habits.h"

#include <algorithm>
#include <charconv>

namespace kiln::frontend {
namespace {

using ast::Expr;

enum Precedence : std::uint8_t {
    None,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product
};

Precedence precedence_at(const TokenStream& in) {
    constexpr std::pair<std::string_view, Precedence> table[] = {
        {"or", Or},        {"and", And},       {"==", Comparison}, {"!=", Comparison},
        {"<", Comparison}, {"<=", Comparison}, {">", Comparison},  {">=", Comparison},
        {"|", BitOr},      {"^", BitXor},      {"&", BitAnd},      {"<<", Shift},
        {">>", Shift},     {"+", Sum},         {"-", Sum},         {"*", Product},
        {"/", Product},    {"%", Product},     {"@", Product}};
    for (const auto& [spelling, precedence] : table)
        if (in.at(spelling) && !at_flow_branch(in))
            return precedence;
    return None;
}

Expr make_operator(const TokenStream& in, const Token& token, std::vector<Expr> operands) {
    return make_expression(in, ast::Operator{std::string(token.text)}, std::move(operands),
                           token.location());
}

Expr make_cast(const TokenStream& in, const ast::Name& type, Expr value) {
    return make_expression(in, ast::Call{type.text, {}}, {std::move(value)}, type.location);
}

template <class T, class... Base>
T read_number(const TokenStream& in, const Token& token, std::string_view digits, Base... base) {
    T value{};
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base...).ec !=
        std::errc())
        in.fail(token.location(), "bad-number",
                "`" + std::string(token.text) + "` is outside the range of " +
                    (std::is_integral_v<T> ? "u64" : "f64"));
    return value;
}

// number = digits | hex | real, and Koru's number "[" type "]"
Expr parse_number(TokenStream& in) {
    const Token& token = in.take();
    const bool is_hex = token.text.starts_with("0x") || token.text.starts_with("0X");
    ast::Expression::Kind kind;
    if (token.kind == Token::Kind::Real)
        kind = ast::Real{read_number<double>(in, token, token.text)};
    else
        kind = ast::Integer{read_number<std::uint64_t>(in, token, token.text.substr(is_hex ? 2 : 0),
                                                       is_hex ? 16 : 10)};
    Expr number = make_expression(in, kind, {}, token.location());
    if (!in.accept("["))
        return number;
    const ast::Name type = in.expect_name("a type");
    in.expect("]");
    return make_cast(in, type, number);
}

// call = name "(" { [ name "=" ] expression "," } ")"
Expr parse_call(TokenStream& in, const ast::Name& callee) {
    ast::Call call{callee.text, {}};
    std::vector<Expr> arguments;
    in.expect("(");
    in.comma_list(")", [&] {
        if (in.at_name() && in.peek(1).is("=")) {
            call.keywords.push_back(in.expect_field());
            in.take();
        } else if (!call.keywords.empty()) {
            in.fail_expecting("a named argument");
        }
        arguments.push_back(parse_expression(in));
    });
    return make_expression(in, call, arguments, callee.location);
}

// Koru's "@" call, and "@as(" type "," expression ")"
Expr parse_koru_builtin(TokenStream& in) {
    const ast::Name name = in.expect_name("the name of a builtin");
    if (name.text != "as")
        return parse_call(in, name);
    in.expect("(");
    const ast::Name type = in.expect_name("a type");
    in.expect(",");
    const Expr value = parse_expression(in);
    in.expect(")");
    return make_cast(in, type, value);
}

// conditional = "if" "(" expression ")" expression "else" expression
Expr parse_conditional(TokenStream& in, ir::Location location) {
    in.expect("(");
    const Expr condition = parse_expression(in);
    in.expect(")");
    const Expr then_value = parse_expression(in);
    in.expect("else", "`if` as an expression needs both values");
    return make_expression(in, ast::Conditional{}, {condition, then_value, parse_expression(in)},
                           location);
}

// lambda = "fn" "(" name ")" block
Expr parse_lambda(TokenStream& in) {
    ast::Function function;
    function.name = in.expect_field();
    in.expect("(");
    function.parameters.push_back({in.expect_name("the name of a vector"), {}});
    in.expect(")", "it takes one vector and names no type, as in `fn(v) { return 2.0 * v }`");
    function.body = parse_block(in);
    function.end = in.previous().location();
    const ir::Location location = function.name.location;
    return make_expression(
        in, ast::Lambda{std::make_shared<const ast::Function>(std::move(function))}, {}, location);
}

// primary = number | text | "true" | "false" | name | call | conditional | record | lambda
//         | "(" expression ")" | "[" { expression "," } "]" | "..."
Expr parse_primary(TokenStream& in) {
    const ir::Location location = in.location();
    if (in.peek().kind == Token::Kind::Integer || in.peek().kind == Token::Kind::Real)
        return parse_number(in);
    if (in.peek().kind == Token::Kind::Text)
        return make_expression(in, ast::Text{unescape(in, in.take().text)}, {}, location);
    if (in.at("true") || in.at("false"))
        return make_expression(in, ast::Boolean{in.take().is("true")}, {}, location);
    if (in.accept("..."))
        return make_expression(in, ast::Ellipsis{}, {}, location);
    if (in.accept("if"))
        return parse_conditional(in, location);
    if (in.accept("@"))
        return parse_koru_builtin(in);
    if (in.at("fn") && in.peek(1).is("("))
        return parse_lambda(in);
    if (in.at("{"))
        return parse_record_literal(in);
    if (in.accept("(")) {
        Expr inner = parse_expression(in);
        in.expect(")", in.at(",") ? "Kiln has no tuples; write a list, as in `[0, 1]`" : "");
        return inner;
    }
    if (in.accept("[")) {
        std::vector<Expr> elements;
        in.comma_list("]", [&] { elements.push_back(parse_expression(in)); });
        return make_expression(in, ast::ArrayLiteral{}, elements, location);
    }
    const ast::Name name = in.expect_name("an expression");
    return in.at("(") ? parse_call(in, name)
                      : make_expression(in, ast::Reference{name.text}, {}, location);
}

// index = expression | [ expression ] ":" [ expression ] [ ":" [ expression ] ]
Expr parse_index(TokenStream& in) {
    const ir::Location location = in.location();
    ast::Slice slice{};
    std::vector<Expr> parts;
    for (std::size_t i = 0; i < 3 && (i == 0 || in.accept(":")); ++i) {
        slice.is_written[i] = !in.at(":") && (i == 0 || (!in.at(",") && !in.at("]")));
        if (slice.is_written[i])
            parts.push_back(parse_expression(in));
        if (i == 0 && !in.at(":"))
            return parts[0];
    }
    return make_expression(in, slice, parts, location);
}

/// Keeps a trailing comment that parses as an expression, for the checker to judge.
Expr with_trailing_comment(const TokenStream& in, Expr operand) {
    const std::string_view text = in.previous().comment_after;
    if (text.empty() || operand->as<ast::Commented>() != nullptr)
        return operand;
    const Expr divisor = parse_comment(text);
    return divisor == nullptr ? operand
                              : make_expression(in, ast::Commented{divisor}, {operand},
                                                ir::Location::getFromPointer(text.data() - 2));
}

// unary = ( "-" | "+" | "~" | "!" ) unary | postfix [ "**" unary ]
Expr parse_unary(TokenStream& in) {
    const auto operand = [&] { return in.nested([&] { return parse_unary(in); }); };
    if (in.at("-") || in.at("+") || in.at("~") || in.at("!")) {
        const Token& token = in.take();
        return make_operator(in, token, {operand()});
    }
    Expr base = parse_postfix(in);
    if (in.diagnostics() != nullptr)
        base = with_trailing_comment(in, base);
    if (!in.at("**"))
        return base;
    const Token& token = in.take();
    return make_operator(in, token, {base, operand()});
}

// binary = ( "!" binary | unary ) { operator binary }
Expr parse_binary(TokenStream& in, int loosest) {
    Expr left;
    if (loosest <= Not && in.at("!")) {
        const Token& token = in.take();
        left = make_operator(in, token, {in.nested([&] { return parse_binary(in, Not); })});
    } else {
        left = parse_unary(in);
    }
    for (Precedence precedence = None; (precedence = precedence_at(in)) >= loosest;) {
        in.upcoming().precedence = precedence;
        const Token& token = in.take();
        left = make_operator(in, token, {left, parse_binary(in, precedence + 1)});
        if (precedence == Comparison && precedence_at(in) == Comparison)
            in.fail(in.location(), "chained-comparison", "comparisons cannot be chained",
                    "write `a < b and b < c`");
    }
    return left;
}

} // namespace

Expr make_expression(const TokenStream& in, ast::Expression::Kind kind, std::vector<Expr> operands,
                     ir::Location location) {
    int height = 1;
    for (const Expr& operand : operands)
        height = std::max(height, operand->height + 1);
    if (height > max_depth)
        in.fail(location, "too-deep",
                "this expression is more than " + std::to_string(max_depth) + " operations deep",
                "give parts of it names with `const`");
    return std::make_shared<const ast::Expression>(
        ast::Expression{std::move(kind), std::move(operands), location, height});
}

Expr parse_expression(TokenStream& in) {
    return in.nested([&] { return parse_binary(in, Or); });
}

Expr parse_comment(std::string_view text) try {
    TokenStream comment(text, nullptr);
    const Expr expression = parse_expression(comment);
    while (comment.accept(";") || comment.accept(",")) {
    }
    return comment.at_end() ? expression : nullptr;
} catch (const SyntaxError&) {
    return nullptr;
}

// postfix = primary { "." name | "[" { index "," } "]" }
Expr parse_postfix(TokenStream& in) {
    in.upcoming().starts_operand = true;
    Expr value = parse_primary(in);
    while (in.at(".") || in.at("[")) {
        const ir::Location bracket = in.location();
        if (in.take().is("[")) {
            std::vector<Expr> operands = {value};
            in.comma_list("]", [&] { operands.push_back(parse_index(in)); });
            value = make_expression(in, ast::Index{}, operands, bracket);
            continue;
        }
        const ast::Name field = in.expect_field();
        if (in.at("("))
            in.fail(field.location, "method-call", "Kiln has no methods or module prefixes",
                    method_hint(in, *value, field.text));
        const auto* name = value->as<ast::Reference>();
        if (in.in_pairs && name != nullptr && name->name == in.flow_element &&
            field.text == "other")
            value = make_expression(in, ast::Reference{name->name + ".other"}, {}, value->location);
        else
            value = make_expression(in, ast::Member{field.text}, {value}, field.location);
    }
    return value;
}

// record = "{" { name ":" expression "," } "}"
Expr parse_record_literal(TokenStream& in) {
    const ir::Location location = in.location();
    ast::RecordLiteral record;
    std::vector<Expr> values;
    in.expect("{");
    in.comma_list("}", [&] {
        record.fields.push_back(in.expect_field());
        in.expect(":");
        values.push_back(parse_expression(in));
    });
    return make_expression(in, record, values, location);
}

} // namespace kiln::frontend
