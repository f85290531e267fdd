// The tables of kiln/abi/tables.h for one kernel.
#pragma once

#include "codegen/entry_points.h"
#include "codegen/text.h"

namespace kiln::codegen {

/// Defines `kernel`, an rt::Kernel, and the arrays behind it. `bodies` has one entry per instance.
void write_guard_tables(Writer& out, const ir::KernelInterface& kernel,
                        const std::vector<Bodies>& bodies, const ir::Isa& baseline);

} // namespace kiln::codegen
