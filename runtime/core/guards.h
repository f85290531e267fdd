// The checks that every call passes before anything is written. Each leaves a message if it fails.
#pragma once

#include "kiln/core/call.h"

namespace kiln::rt {

/// Picks the instance, checks the types of the arguments and converts the scalars.
kiln_status check_types(Call& call);

/// Binds the symbols, and checks every rank and extent.
kiln_status check_shapes(Call& call);

/// Notes how each array lies in memory, and refuses outputs that overlap.
kiln_status check_memory(Call& call);

} // namespace kiln::rt
