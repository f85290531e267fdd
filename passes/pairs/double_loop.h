// The plain loop over i < j, which defines what every other form of pairs must give.
#pragma once

#include "ir/rewriter.h"

namespace kiln::passes {

/// Takes and gives what the body of an ir::Pairs does.
using PairBody = llvm::function_ref<ir::Values(const ir::Values& arguments)>;

/// `operands` are `fields` arrays and then the carried values. Returns what they become.
ir::Values double_loop(ir::Builder& builder, const ir::Loop& outer, const ir::Values& operands,
                       std::size_t fields, PairBody body);

/// What replaces a PairSums that `rewriter` has come to.
ir::Values sums_as_double_loop(ir::Builder& builder, ir::Rewriter& rewriter, const ir::Node& sums);

} // namespace kiln::passes
