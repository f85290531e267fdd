// Flows: where their records come from, and where they go.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

void lower_flow(Context& cx, const ast::Flow& flow);

} // namespace kiln::frontend
