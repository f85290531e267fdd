// Spells one function of the loop IR as an rt::Body. Every decision was made by a pass.
#pragma once

#include "codegen/text.h"
#include "ir/function.h"
#include "ir/target.h"

namespace kiln::codegen {

struct Variant {
    ir::Isa isa;
    ir::Layout layout = ir::Layout::Columns;
    bool is_reference = false;
};

/// `sources` turns locations into the comments above loops.
std::string print_function(const ir::Function& function, const std::string& name,
                           const Variant& variant, const ir::Diagnostics& sources);

} // namespace kiln::codegen
