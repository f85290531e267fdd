// Turns the structs that Clang has parsed into shapes.
#pragma once

#include "frontend/import/header.h"

namespace clang {
class Sema;
} // namespace clang

namespace kiln::frontend {

/// Every struct and typedef of one outside the system headers, and the structs nested in those.
/// `spelling` is the header's path as the import wrote it.
std::vector<HostStruct> collect_host_structs(clang::Sema& sema, const std::string& spelling);

} // namespace kiln::frontend
