// How each builtin is written, and what to write for the functions that people know from elsewhere.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kiln::frontend {

struct BuiltinHelp {
    std::string_view form; // such as "zeros(T, [m, n])"
    std::string_view summary;

    std::string_view name() const { return form.substr(0, form.find('(')); }
};

std::span<const BuiltinHelp> builtin_help();

/// Null if there is no such builtin.
const BuiltinHelp* help_for(std::string_view name);

/// Such as "write `zeros(T, [m, n])`".
std::string usage_hint(std::string_view builtin);

/// For a function or a method of NumPy, Python or C that Kiln spells otherwise; else empty.
std::string foreign_function_hint(std::string_view name);

/// For a builtin that takes more arguments in those; else empty.
std::string foreign_argument_hint(std::string_view builtin);

/// Whether it is a usual prefix of their functions, such as `np`.
bool is_foreign_module(std::string_view name);

} // namespace kiln::frontend
