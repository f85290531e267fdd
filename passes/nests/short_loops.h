// Walks inside a walk whose lanes are elsewhere: as loops, or as straight code if they are short.
#pragma once

#include "ir/rewriter.h"

namespace kiln::passes {

/// With more iterations, lanes along the loop do as well as lanes across it.
inline constexpr std::int64_t max_short_count = 8;

bool is_short(const ir::Extent& count);

/// Whether a loop with one running value per fold gives the bits of the walk.
bool runs_in_index_order(const ir::Walk& walk, bool is_below_eight);

/// What replaces such a walk, which `rewriter` has come to.
ir::Values as_loop(ir::Builder& builder, ir::Rewriter& rewriter, const ir::Node& walk);

/// The same, except that a search among narrow terms counts in 32 bits, which keeps its lanes.
ir::Values as_nested_loops(ir::Builder& builder, ir::Rewriter& rewriter, const ir::Node& walk);

/// What replaces a short walk in any order.
ir::Values unrolled(ir::Builder& builder, ir::Rewriter& rewriter, const ir::Node& walk);

/// Unrolls the short loops inside the walks that are still undecided.
void unroll_short_loops(ir::Region& body);

} // namespace kiln::passes
