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

void call_for_nothing(Context& cx, Closure& closure, ScalarType type) {
    cx.builder.open();
    call_closure(cx, closure, undefined(cx, {type, {closure.from}}));
    cx.builder.close();
}

bool accepts_vectors_of(Context& cx, Closure& closure, ScalarType type) {
    const llvm::SaveAndRestore trial(cx.is_trial, true);
    const llvm::SaveAndRestore active(cx.in_progress);
    const int region = cx.builder.region_id();
    try {
        return cx.recovering([&] { call_for_nothing(cx, closure, type); });
    } catch (const TrialError&) {
        cx.builder.unwind_to(region);
        return false;
    }
}

} // namespace

std::shared_ptr<Closure> closure_of(Context& cx, const ast::Expression& written,
                                    const ir::Extent& from, const ir::Extent& to) {
    std::shared_ptr<const ast::Function> function = function_of(cx, uncommented(written));
    Frame scope(cx.frame->file, function.get());
    scope.type_arguments = cx.frame->type_arguments;
    scope.batch = cx.frame->batch;
    for (const Variable& variable : cx.frame->variables())
        if (!variable.name.empty() && cx.frame->find(variable.name) == &variable)
            scope.add({variable.name, Variable::Kind::Captured, variable.value, false,
                       variable.location});
    scope.block_start = scope.variables().size();
    return cx.closures.emplace_back(std::make_shared<Closure>(Closure{
        std::move(function), std::move(scope), from, to, cx.builder.region_id(), cx.per_element}));
}

Operand call_closure(Context& cx, Closure& closure, const Operand& vector) {
    const ast::Function* function = closure.function.get();
    if (std::ranges::contains(cx.in_progress, function))
        cx.fail("cycle", "this matrix-free operator applies itself");
    closure.is_checked = true;
    Frame frame = closure.scope;
    const llvm::SaveAndRestore in_closure(cx.frame, &frame);
    const llvm::SaveAndRestore place(cx.builder.location);
    cx.in_progress.push_back(function);
    declare_parameter(cx, function->parameters[0], vector);
    const Operands results = lower_function_body(cx, {Type{element_type(vector), {closure.to}}});
    cx.in_progress.pop_back();
    return results[0];
}

void check_closure(Context& cx, Closure& closure, ScalarType type) {
    if (!closure.is_checked)
        call_for_nothing(cx, closure, type);
}

void check_unapplied_closures(Context& cx, std::size_t first) {
    while (cx.closures.size() > first) {
        const std::shared_ptr<Closure> closure = std::move(cx.closures.back());
        cx.closures.pop_back();
        if (closure->is_checked || !cx.builder.is_open(closure->region))
            continue;
        const llvm::SaveAndRestore per_element(cx.per_element, closure->per_element);
        const llvm::SaveAndRestore broadcasts(cx.extents.signature.broadcasts);
        if (!accepts_vectors_of(cx, *closure, ScalarType::F32))
            cx.recovering([&] { call_for_nothing(cx, *closure, ScalarType::F64); });
    }
}

} // namespace kiln::frontend::linear
