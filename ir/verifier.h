// The rules that every function obeys between passes.
#pragma once

#include "ir/function.h"

namespace kiln::ir {

/// Describes the first broken rule, if there is one.
std::optional<std::string> verify(const Function& function);

} // namespace kiln::ir
