// Lays the printed bodies out as C++: in one file, or in several that can be compiled side by side.
#pragma once

#include "ir/function.h"

namespace kiln::codegen {

struct PrintedBody {
    ir::Isa isa;
    std::string name;
    std::string text;
    std::int64_t effort = 0;
};

/// Roughly what it takes to compile, in nodes of scalar code.
std::int64_t effort_of(const ir::Region& body);

/// What goes before the entry points. The bodies come in the order of `isas`.
std::string lay_out_whole(std::span<const PrintedBody> bodies, std::span<const ir::Isa> isas);

/// The same, and then other files that hold some of the bodies. They depend on nothing but those,
/// so a build is the same on every machine. They are for Clang, and for a link with no other
/// module.
std::vector<std::string> lay_out_parts(std::span<const PrintedBody> bodies,
                                       std::span<const ir::Isa> isas);

} // namespace kiln::codegen
