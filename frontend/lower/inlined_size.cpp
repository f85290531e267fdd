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
        written_ += own;
        return known->second = own + inlined;
    }

    /// The expressions of the bodies measured so far, as the source has them.
    std::size_t written() const { return written_; }

private:
    std::size_t measure_callee(const std::string& name, const SourceFile& caller) {
        const auto found = caller.globals.find(name);
        const auto* function =
            found != caller.globals.end() ? found->second.as<ast::Function>() : nullptr;
        return function != nullptr ? measure(function->body, *found->second.file) : 0;
    }

    ir::Diagnostics& diagnostics_;
    std::map<const ast::Block*, std::size_t> sizes_;
    std::size_t written_ = 0;
    int depth_ = 0;
};

} // namespace

std::size_t check_inlined_sizes(const Sources& sources, ir::Diagnostics& diagnostics) {
    InlinedSizes sizes(diagnostics);
    std::size_t total = 0;
    for (const SourceFile& file : sources.files) {
        for (const ast::Function& function : file.syntax.functions)
            total += sizes.measure(function.body, file);
        total += sizes.measure(file.syntax.statements, file);
    }
    return total - sizes.written();
}

Operands Rehearsal::call(Context& cx, const ast::Function& callee, const Operands& arguments,
                         llvm::function_ref<Operands()> inline_body) {
    Likeness likeness{&callee, cx.per_element, ""};
    for (const Operand& argument : arguments) {
        const auto* scalar = argument.as<Scalar>();
        const bool is_constant = scalar != nullptr && scalar->value.is_constant();
        get<std::string>(likeness) +=
            (is_constant ? scalar->value.constant_text() : cx.describe(argument)) + ";";
    }
    if (const auto known = outcomes_.find(likeness); known != outcomes_.end()) {
        cx.count_inlined(known->second.expressions);
        return known->second.results;
    }
    const std::size_t before = cx.inlined_expressions;
    Operands results = inline_body();
    outcomes_[likeness] = {results, cx.inlined_expressions - before};
    return results;
}

void refuse_inlining(ir::Diagnostics& diagnostics, ir::Location location) {
    diagnostics.error(location, "too-large",
                      "inlining makes this kernel larger than " +
                          std::to_string(max_inlined_expressions) + " expressions",
                      "every call of a fn is replaced by its body");
    throw LimitError();
}

} // namespace kiln::frontend
