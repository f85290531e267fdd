// The dispatch mode that runs both paths and compares them.
#pragma once

#include "kiln/core/call.h"

namespace kiln::rt {

/// Commits the results and prints the output, once, only if the two paths agree.
kiln_status run_verified(const Call& call, const FastBody& fast);

} // namespace kiln::rt
