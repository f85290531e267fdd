#include "frontend/lower/operators/closure.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/calls.h"
#include "frontend/lower/functions.h"

#include <algorithm>

namespace kiln::frontend::linear {
namespace {

/// `fn(v) { return callee(v) }`
std::shared_ptr<const ast::Function> forwarding_to(const ast::Name& callee) {
    const auto expression = [&](ast::Expression::Kind kind, std::vector<ast::Expr> operands) {
        return std::make_shared<const ast::Expression>(
            ast::Expression{std::move(kind), std::move(operands), callee.location});
    };
    const ast::Expr call =
        expression(ast::Call{callee.text, {}}, {expression(ast::Reference{"v"}, {})});
    ast::Function function;
    function.name = callee;
    function.parameters.push_back({{"v", callee.location}, {}});
    function.body.push_back({ast::Return{{call}}, callee.location});
    return std::make_shared<const ast::Function>(std::move(function));
}

std::shared_ptr<const ast::Function> function_of(Context& cx, const ast::Expression& written) {
    if (const auto* lambda = written.as<ast::Lambda>())
        return lambda->function;
    const auto* name = written.as<ast::Reference>();
    if (name == nullptr || !names_a_function(cx, name->name)) {
        cx.at(written.location);
        cx.fail("bad-argument", "`matfree` takes two extents and two fns",
                "write `fn(v) { return .. }`, or the name of a fn");
    }
    return forwarding_to({name->name, written.location});
}

} // namespace

std::shared_ptr<Closure> closure_of(Context& cx, const ast::Expression& written) {
    std::shared_ptr<const ast::Function> function = function_of(cx, uncommented(written));
    Frame scope(cx.frame->file, function.get());
    scope.type_arguments = cx.frame->type_arguments;
    scope.batch = cx.frame->batch;
    for (const Variable& variable : cx.frame->variables)
        if (!variable.name.empty())
            scope.add({variable.name, Variable::Kind::Captured, variable.value, false,
                       variable.location});
    scope.block_start = scope.variables.size();
    return std::make_shared<Closure>(Closure{std::move(function), std::move(scope)});
}

Operand call_closure(Context& cx, Closure& closure, const Operand& vector,
                     const ir::Extent& length) {
    const ast::Function* function = closure.function.get();
    if (std::ranges::contains(cx.in_progress, function))
        cx.fail("cycle", "this matrix-free operator applies itself");
    closure.is_checked = true;
    Frame frame = closure.scope;
    const llvm::SaveAndRestore in_closure(cx.frame, &frame);
    const llvm::SaveAndRestore place(cx.builder.location);
    cx.in_progress.push_back(function);
    declare_parameter(cx, function->parameters[0], vector);
    const Operands results = lower_function_body(cx, {Type{element_type(vector), {length}}});
    cx.in_progress.pop_back();
    return results[0];
}

void check_closure(Context& cx, Closure& closure, const Type& vector, const ir::Extent& length) {
    if (closure.is_checked)
        return;
    cx.builder.open();
    call_closure(cx, closure, undefined(cx, vector), length);
    cx.builder.close();
}

} // namespace kiln::frontend::linear
