// How a function body reaches its arguments, given the layout that it is compiled for.
#pragma once

#include "ir/function.h"

namespace kiln::codegen {

/// Whether the CPU's code for structs lets the fields of these records lie at any offsets and
/// stride.
bool has_loose_fields(const ir::Record& record);
bool is_loose(const ir::Leaf& leaf, const ir::Target& target);

/// The type through which code reaches the elements of an array leaf one at a time.
std::string plain_view_type(const ir::Leaf& leaf, const ir::Type& type, const ir::Target& target);

/// The statement that declares `name` as that leaf, which is not a scalar result.
std::string declare_leaf(const ir::Leaf& leaf, const ir::Type& type, const std::string& name,
                         const ir::Target& target);

/// Such as `slot<const f64>(frame, 2)`.
std::string slot_text(const std::string& type, int slot);

} // namespace kiln::codegen
