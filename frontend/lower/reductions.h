// Reductions over a whole array.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

std::vector<std::string_view> reduction_names();
Operand reduce(Context& cx, std::string_view name, const Operand& operand);

/// Bools are folded as bytes, by their minimum or maximum.
ir::Combiner combiner_of_terms(ir::Combiner combiner, ScalarType type);

/// Folding over `...` forbids its broadcasting.
void note_fold_over(Context& cx, const ir::Shape& domain);

} // namespace kiln::frontend
