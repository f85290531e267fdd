#include "frontend/lower/calls.h"

#include "frontend/lower/builtins.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/inlining.h"
#include "frontend/lower/types.h"

namespace kiln::frontend {
namespace {

Operand lower_cast(Context& cx, const ast::Expression& call, ScalarType type) {
    if (call.operands.size() != 1 || !call.as<ast::Call>()->keywords.empty())
        cx.fail("argument-count", "a cast takes one argument");
    const Operand value = lower_expression(cx, *call.operands[0]);
    require_numeric(cx, value, "what is cast");
    return cast(cx, value, type);
}

} // namespace

const Global* find_function(const Context& cx, const std::string& name) {
    const Global* global = cx.find_global(name);
    return global != nullptr && global->as<ast::Function>() != nullptr ? global : nullptr;
}

bool names_a_function(const Context& cx, const std::string& name) {
    return find_function(cx, name) != nullptr || find_scalar_type(cx, name) || is_builtin(name);
}

Operand lower_call(Context& cx, const ast::Expression& call) {
    const std::string& name = call.as<ast::Call>()->callee;
    if (const std::optional<ScalarType> type = find_scalar_type(cx, name))
        return lower_cast(cx, call, *type);
    // The user's own come first, so that a new builtin never changes an old program.
    if (const Global* function = find_function(cx, name))
        return inline_call(cx, call, *function);
    if (is_builtin(name))
        return lower_builtin(cx, call);
    cx.fail("unknown-function", "there is no function " + quote(name), function_hint(cx, name));
}

} // namespace kiln::frontend
