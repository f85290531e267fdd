// The staged path of an elementwise kernel. Each tile is copied in, computed and copied out while
// it is in cache, so the arguments cross memory once and no whole copy is made.
#pragma once

#include "kiln/core/call.h"

namespace kiln::rt {

bool can_run_in_pieces(const Call& call);

/// Fails only for want of memory, before it has written anything.
kiln_status run_in_pieces(const Call& call, const FastBody& fast);

} // namespace kiln::rt
