// The sections of a module's header.
#pragma once

#include "codegen/c_interface.h"

namespace kiln::codegen {

/// The struct of each shape, and the C function that describes its columns.
void write_structs(Writer& out, const ir::ModuleInterface& module, const CNames& names);

/// The module's C++ namespace.
void write_wrappers(Writer& out, const ir::ModuleInterface& module, const CNames& names);

/// The kernel's comment and its declaration in source, each line after `marker`.
void write_description(Writer& out, const ir::KernelInterface& kernel, const std::string& marker);

} // namespace kiln::codegen
