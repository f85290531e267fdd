// The small pieces that error messages are made of.
#pragma once

#include <string>
#include <vector>

namespace kiln::frontend {

/// In backticks.
std::string quote(std::string_view text);

/// "did you mean `x`?" if one of the candidates is close to `name`; otherwise empty.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

/// Such as "1 result" and "2 results".
std::string count_of(std::size_t count, const std::string& one, const std::string& many = "");

} // namespace kiln::frontend
