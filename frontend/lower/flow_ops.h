// The chain of ops in a flow. Each op becomes a sweep or a loop, as its contract allows.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

struct FlowResult {
    Operand records;
    Group slots;
};

/// If `in_place`, the flow's source is a place that holds the records after each op.
FlowResult lower_flow_ops(Context& cx, const ast::Flow& flow, const Operand& source, bool in_place);

} // namespace kiln::frontend
