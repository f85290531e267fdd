// The part of the style that does not depend on the length of a line.
#pragma once

#include "frontend/format/words.h"

namespace kiln::frontend::format {

/// Sets each word's spaces and joint, and keeps those of the writer's line breaks that are at one.
void decide_gaps(std::vector<Word>& words);

} // namespace kiln::frontend::format
