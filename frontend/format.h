// Lays source text out in Kiln's one style.
#pragma once

#include "ir/diagnostics.h"

#include <optional>

namespace kiln::frontend {

/// `source` must be held by `diagnostics`. Gives nothing once a syntax error is reported.
std::optional<std::string> format_source(std::string_view source, ir::Diagnostics& diagnostics);

} // namespace kiln::frontend
