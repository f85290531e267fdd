// What a name in an expression stands for: a variable, a top-level constant or a built-in one.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

bool names_a_value(Context& cx, const std::string& name);
Operand look_up(Context& cx, const std::string& name);

/// The value that a `const` or `var` gives its names.
Operand lower_initial_value(Context& cx, const ast::Declaration& declaration);

} // namespace kiln::frontend
