// The rules that tell a build tool which files an output was made from.
#pragma once

#include <string>
#include <vector>

namespace kiln::driver {

/// Each import is also a target, so that deleting it breaks no build.
///
/// Make gives `%`, `=`, `*`, `?` and `[` a meaning, and Ninja and CMake misread their escapes. So
/// those are escaped only if the reader is known to be Make.
std::string depfile_text(const std::vector<std::string>& targets,
                         const std::vector<std::string>& dependencies, bool is_for_make);

} // namespace kiln::driver
