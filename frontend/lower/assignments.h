// Assignment to the expressions that name a place.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

void lower_assignment(Context& cx, const ast::Assignment& assignment);

/// The variable that a place such as `a.b[c]` is part of. Fails if it cannot be assigned here.
Variable& assignable_root(Context& cx, const ast::Expression& place);

/// `value` has the variable's type.
void set_variable(Context& cx, Variable& variable, const Operand& value);

/// Replaces the place with what `update` makes of its value, which must have the same type.
void update_place(Context& cx, const ast::Expression& place,
                  llvm::function_ref<Operand(const Operand&)> update);

} // namespace kiln::frontend
