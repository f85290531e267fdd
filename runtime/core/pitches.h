// Inputs whose rows lie apart, as those of a crop do, and which the fast code reads where they lie.
#pragma once

#include "kiln/core/call.h"

#include <optional>

namespace kiln::rt {

/// The shape of a dense array that the argument is the corner of, with `...` as one axis. Nothing
/// if that differs from the argument's own in an axis for which the fast code takes no pitch.
std::optional<Shape> find_pitches(const Call& call, i32 slot);

} // namespace kiln::rt
