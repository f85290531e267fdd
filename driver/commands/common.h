// The steps that several commands share.
#pragma once

#include "driver/compilation.h"

namespace kiln::driver {

std::string render(const ir::Diagnostics& diagnostics);

/// Prints the errors in the source, if there are any, and ends the command.
void require_no_errors(const Compilation& compilation);

/// The position of the top-level statements among the kernels.
std::optional<std::size_t> find_program(const ir::ModuleInterface& module);

/// The one instruction set that a command describes: the named one, else this CPU's.
ir::Isa described_isa(const std::string& name, const std::string& target);

/// Only the code that a call to this kernel can reach on this CPU in this mode.
CodeOptions code_for_call(const ir::ModuleInterface& module, std::size_t kernel,
                          kiln_dispatch dispatch);

} // namespace kiln::driver
