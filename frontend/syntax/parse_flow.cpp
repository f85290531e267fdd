// Flows: a source of records, a chain of ops and an exit.
#include "frontend/syntax/grammar.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kiln::frontend {
namespace {

using Kind = ast::FlowOp::Kind;

std::vector<ast::FlowOp> parse_chain(TokenStream& in);

// rows = "{" { record "," } "}" | record
std::vector<ast::Expr> parse_rows(TokenStream& in) {
    if (!in.peek(1).is("{") && !in.peek(1).is("}"))
        return {parse_record_literal(in)};
    std::vector<ast::Expr> rows;
    in.expect("{");
    in.comma_list("}", [&] { rows.push_back(parse_record_literal(in)); });
    return rows;
}

Kind parse_reduce_mode(TokenStream& in) {
    if (!in.accept("("))
        return Kind::Reduce;
    if (!in.at("exact") && !in.at("pairs"))
        in.fail_expecting("`exact` or `pairs`");
    const Kind kind = in.take().is("exact") ? Kind::ReduceExact : Kind::ReducePairs;
    in.expect(")");
    return kind;
}

// step = "step" "(" range ")" [ "{" chain "}" ]
void parse_step(TokenStream& in, ast::FlowOp& op) {
    op.kind = Kind::Step;
    in.expect("(");
    op.steps = parse_range(in);
    in.expect(")");
    if (in.accept("{")) {
        op.repeated = parse_chain(in);
        in.expect("}", "ops are joined with `|>`");
    }
}

// op = ( "self" | "pairwise" | "scan" | "reduce" [ "(" ( "exact" | "pairs" ) ")" ] ) block | step
ast::FlowOp parse_op(TokenStream& in) {
    skip_module_prefix(in);
    ast::FlowOp op;
    op.location = in.location();
    if (in.accept("step")) {
        parse_step(in, op);
        return op;
    }
    const bool has_slots = in.at("reduce") || in.at("scan");
    if (in.at("self") || in.at("pairwise"))
        op.kind = in.take().is("self") ? Kind::Self : Kind::Pairwise;
    else if (has_slots)
        op.kind = in.take().is("scan") ? Kind::Scan : parse_reduce_mode(in);
    else
        in.fail_expecting("`self`, `pairwise`, `reduce`, `scan` or `step`",
                          in.at("return")
                              ? "a flow ends with an exit: `| reduce r |> return r.total`"
                              : "statements go in an op, as in `self { k.x += 1.0 }`");
    const llvm::SaveAndRestore in_pairs(in.in_pairs, visits_pairs(op.kind));
    op.body = parse_block(in, has_slots ? &op.slots : nullptr);
    return op;
}

// chain = op { "|>" op }
std::vector<ast::FlowOp> parse_chain(TokenStream& in) {
    return in.nested([&] {
        std::vector<ast::FlowOp> ops;
        do {
            ops.push_back(parse_op(in));
        } while (in.accept("|>"));
        return ops;
    });
}

ast::FlowOp* first_empty_step(std::vector<ast::FlowOp>& ops) {
    for (ast::FlowOp& op : ops) {
        if (op.kind == Kind::Step && op.repeated.empty())
            return &op;
        if (ast::FlowOp* inner = first_empty_step(op.repeated))
            return inner;
    }
    return nullptr;
}

// Koru's "|" "step" "|>" chain, which holds the ops of a step that has no braces.
void parse_step_branches(TokenStream& in, std::vector<ast::FlowOp>& ops) {
    while (ast::FlowOp* step = first_empty_step(ops)) {
        if (!in.at("|") || !in.peek(1).is("step"))
            in.fail(step->location, "empty-step", "this `step` has no ops",
                    "put them in braces: `step(0..n) { self { } }`");
        in.take();
        in.take();
        in.expect("|>");
        step->repeated = parse_chain(in);
    }
}

// branch = "|" word name "|>"
ast::Name parse_branch_head(TokenStream& in) {
    in.take();
    in.take();
    ast::Name name = in.expect_name("a name to bind");
    in.expect("|>");
    return name;
}

} // namespace

bool at_flow_branch(const TokenStream& in) {
    return in.at("|") && in.at_name(1) &&
           (in.peek(2).is("|>") || (in.at_name(2) && in.peek(3).is("|>")));
}

// flow = "init" "(" expression [ "," range ] ")" [ rows ] [ "|" "kernel" name "|>" chain ]
//        [ "|" ( "computed" | "reduce" ) name "|>" body ]
ast::Flow parse_flow(TokenStream& in) {
    ast::Flow flow;
    in.take();
    in.expect("(");
    flow.source = parse_expression(in);
    if (in.accept(","))
        flow.generator = parse_range(in);
    in.expect(")");
    if (flow.generator)
        flow.rows = {{parse_record_literal(in)}};
    else if (in.at("{"))
        flow.rows = parse_rows(in);

    if (in.at("|") && in.peek(1).is("kernel")) {
        flow.element = parse_branch_head(in);
        const llvm::SaveAndRestore element(in.flow_element, flow.element.text);
        flow.ops = parse_chain(in);
        parse_step_branches(in, flow.ops);
    }
    if (in.at("|") && (in.peek(1).is("computed") || in.peek(1).is("reduce"))) {
        ast::Flow::Exit& exit = flow.exit.emplace(ast::Flow::Exit{});
        exit.binds_slots = in.peek(1).is("reduce");
        exit.name = parse_branch_head(in);
        exit.body = parse_block_or_statement(in);
    }
    if (in.at("|") && flow.exit)
        in.fail(in.location(), "two-exits", "a flow has only one exit");
    if (in.accept("|"))
        in.fail_expecting("`kernel`, `computed` or `reduce`");
    return flow;
}

} // namespace kiln::frontend
