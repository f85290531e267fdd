// A whole C++ file: the bodies for each instruction set, then the entry points.
#pragma once

#include "codegen/entry_points.h"
#include "ir/function.h"

namespace kiln::codegen {

/// One instance of a kernel, in the loop IR.
struct CompiledInstance {
    std::vector<ir::Function> fast; // one per instruction set, or none
    std::optional<ir::Function> reference;
};

struct CompiledModule {
    ir::ModuleInterface interface;
    std::vector<ir::Isa> isas;
    std::vector<ir::Layout> layouts;
    std::vector<std::vector<CompiledInstance>> kernels;
    MainFunction main = MainFunction::None;
};

std::string print_source_file(const CompiledModule& module, const ir::Diagnostics& sources);

} // namespace kiln::codegen
