// The version of a chain for rows that turn out to be too short for vectors.
//
//   walk [m, n] { f(x[i * n + j]) }   =>   t = transpose(block of x)
//                                          lanes [rows] { loop j { f(t[j * height + i]) } }
#pragma once

#include "passes/row_blocks/chain.h"

namespace kiln::passes {

/// The rows of such a block.
inline constexpr std::int64_t transposed_height = 64;

/// The buffers that a block of the chain would keep transposed: `local` ones, and those with a row
/// for each of its own. Empty if the chain has no such version.
ir::Values buffers_to_transpose(const ir::IndexAlgebra& algebra, const Chain& chain,
                                const ir::Values& local, const ir::ValueSet& spread);

/// Whether that version is the faster one for the extents of a call.
ir::Value has_short_rows(ir::Builder& builder, const Chain& chain, const ir::Values& transposed,
                         int vector_bytes);

void add_transposed_block(ir::Builder& builder, ir::IndexAlgebra& algebra, const Chain& chain,
                          const Block& block);

} // namespace kiln::passes
