// Lets the fast code read a view where it lies, if only its rows are apart.
//
//   x[i * n + j]   =>   x[i * x_pitch + j]
#pragma once

#include "ir/function.h"

namespace kiln::passes {

/// The axes of an input that can take their length in memory at run time, without splitting a loop
/// that would otherwise run straight through the array.
std::vector<int> axes_free_to_pitch(const ir::Region& body, const ir::Value& input);

} // namespace kiln::passes
