// Shows where two texts part.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kiln::driver {

/// The numbered lines between the first and the last that differ, marked - and +; empty if the
/// texts are equal. A byte order mark and CRLF, which editors and Git add, count for nothing.
std::string difference(llvm::StringRef expected, llvm::StringRef actual);

} // namespace kiln::driver
