// Tracks the bounds of integers, which prove indices in range and make values into extents.
#pragma once

#include "frontend/lower/extent_facts.h"

namespace kiln::frontend {

/// Of `op` on two scalars, computed in `type`.
std::optional<Bounds> result_bounds(ExtentFacts& facts, ir::Op op, ScalarType type,
                                    const Scalar& left, const Scalar& right);

/// Of a counter that runs from `begin` up to `end`.
std::optional<Bounds> range_bounds(const Scalar& begin, const Scalar& end);

/// `value` is one of the two scalars. It adapts if both do, and keeps what bounds they share.
Scalar either(const ExtentFacts& facts, Value value, const Scalar& a, const Scalar& b);

} // namespace kiln::frontend
