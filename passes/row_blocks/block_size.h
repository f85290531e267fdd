// How many rows of a chain make a block.
#pragma once

#include "passes/row_blocks/chain.h"

namespace kiln::passes {

/// How many more rows the walk has than the chain. Nothing unless that is a few, or none.
std::optional<std::int64_t> halo_of(const Chain& chain, const ir::Node& walk);

/// Whether the chain's loops go down arrays whose columns are its rows.
bool runs_down_columns(const Chain& chain);

/// Whether the link is a loop that takes one element of each row at a step.
bool steps_across_lanes(const Chain& chain, const ir::Node& link);

/// Adds the code that works it out. It is at least 1.
ir::Value rows_per_block(ir::Builder& builder, const Chain& chain, int vector_bytes);

} // namespace kiln::passes
