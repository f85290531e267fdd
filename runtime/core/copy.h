// Copies between views.
#pragma once

#include "kiln/core/context.h"
#include "kiln/core/strided.h"

namespace kiln::rt {

/// The views have one shape and do not overlap. `from` casts safely to `to`, and has the same type
/// if `to` is byte-swapped.
void copy(Context& context, const Strided& to, const Strided& from);

} // namespace kiln::rt
