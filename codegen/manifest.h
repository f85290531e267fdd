// A module's interface as JSON, for bindings to other languages. docs/cpp.md gives the format.
#pragma once

#include "ir/signature.h"

namespace kiln::codegen {

std::string print_manifest(const ir::ModuleInterface& module);

/// The same without white space, as a built module holds it.
std::string print_compact_manifest(const ir::ModuleInterface& module);

} // namespace kiln::codegen
