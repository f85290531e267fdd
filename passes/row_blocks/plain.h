// The usual version of a chain, whose blocks keep the layout of its buffers.
#pragma once

#include "passes/row_blocks/chain.h"

namespace kiln::passes {

/// `has_long_rows` says that short ones take another version.
void add_plain_block(ir::Builder& builder, ir::IndexAlgebra& algebra, const Chain& chain,
                     const Block& block, bool has_long_rows);

} // namespace kiln::passes
