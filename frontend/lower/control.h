// Branches and loops. Each variable that they assign becomes a result of the IR node.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// Both sides give a value, which are brought to one type, or both give an empty Group.
Operand branch(Context& cx, const Value& condition, llvm::function_ref<Operand()> then_side,
               llvm::function_ref<Operand()> else_side);

/// `body` returns whether to stop after this iteration.
void loop(Context& cx, ir::Loop loop, const Scalar& begin, const Scalar& end,
          llvm::function_ref<Value(const Scalar& counter)> body);

/// The bound of a range, as an i64.
Scalar lower_range_bound(Context& cx, const ast::Expression& bound);

} // namespace kiln::frontend
