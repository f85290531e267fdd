// Calls: casts, builtins, and fns and kernels, which are inlined.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// A fn or a kernel of the program, or null.
const Global* find_function(const Context& cx, const std::string& name);
bool names_a_function(const Context& cx, const std::string& name);
Operand lower_call(Context& cx, const ast::Expression& call);

} // namespace kiln::frontend
