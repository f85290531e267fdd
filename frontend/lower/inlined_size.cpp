#include "frontend/lower/inlined_size.h"

#include "frontend/limits.h"

namespace kiln::frontend {
namespace {

using ExpressionVisitor = llvm::function_ref<void(const ast::Expression&)>;

void for_each_expression(const ast::Block& block, ExpressionVisitor visit);

void for_each_expression(const std::vector<ast::FlowOp>& ops, ExpressionVisitor visit) {
    for (const ast::FlowOp& op : ops) {
        for_each_expression(op.body, visit);
        for_each_expression(op.repeated, visit);
    }
}

void for_each_expression(const ast::Block& block, ExpressionVisitor visit) {
    for_each_statement(block, [&](const ast::Statement& statement) {
        for (const ast::Expr& expression : expressions_of(statement))
            for_each_subexpression(*expression, visit);
        if (const auto* flow = statement.as<ast::Flow>()) {
            for_each_expression(flow->ops, visit);
            if (flow->exit)
                for_each_expression(flow->exit->body, visit);
        }
    });
}

class InlinedSizes {
public:
    explicit InlinedSizes(ir::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

    /// The expressions of a body, with those of all that it calls.
    std::size_t measure(const ast::Block& body, const SourceFile& file) {
        // A cycle, or a chain that is too deep, counts as nothing here. Lowering reports it.
        const auto [known, is_new] = sizes_.emplace(&body, 0);
        if (!is_new || depth_ > max_depth)
            return known->second;
        std::size_t own = 0;
        std::vector<const ast::Expression*> calls;
        for_each_expression(body, [&](const ast::Expression& expression) {
            ++own;
            if (expression.as<ast::Call>() != nullptr)
                calls.push_back(&expression);
        });
        const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
        std::size_t inlined = 0;
        for (const ast::Expression* call : calls) {
            inlined += measure_callee(call->as<ast::Call>()->callee, file);
            if (inlined > max_inlined_expressions)
                refuse_inlining(diagnostics_, call->location);
        }
        return known->second = own + inlined;
    }

private:
    std::size_t measure_callee(const std::string& name, const SourceFile& caller) {
        const auto found = caller.globals.find(name);
        const auto* function =
            found != caller.globals.end() ? found->second.as<ast::Function>() : nullptr;
        return function != nullptr ? measure(function->body, *found->second.file) : 0;
    }

    ir::Diagnostics& diagnostics_;
    std::map<const ast::Block*, std::size_t> sizes_;
    int depth_ = 0;
};

} // namespace

void check_inlined_sizes(const Sources& sources, ir::Diagnostics& diagnostics) {
    InlinedSizes sizes(diagnostics);
    for (const SourceFile& file : sources.files) {
        for (const ast::Function& function : file.syntax.functions)
            sizes.measure(function.body, file);
        sizes.measure(file.syntax.statements, file);
    }
}

void refuse_inlining(ir::Diagnostics& diagnostics, ir::Location location) {
    diagnostics.error(location, "too-large",
                      "inlining makes this kernel larger than " +
                          std::to_string(max_inlined_expressions) + " expressions",
                      "every call of a fn is replaced by its body");
    throw LimitError();
}

} // namespace kiln::frontend
