// A whole C++ file: the bodies for each instruction set, then the entry points.
#pragma once

#include "codegen/entry_points.h"
#include "ir/function.h"

namespace kiln::codegen {

struct CompiledBody {
    ir::Target target;
    ir::Function function; // in the loop IR
};

/// The bodies of one instance of a kernel.
using CompiledInstance = std::vector<CompiledBody>;

/// The halves of one instance of a kernel with `fixed` parameters.
struct CompiledPlan {
    CompiledInstance prepare;
    CompiledInstance run;
    std::vector<int> panels;
};

/// A kernel for several ranks.
struct CompiledSharing {
    std::string refusal;
    std::vector<CompiledInstance> instances;
};

struct CompiledModule {
    ir::ModuleInterface interface;
    std::vector<ir::Isa> isas;
    std::vector<std::vector<CompiledInstance>> kernels;
    MainFunction main = MainFunction::None;
    std::vector<std::vector<CompiledPlan>> plans = {}; // as `kernels`, with none for most
    BriefExtents brief = {};
    std::vector<CompiledSharing> shared = {}; // as `kernels`, or empty
    std::string source_name = {};             // of its file, without the folder
};

enum class Splitting : std::uint8_t {
    None,
    IfLarge, // as in parts.h
};

std::vector<std::string> print_source_files(const CompiledModule& module,
                                            const ir::Diagnostics& sources, Splitting splitting);

} // namespace kiln::codegen
