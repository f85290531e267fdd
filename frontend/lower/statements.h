// Statements and blocks.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// In a scope of its own. An error in one statement does not stop the next from being checked.
void lower_block(Context& cx, std::span<const ast::Statement> block);

/// Whether every path through the block ends in a `return`, or in a `break` if those count.
bool always_leaves(std::span<const ast::Statement> block, bool breaks_count);

} // namespace kiln::frontend
