// How large code becomes once its calls are inlined, counted on the syntax tree.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// Reports the first function or program that inlining makes too large, and throws LimitError.
/// Lowering would find that too, but only after making all the code up to the limit.
void check_inlined_sizes(const Sources& sources, ir::Diagnostics& diagnostics);

[[noreturn]] void refuse_inlining(ir::Diagnostics& diagnostics, ir::Location location);

} // namespace kiln::frontend
