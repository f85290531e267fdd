// The header of a module, for C11 and C++20.
#pragma once

#include "ir/signature.h"

namespace kiln::codegen {

std::string print_header(const ir::ModuleInterface& module);

} // namespace kiln::codegen
