// Statements and blocks.
#include "frontend/syntax/grammar.h"
#include "ir/scalar_type.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

// declaration = ( "const" | "var" ) name { "," name } [ ":" type ] "=" expression
ast::Declaration parse_declaration(TokenStream& in) {
    ast::Declaration declaration;
    declaration.is_var = in.take().is("var");
    do {
        declaration.names.push_back(in.expect_name("a name"));
    } while (in.accept(","));
    if (declaration.names.size() == 1 && in.accept(":"))
        declaration.type = parse_type(in);
    in.expect("=", "a declaration needs a value");
    declaration.value = parse_expression(in);
    return declaration;
}

// Koru's "const" record
void parse_constant_block(TokenStream& in, ast::Block& block) {
    in.take();
    const ast::Expr record = parse_record_literal(in);
    const std::vector<ast::Name>& names = record->as<ast::RecordLiteral>()->fields;
    for (std::size_t i = 0; i < names.size(); ++i)
        block.push_back({ast::Declaration{false, {names[i]}, std::nullopt, record->operands[i]},
                         names[i].location});
}

// if = "if" "(" expression ")" body [ "else" body ]
ast::If parse_if(TokenStream& in) {
    ast::If branch;
    in.expect("(", "the condition goes in parentheses: `if (c) { }`");
    branch.condition = parse_expression(in);
    in.expect(")");
    branch.then_block = parse_block_or_statement(in);
    if (in.accept("else"))
        branch.else_block = parse_block_or_statement(in);
    return branch;
}

// for = "for" name "in" expression ".." expression [ "by" expression ] block
ast::For parse_for(TokenStream& in) {
    if (!in.at_name() || !in.peek(1).is("in"))
        in.fail_expecting("a counter and a range", "write `for i in 0..n { }`");
    ast::For loop;
    loop.range = parse_range(in);
    if (in.accept("by"))
        loop.stride = parse_expression(in);
    loop.body = parse_block(in);
    return loop;
}

// return = "return" [ expression { "," expression } ]
ast::Return parse_return(TokenStream& in) {
    ast::Return statement;
    if (in.at("}") || in.at(";") || in.at("|") || in.at("else") || in.at_end())
        return statement;
    do {
        statement.values.push_back(parse_expression(in));
    } while (in.accept(",") && !in.at("}"));
    return statement;
}

// assignment = postfix ( "=" | "+=" | "-=" | "*=" | "/=" ) expression | call
ast::Statement::Kind parse_assignment_or_call(TokenStream& in) {
    if (!in.at_name())
        in.fail_expecting("a statement");
    const ast::Expr target = parse_postfix(in);
    if (in.accept("="))
        return ast::Assignment{target, parse_expression(in)};
    if (in.at("+=") || in.at("-=") || in.at("*=") || in.at("/=")) {
        const Token& token = in.take();
        const ast::Operator op{std::string(token.text.substr(0, 1))};
        const ast::Expr value =
            make_expression(in, op, {target, parse_expression(in)}, token.location());
        return ast::Assignment{target, value, /*is_compound=*/true};
    }
    if (target->as<ast::Call>() != nullptr)
        return ast::CallStatement{target};
    const auto* name = target->as<ast::Reference>();
    if (name != nullptr && in.at_name() && !in.peek().starts_line)
        in.fail(target->location, "syntax", "`" + name->name + "` does not start a statement",
                "declarations start with `const`, `var`, `fn`, `kernel` or `shape`");
    in.fail_expecting("`=` or a call");
}

ast::Statement::Kind parse_single_statement(TokenStream& in) {
    if (in.at("const") || in.at("var"))
        return parse_declaration(in);
    if (in.accept("if"))
        return parse_if(in);
    if (in.accept("for"))
        return parse_for(in);
    if (in.accept("break"))
        return ast::Break{};
    if (in.accept("return"))
        return parse_return(in);
    if (in.at("init") && in.peek(1).is("("))
        return parse_flow(in);
    if (in.at("print") && (in.peek(1).is("(") || in.peek(1).is(".")))
        return parse_print(in);
    return parse_assignment_or_call(in);
}

bool at_slot(const TokenStream& in) {
    const std::string_view type = in.peek(2).text;
    return in.at_name() && in.peek(1).is("[") && !in.peek(3).is("(") &&
           (ir::scalar_type_named(type) || std::ranges::contains(in.type_variables, type));
}

// slot = name "[" type "]" [ "=" expression ]
ast::Slot parse_slot(TokenStream& in) {
    ast::Slot slot;
    slot.name = in.expect_field();
    in.expect("[");
    slot.type = parse_type(in);
    in.expect("]");
    if (in.accept("="))
        slot.start = parse_expression(in);
    in.accept(",");
    return slot;
}

} // namespace

void skip_module_prefix(TokenStream& in) {
    if (in.at("std") && in.peek(1).is("/") && (in.peek(2).is("kernel") || in.peek(2).is("io")) &&
        in.peek(3).is(":"))
        for (int i = 0; i < 4; ++i)
            in.take();
}

// statement = declaration | if | for | "break" | return | flow | assignment | call
//           | print { "|>" print }
void parse_statement(TokenStream& in, ast::Block& block) {
    if (in.at("const") && in.peek(1).is("{")) {
        parse_constant_block(in, block);
        return;
    }
    if (at_slot(in))
        in.fail(in.location(), "misplaced-slot",
                "a slot can only be declared directly inside a `reduce` or a `scan`");
    do {
        skip_module_prefix(in);
        const ir::Location location = in.location();
        block.push_back({parse_single_statement(in), location});
    } while (block.back().as<ast::Print>() != nullptr && in.accept("|>"));
}

// block = "{" { ( statement | slot ) [ ";" ] } "}"
ast::Block parse_block(TokenStream& in, std::vector<ast::Slot>* slots) {
    return in.nested([&] {
        const ir::Location open = in.location();
        ast::Block block;
        in.expect("{");
        while (!in.accept("}")) {
            if (in.at_end())
                in.fail(open, "syntax", "this `{` is never closed");
            in.recovering([&] {
                if (slots != nullptr && in.at_name() && in.peek(1).is(":"))
                    in.fail(in.location(), "bad-slot", "the type of a slot goes in brackets",
                            "write `" + std::string(in.peek().text) + "[f64]`, with its type");
                if (slots != nullptr && at_slot(in))
                    slots->push_back(parse_slot(in));
                else if (!in.accept(";"))
                    parse_statement(in, block);
            });
        }
        return block;
    });
}

// body = block | statement
ast::Block parse_block_or_statement(TokenStream& in) {
    if (in.at("{"))
        return parse_block(in);
    return in.nested([&] {
        ast::Block block;
        parse_statement(in, block);
        in.accept(";");
        return block;
    });
}

} // namespace kiln::frontend
