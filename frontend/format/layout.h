// Puts words on lines, and breaks those that would be too long.
#pragma once

#include "frontend/format/words.h"

namespace kiln::frontend::format {

/// Every break that this adds is of a kind that `decide_gaps` keeps, so a second run changes
/// nothing.
std::string lay_out(const std::vector<Word>& words, std::string_view line_ending);

} // namespace kiln::frontend::format
