// Where the text of a program goes.
#pragma once

#include "kiln/core/context.h"

namespace kiln::rt {

void write_output(Context& context, std::string_view text);

/// Flushes standard output, and turns a write that failed into the failure of the call.
kiln_status finish_output(Context& context, kiln_status status);

} // namespace kiln::rt
