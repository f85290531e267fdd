// The files that come with the running `kiln`, found relative to it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::driver {

/// The absolute path of something like "include". A build tree has the layout of an install.
std::string installed_path(std::string_view relative);

/// What to give a C or C++ compiler driver after the objects of built kernels.
std::vector<std::string> runtime_link_flags();

} // namespace kiln::driver
