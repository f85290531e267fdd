// Reductions over a whole array.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

std::vector<std::string_view> reduction_names();
Operand reduce(Context& cx, std::string_view name, const Operand& operand);

/// The operation that joins two partial results of a fold.
ir::Op operation_of(ir::Combiner combiner, ScalarType type);

/// Folds in the IR work on numbers, so a bool is folded as a u8.
Value to_term(ir::Builder& builder, const Value& value);
ir::Combiner combiner_of_terms(ir::Combiner combiner, ScalarType type);

/// Folding over `...` forbids its broadcasting.
void note_fold_over(Context& cx, const ir::Shape& domain);

} // namespace kiln::frontend
