// Turns objects into a library or an executable. Each function returns the bytes of the file.
#pragma once

#include <span>
#include <string>

namespace kiln::driver {

/// Holds only the object, so that any number of modules share one runtime.
std::string make_archive(const std::string& object, const std::string& member_name);

/// Has a runtime of its own inside, and exports only the C interface.
std::string link_shared_library(std::span<const std::string> objects);

std::string link_executable(std::span<const std::string> objects);

} // namespace kiln::driver
