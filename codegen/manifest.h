// A module's interface as JSON, for bindings to other languages. docs/cpp.md gives the format.
#pragma once

#include "ir/signature.h"
#include "ir/target.h"

namespace kiln::codegen {

/// For each kernel, as brief_extent() gives it. One that is left out counts as 0.
using BriefExtents = std::vector<std::int64_t>;

/// What a manifest says of the code, beside the interface.
struct BuildFacts {
    BriefExtents brief = {};
    bool is_for_cuda = false;
    bool is_distributed = false;
};

std::string print_manifest(const ir::ModuleInterface& module, const BuildFacts& build = {});

/// The same without white space, as a built module holds it.
std::string print_compact_manifest(const ir::ModuleInterface& module, const BuildFacts& build);

} // namespace kiln::codegen
