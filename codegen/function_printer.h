// Spells one function of the loop IR as an rt::Body. Every decision was made by a pass.
#pragma once

#include "ir/function.h"
#include "ir/target.h"

namespace kiln::codegen {

/// `sources` turns locations into the comments above loops.
std::string print_function(const ir::Function& function, const std::string& name,
                           const ir::Target& target, const ir::Diagnostics& sources);

} // namespace kiln::codegen
