// The names that C, C++, their libraries and Kiln's own headers have taken.
#pragma once

#include <string_view>

namespace kiln::codegen {

/// A keyword, a macro, or a name that generated code relies on.
bool is_reserved(std::string_view name);

/// A function, variable or type of the C library, which no namespace can share its name with.
bool is_library_global(std::string_view name);

} // namespace kiln::codegen
