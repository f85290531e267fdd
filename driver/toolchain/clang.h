// Compiles generated C++ with Clang, in this process.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace kiln::driver {

enum class Artifact : std::uint8_t { LlvmIr, Assembly, Object };

/// The result depends on nothing but the arguments and Kiln's own headers. `name` is the source's
/// file name in it, and `target` is a triple, or empty for the host.
/// Throws std::logic_error if the source does not compile, which is a bug in Kiln.
std::string compile_cpp(const std::string& source, const std::string& name, Artifact artifact,
                        const std::string& target = "");

/// An object for the host from each source, all at once.
std::vector<std::string> compile_parts(std::span<const std::string> sources,
                                       const std::string& name);

} // namespace kiln::driver
