// What a name in an expression stands for: a variable, a top-level constant or a built-in one.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

bool is_top_level_variable(const SourceFile& file, const std::string& name);
/// "did you mean `x`?" if a name in scope is close to `name`; otherwise empty.
std::string suggest_value(const Context& cx, const std::string& name);

bool names_a_value(Context& cx, const std::string& name);
bool names_a_shape(const Context& cx, const std::string& name);
Operand look_up(Context& cx, const std::string& name);

/// The value that a `const` or `var` gives its names.
Operand lower_initial_value(Context& cx, const ast::Declaration& declaration);

} // namespace kiln::frontend
