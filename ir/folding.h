// Operations whose result is known when compiling. Folding never changes a bit of a result.
#pragma once

#include "ir/operation.h"
#include "ir/value.h"

namespace kiln::ir {

/// A constant or one of the operands; null if the operation has to run.
Value fold(Op op, const Values& operands, ScalarType result);

/// The value that leaves every other unchanged: -0.0 for a sum of floats, the largest for a min.
Value identity_of(Combiner combiner, ScalarType type);

} // namespace kiln::ir
