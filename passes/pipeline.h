// The passes in order, and the runner that verifies the IR after each.
#pragma once

#include "ir/function.h"
#include "ir/target.h"

namespace kiln::passes {

/// Takes an array-level function to the loop IR, or only up to the pass named `last`.
/// Throws std::logic_error, naming the pass, if one breaks the IR.
ir::Function compile(ir::Function function, const ir::Target& target, std::string_view last = "");

std::vector<std::string> pass_names();

} // namespace kiln::passes
