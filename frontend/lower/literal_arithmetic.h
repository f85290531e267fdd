// Integer literals combine exactly, whatever type they later take.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

Scalar integer_literal(std::uint64_t value);

/// The result if all operands are adapting integer constants and `op` gives an integer.
/// Fails if it lies outside both i64 and u64.
std::optional<Scalar> fold_literals(Context& cx, ir::Op op, const Operands& operands);

} // namespace kiln::frontend
